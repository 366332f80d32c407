package io.reliablemessaging.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.Tenants;
import io.reliablemessaging.Tenants.Backlog;
import java.util.List;
import org.junit.jupiter.api.Test;

class SumsTest {

  @Test
  void aBacklogOverShardsCountsWhatIsInFlightAsThatOfOneStoreDoes() {
    var one = new Tenants(List.of(new Backlog("busy", 1, 4, 0), new Backlog("idle", 3, 0, 0)), 2);
    var other = new Tenants(List.of(new Backlog("busy", 1, 0, 7)), 1);

    assertThat(Sums.tenants(List.of(one, other)))
        .isEqualTo(
            new Tenants(List.of(new Backlog("busy", 2, 4, 7), new Backlog("idle", 3, 0, 0)), 2));
  }
}
