package io.reliablemessaging.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;


import io.reliablemessaging.internal.admin.CountCache.Counted;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CountCacheTest {

  @AutoClose private final Scheduler scheduler = new Scheduler(Clock.system());
  private final CountCache cache = new CountCache(scheduler.workers("count", 1), scheduler.clock(), new AtomicLong()::incrementAndGet);
  private final Thread caller = Thread.currentThread();
  private final AtomicInteger backlog = new AtomicInteger();
  private final AtomicLong readByCaller = new AtomicLong();
  private final CountCache.Count<Integer> count = cache.new Count<>( this::countUpTo, Integer::longValue);

  private int countUpTo(int limit) {
    int rows = Math.min(limit, backlog.get());
    if (Thread.currentThread() == caller) {
      readByCaller.addAndGet(rows);
    }
    return rows;
  }

private static AtomicLong budget() { return new AtomicLong(CountCache.CALLER_READS); }

  @Test
  void aSmallCountIsAlwaysFresh() {
    for (int rows : new int[] {5, 9_000, 0}) {
      backlog.set(rows);
      assertThat(count.get(budget()).value()).isEqualTo(rows);
    }
  }

  @Test
  void callersNeverCountALargeBacklogAndStillLearnItsSize() {
    Counted<Integer> empty = count.get(budget());
    backlog.set(5_000_000);

    assertThat(count.get(budget()))
        .isEqualTo(new Counted<>(CountCache.CALLER_READS, empty.at(), false));
    await().pollInSameThread().until(() -> count.get(budget()).value() == 5_000_000);

    assertThat(readByCaller).hasValue(CountCache.CALLER_READS);
  }

  @Test
  void theFirstCountOfALargeBacklogIsMarkedAsCutShortAndFinishedInTheBackground() {
    backlog.set(5_000_000);

    assertThat(count.get(budget()))
        .extracting(Counted::value, Counted::cutShort)
        .containsExactly(CountCache.CALLER_READS, true);
    await().pollInSameThread().until(() -> !count.get(budget()).cutShort());
    assertThat(count.get(budget()).value()).isEqualTo(5_000_000);
    assertThat(readByCaller).hasValue(CountCache.CALLER_READS);
  }

  @Test
  void anActionMakesTheNextCountFresh() {
    backlog.set(5_000_000);
    count.get(budget());
    backlog.set(3);

    count.expire();

    assertThat(count.get(budget()).value()).isEqualTo(3);
  }
}
