package io.reliablemessaging.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Command;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KilledNodeTest {

  @ParameterizedTest
  @EnumSource(names = {"EMBEDDED", "POSTGRESQL"})
  void everyConfirmedSendIsDeliveredAfterARestart(TestStore store) throws IOException {
    try (TestDatabase database = TestDatabase.create(store);
        Cluster cluster = new Cluster("restart", database, 1)) {
      Node sender = cluster.launch(5_000, "spring.jms.listener.auto-startup=false");
      Node receiver = cluster.launch(0);
      sender.tell(Command.START);
      cluster.await("a backlog", () -> cluster.history().confirmedMessages() >= 2_000);

      cluster.kill(sender);

      assertThat(cluster.history().count(Kind.DELIVERED)).isZero();
      receiver.tell(Command.START);
      cluster.drainAndCheck(List.of(receiver));
    }
  }
}
