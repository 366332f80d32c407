package io.reliablemessaging.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.admin.CachedCount.Budget;
import io.reliablemessaging.internal.admin.CachedCount.Counted;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CachedCountTest {

  @AutoClose private final Scheduler scheduler = new Scheduler(Clock.system());
  private final Recounts recounts = new Recounts(scheduler, new AtomicLong()::incrementAndGet);
  private final Thread caller = Thread.currentThread();
  private final AtomicInteger backlog = new AtomicInteger();
  private final AtomicLong readByCaller = new AtomicLong();
  private final CachedCount<Integer> count =
      new CachedCount<>(recounts, this::countUpTo, Integer::longValue);

  private int countUpTo(int limit) {
    int rows = Math.min(limit, backlog.get());
    if (Thread.currentThread() == caller) {
      readByCaller.addAndGet(rows);
    }
    return rows;
  }

  @AfterEach
  void stop() {
    recounts.stop();
  }

  @Test
  void aSmallCountIsAlwaysFresh() {
    for (int rows : new int[] {5, 9_000, 0}) {
      backlog.set(rows);
      assertThat(count.get(new Budget()).value()).isEqualTo(rows);
    }
  }

  @Test
  void callersNeverCountALargeBacklogAndStillLearnItsSize() {
    Counted<Integer> empty = count.get(new Budget());
    backlog.set(5_000_000);

    assertThat(count.get(new Budget()))
        .isEqualTo(new Counted<>(CachedCount.CALLER_READS, empty.at(), false));
    await().pollInSameThread().until(() -> count.get(new Budget()).value() == 5_000_000);

    assertThat(readByCaller).hasValue(CachedCount.CALLER_READS);
  }

  @Test
  void theFirstCountOfALargeBacklogIsMarkedAsCutShortAndFinishedInTheBackground() {
    backlog.set(5_000_000);

    assertThat(count.get(new Budget()))
        .extracting(Counted::value, Counted::cutShort)
        .containsExactly(CachedCount.CALLER_READS, true);
    await().pollInSameThread().until(() -> !count.get(new Budget()).cutShort());
    assertThat(count.get(new Budget()).value()).isEqualTo(5_000_000);
    assertThat(readByCaller).hasValue(CachedCount.CALLER_READS);
  }

  @Test
  void anActionMakesTheNextCountFresh() {
    backlog.set(5_000_000);
    count.get(new Budget());
    backlog.set(3);

    count.expire();

    assertThat(count.get(new Budget()).value()).isEqualTo(3);
  }
}
