package io.reliablemessaging.internal.delivery;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fillSingly;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.SessionWork;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What a background acknowledgement leaves under deferred deletion. */
class HeavyTrafficTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.EMBEDDED);
  private final Engine engine =
      nodes.start(
          settings -> {
            settings.getSweeper().setInterval(Duration.ofHours(1));
            settings.queue("backlog").setPrefetch("0");
          });

  @Test
  void aMessageIsRemovedAtOnceOnlyInHeavyTrafficAndWithNoBacklogBehindIt() throws JMSException {
    fillSingly(engine, "backlog", 5);
    assertThat(pass("q", "small")).isEqualTo(1);

    String large = "x".repeat(8 << 20);
    await()
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              pass("large", large);
              engine.sweeper().sweep();
              return pass("q", "small") == 0;
            });

    assertThat(pass("backlog", "small")).isEqualTo(1);
  }

  /** Sends a message and takes one, and returns how many are then delete-pending. */
  private int pass(String queue, String text) throws JMSException {
    SessionWork work = engine.openSession(Session.DUPS_OK_ACKNOWLEDGE, e -> {});
    Receiver receiver = engine.receiver(engine.queue(queue), null);
    try {
      receiver.start();
      send(engine, queue, text);
      assertThat(work.receive(receiver, 20_000)).isNotNull();
      if (count(engine, queue, State.READY) == 0) {
        // This claim finds nothing, and so tells the node that it has caught up.
        assertThat(work.receive(receiver, 0)).isNull();
      }
      await()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> count(engine, queue, State.CLAIMED) == 0);
      return count(engine, queue, State.DELIVERED);
    } finally {
      receiver.close();
      work.close();
    }
  }
}
