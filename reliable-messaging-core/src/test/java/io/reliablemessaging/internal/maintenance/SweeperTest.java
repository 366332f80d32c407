package io.reliablemessaging.internal.maintenance;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When a sweeper with the default interval of 10 s runs. The node's own never does. */
class SweeperTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.EMBEDDED);
  private final Engine engine =
      nodes.start(settings -> settings.getSweeper().setInterval(Duration.ofHours(1)));
  private final ManualClock clock = new ManualClock();
  @AutoClose private final Scheduler scheduler = new Scheduler(clock);
  private final AtomicInteger looks = new AtomicInteger();
  private volatile Duration lookCost = Duration.ZERO;
  private Sweeper sweeper;

  @BeforeEach
  void start() {
    InvocationHandler timed =
        (proxy, method, args) -> {
          if (method.getName().equals("heads")) {
            looks.incrementAndGet();
            clock.advance(lookCost);
          }
          return method.invoke(engine.store().messages(), args);
        };
    Class<?>[] types = {MessageStore.class};
    var store = (MessageStore) Proxy.newProxyInstance(getClass().getClassLoader(), types, timed);
    sweeper = new Sweeper(store, engine.catalog(), new ReliableMessagingSettings(), scheduler);
    pass(Duration.ZERO);
  }

  /** Returns when the sweeper has done what became due, and has set its next timer. */
  private void pass(Duration time) {
    clock.jump(time);
    await().pollInterval(ofMillis(1)).until(() -> clock.waitingTasks() == 1);
  }

  private void deliver(int count) throws JMSException {
    fill(engine, "q", count);
    try (var client = new TestNodes.Client(engine, "q")) {
      client.drain(count);
    }
  }

  private int deletePending() {
    return TestNodes.count(engine, "q", State.DELIVERED);
  }

  @Test
  void itSweepsOnceInEachInterval() throws JMSException {
    for (int round = 0; round < 2; round++) {
      deliver(3);

      pass(ofSeconds(9));
      assertThat(deletePending()).isEqualTo(3);
      pass(ofSeconds(1));
      assertThat(deletePending()).isZero();
      assertThat(sweeper.status().lastDeleted()).isEqualTo(3);
    }
  }

  @Test
  void itSweepsEarlyAfterManyAcknowledgements() throws JMSException {
    deliver(3);
    engine.queue("q").counters().leftToSweep().add(Tuning.SWEEP_EARLY_MESSAGES);

    pass(ofSeconds(1));

    assertThat(deletePending()).isZero();
  }

  @Test
  void whileLookingForTheOldestIsCostlyItGoesOnFromWhereItEnded() throws JMSException {
    lookCost = ofSeconds(1);
    deliver(3);
    pass(ofSeconds(10));
    deliver(3);

    pass(ofSeconds(10));
    assertThat(deletePending()).isZero();
    assertThat(looks).hasValue(1);

    pass(ofSeconds(10));
    assertThat(looks).hasValue(2);
  }

  @Test
  void aSweepThatOutlastsItsIntervalIsBehindUntilOneDoesNot() {
    lookCost = ofSeconds(11);
    pass(ofSeconds(10));
    assertThat(sweeper.status().behind()).isTrue();

    pass(ofSeconds(1));
    assertThat(sweeper.status().behind()).isFalse();
  }
}
