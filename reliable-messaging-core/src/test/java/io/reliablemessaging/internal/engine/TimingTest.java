package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.TransactionRolledBackException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A whole node on a clock that only the test moves. It waits for threads, never for time. */
@Timeout(60)
class TimingTest {

  @TempDir Path directory;

  private final ManualClock clock = new ManualClock();
  private Engine engine;

  private void start(Consumer<QueueSettings> customizer) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    customizer.accept(settings.getQueues().computeIfAbsent("q", name -> new QueueSettings()));
    engine = Engine.start(settings, null, clock);
  }

  @AfterEach
  void stop() {
    engine.close();
  }

  @Test
  void twoRedeliveriesComeAtOnceAndLaterOnesBackOffUpToTheLongestDelay() throws Exception {
    start(
        queue -> {
          queue.getRetry().setDelay(ofMinutes(10));
          queue.getRetry().setMultiplier(3.0);
          queue.getRetry().setMaxDelay(ofHours(1));
          queue.setMaxDeliveries(7);
          queue.getRetry().setJitter(0.0);
        });
    send(engine, "q", "failing");
    try (var client = new Client(engine, "q")) {
      for (long minutes : new long[] {0, 0, 0, 10, 30, 60, 60}) {
        if (minutes > 0) {
          clock.advance(ofMinutes(minutes).minusMillis(1));
          assertThat(client.receiveNoWait()).as("before %d minutes", minutes).isNull();
          // A due time has a margin of two milliseconds, so that nothing comes early.
          clock.advance(ofMillis(3));
        }
        assertThat(client.receiveNoWait()).as("after %d minutes", minutes).isNotNull();
        client.work.rollback();
      }
    }
    assertThat(TestNodes.count(engine, "DLQ", State.READY)).isOne();
    assertThat(engine.queue("q").counters().redelivered().sum()).isEqualTo(6);
  }

  @Test
  void aMessageIsTakenFromItsConsumerAfterTheProcessingTimeOut() throws Exception {
    start(queue -> queue.setProcessingTimeout(ofHours(1)));
    fill(engine, "q", 2);
    try (var client = new Client(engine, "q")) {
      client.receive();
      clock.advance(ofMinutes(59));
      letBuffersBeTended();
      client.work.commit();

      client.receive();
      clock.advance(ofHours(1));
      tickUntil(() -> count(State.READY) == 1);
      assertThatThrownBy(client.work::commit).isInstanceOf(TransactionRolledBackException.class);
      assertThat(client.receive().getJMSRedelivered()).isTrue();
    }
  }

  @Test
  void prefetchedMessagesGoBackWhenNoConsumerHasComeForASecond() throws Exception {
    start(queue -> queue.setPrefetch("5"));
    fill(engine, "q", 20);
    try (var client = new Client(engine, "q")) {
      client.drain(2);
      await().until(() -> count(State.CLAIMED) == 5);

      tickUntil(() -> count(State.CLAIMED) == 0);
      assertThat(Duration.ofNanos(clock.nanos())).isGreaterThanOrEqualTo(ofMillis(1000));
      assertThat(count(State.READY)).isEqualTo(18);
      assertThat(client.receive().getText()).isEqualTo("2");
    }
  }

  @Test
  void aBlockedSendGetsRoomThatComesBeforeItsTimeOut() throws Exception {
    Future<?> blocked = blockedSend();
    clock.advance(ofMinutes(59));
    try (var client = new Client(engine, "q")) {
      client.drain(1);
      blocked.get();
      assertThat(client.receive().getText()).isEqualTo("second");
    }
  }

  @Test
  void aBlockedSendFailsAtItsTimeOut() throws Exception {
    Future<?> blocked = blockedSend();
    clock.advance(ofHours(1));
    assertThatThrownBy(blocked::get)
        .hasCauseInstanceOf(ResourceAllocationException.class)
        .hasMessageContaining("full-timeout of PT1H");
    assertThat(engine.queue("q").counters().blockedProducers()).hasValue(0);
  }

  private Future<?> blockedSend() throws JMSException {
    start(
        queue -> {
          queue.setMaxMessages(1L);
          queue.setWhenFull(WhenFull.BLOCK);
          queue.setFullTimeout(ofHours(1));
        });
    send(engine, "q", "first");
    var blocked =
        new FutureTask<>(
            () -> {
              send(engine, "q", "second");
              return true;
            });
    new Thread(blocked).start();
    await().until(() -> engine.queue("q").counters().blockedProducers().get() == 1);
    return blocked;
  }

  private int count(State state) {
    return TestNodes.count(engine, "q", state);
  }

  private void letBuffersBeTended() {
    long end = clock.nanos() + 5 * Tuning.TICK.toNanos();
    tickUntil(() -> clock.nanos() >= end);
  }

  /** Duties set their next timer on their own threads, so the clock moves a tick at a time. */
  private void tickUntil(Callable<Boolean> condition) {
    await()
        .pollInterval(ofMillis(2))
        .until(
            () -> {
              clock.advance(Tuning.TICK);
              return condition.call();
            });
  }
}
