package io.reliablemessaging.boot.internal.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonInclude.Include;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.QueueState;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.QueueSweeper;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

class ViewsTest {

  /** Leaves out nulls, as the actuator's own mapper does. */
  private final JsonMapper mapper =
      JsonMapper.builder()
          .changeDefaultPropertyInclusion(value -> value.withValueInclusion(Include.NON_NULL))
          .build();

  @ParameterizedTest
  @CsvSource({",null", "2027-01-02T10:00:03Z,\"2027-01-02T10:00:03Z\""})
  void countedAtIsWrittenOnceEvenBeforeTheFirstCount(Instant countedAt, String json) {
    var status =
        new QueueStatus(
            "q",
            "local",
            1,
            0,
            0,
            0,
            1,
            0,
            0,
            0,
            0,
            List.of(),
            countedAt,
            QueueState.NO_CONSUMER,
            null,
            Map.of(),
            null,
            null);
    var overview =
        new QueueOverview(
            new QueueOverview.Store("embedded", 1),
            new QueueSweeper.Status(null, 0, false, null),
            List.of(status));
    var detail = new QueueDetail(status, Map.of(), List.of(), List.of(), 0);

    for (Object view :
        List.of(Views.Overview.of(overview, List.of(), false), Views.Detail.of(detail))) {
      assertThat(mapper.writeValueAsString(view))
          .contains("\"countedAt\":" + json)
          .containsOnlyOnce("countedAt")
          .contains("\"state\":\"no-consumer\"")
          .containsOnlyOnce("state");
    }
  }
}
