package io.reliablemessaging.internal.maintenance;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import jakarta.jms.JMSException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** When a claimed message that no consumer holds becomes ready again. */
class RecoveryTest {

  private final ManualClock clock = new ManualClock();
  @AutoClose private Engine engine;
  private Recovery recovery;

  @BeforeEach
  void start(@TempDir Path directory) throws JMSException {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    engine = Engine.start(settings, null, clock);
    // The test's runs are the only ones.
    engine.durable().duties().stop();
    recovery = new Recovery(engine.catalog(), engine.durable().consumers(), engine.store().nodes());
    TestNodes.send(engine, "q", "text");
  }

  private void claimAs(long node) throws JMSException {
    var request =
        new Claimer.Request(
            node, 1, 1000, Times.NEVER, Set.of(), 0, Map.of(), false, new Semaphore(1));
    assertThat(engine.store().messages().claimer(engine.queue("q"), null).claim(request).claims())
        .hasSize(1);
  }

  private int readyAfter(long millis) {
    clock.advance(ofMillis(millis));
    recovery.run();
    return TestNodes.count(engine, "q", State.READY);
  }

  @Test
  void oneThatThisNodeLostTrackOfMustBeFoundTwiceASecondApart() throws JMSException {
    claimAs(engine.lease().owner());

    assertThat(readyAfter(1001)).isZero();
    assertThat(readyAfter(1000)).isZero();
    assertThat(readyAfter(1)).isOne();
  }

  @Test
  void anotherNodeKeepsItsOwnUntilItIsJudgedDeadWhateverItsLeaseSays() throws JMSException {
    NodeStore nodes = engine.store().nodes();
    nodes.register(new NodeStore.Node(7, "other", 0, 0));
    claimAs(7);

    assertThat(readyAfter(60_000)).isZero();
    assertThat(readyAfter(60_000)).isZero();
    nodes.remove(7, Long.MAX_VALUE);
    assertThat(readyAfter(0)).isOne();
  }
}
