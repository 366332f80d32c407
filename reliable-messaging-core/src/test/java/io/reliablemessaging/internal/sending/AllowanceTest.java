package io.reliablemessaging.internal.sending;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.sending.FlowControl.Reservation;
import io.reliablemessaging.internal.store.Counts.Usage;
import io.reliablemessaging.internal.store.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AllowanceTest {

  private final ManualClock clock = new ManualClock();
  private long stored;
  private int counted;
  private Duration countCost = Duration.ZERO;
  private final Allowance queue =
      new Allowance(
          () -> {
            counted++;
            clock.advance(countCost);
            return new Usage(stored, 0);
          },
          clock);

  private Reservation reserve(long limit) {
    return queue.tryReserve(1, limit, Allowance.NONE);
  }

  @Test
  void aCountIsGoodForATenthOfTheLimit() {
    for (int i = 0; i < 25; i++) {
      assertThat(reserve(100)).isNotNull();
    }
    assertThat(counted).isEqualTo(3);
  }

  @Test
  void roomIsTakenUntilItsSendIsStoredOrGivenUp() {
    Reservation first = reserve(2);
    Reservation second = reserve(2);
    assertThat(reserve(2)).isNull();
    stored++;
    first.release(1);
    assertThat(reserve(2)).isNull();
    second.release(1);
    assertThat(reserve(2)).isNotNull();
  }

  @Test
  void aLongQueueThatIsFullIsCountedAgainAfterTenTimesTheCost() {
    assertCountedAgainAfter(Duration.ofMillis(20), Duration.ofMillis(200));
  }

  @Test
  void aSlowCountIsRepeatedAfterASecond() {
    assertCountedAgainAfter(Duration.ofMillis(400), Duration.ofSeconds(1));
  }

  private void assertCountedAgainAfter(Duration cost, Duration interval) {
    countCost = cost;
    stored = 10_000;
    assertThat(reserve(10_000)).isNull();
    stored = 0;
    clock.advance(interval.minus(cost).minusNanos(1));
    assertThat(reserve(10_000)).isNull();
    clock.advance(Duration.ofNanos(1));
    assertThat(reserve(10_000)).isNotNull();
    assertThat(counted).isEqualTo(2);
  }

  @Test
  void aShortQueueThatIsFullIsCountedForEverySend() {
    countCost = Duration.ofMillis(20);
    stored = 100;
    assertThat(reserve(100)).isNull();
    stored = 99;
    assertThat(reserve(100)).isNotNull();
  }

  @Test
  void withNoLimitNothingIsCounted() {
    assertThat(reserve(Allowance.NONE)).isNotNull();
    assertThat(counted).isZero();
  }

  @Test
  void sendersThatQueuedBehindAFailedCountFailWithIt() {
    var timedOut = new CompletableFuture<Void>();
    var counts = new AtomicInteger();
    var allowance =
        new Allowance(
            () -> {
              if (counts.incrementAndGet() > 1) {
                return new Usage(0, 0);
              }
              timedOut.join();
              throw StoreException.unavailable("it does not answer");
            },
            Clock.system());
    List<FutureTask<Boolean>> sends = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      var send = new FutureTask<>(() -> allowance.tryReserve(1, 10, 10) != null);
      var thread = new Thread(send);
      thread.start();
      await().until(() -> thread.getState() == Thread.State.WAITING);
      sends.add(send);
    }
    timedOut.complete(null);

    sends.forEach(send -> assertThatThrownBy(send::get).hasCauseInstanceOf(StoreException.class));
    assertThat(allowance.tryReserve(1, 10, 10)).isNotNull();
  }
}
