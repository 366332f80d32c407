package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.internal.admin.CountCache.CALLER_READS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.admin.CountCache.Counted;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.background.Workers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.support.ExecutorServiceAdapter;

class CountCacheTest {

  private final ManualClock clock = new ManualClock();
  private final Queue<Runnable> background = new ArrayDeque<>();
  private final CountCache cache =
      new CountCache(
          new Workers(clock, new ExecutorServiceAdapter(background::add)),
          clock,
          new AtomicLong()::incrementAndGet);
  private final CountCache.Count<Integer> count = cache.new Count<>(this::read, Integer::longValue);
  private int backlog;
  private Duration cost = Duration.ZERO;
  private long readByCallers;

  private int read(int limit) {
    clock.advance(cost);
    readByCallers += limit == Integer.MAX_VALUE ? 0 : Math.min(limit, backlog);
    return Math.min(limit, backlog);
  }

  private Counted<Integer> get() {
    return count.get(new AtomicLong(CALLER_READS));
  }

  private void pass(Duration time) {
    clock.advance(time);
    while (!background.isEmpty()) {
      background.remove().run();
    }
  }

  @Test
  void aSmallCountIsAlwaysFresh() {
    cost = ofMillis(10);
    for (int rows : new int[] {5, 9_000, 0}) {
      backlog = rows;
      assertThat(get().value()).isEqualTo(rows);
    }
  }

  @Test
  void aLargerCountIsKeptForTenTimesAsLongAsItTook() {
    cost = ofMillis(10);
    backlog = 20_000;
    get();
    backlog = 20_001;

    pass(ofMillis(99));
    assertThat(get().value()).isEqualTo(20_000);
    pass(ofMillis(1));
    assertThat(get().value()).isEqualTo(20_001);
  }

  @Test
  void callersNeverCountALargeBacklogAndStillLearnItsSize() {
    Counted<Integer> empty = get();
    backlog = 5_000_000;

    assertThat(get()).isEqualTo(new Counted<>(CALLER_READS, empty.at(), false));
    pass(Duration.ZERO);

    assertThat(get().value()).isEqualTo(5_000_000);
    assertThat(readByCallers).isEqualTo(CALLER_READS);
  }

  @Test
  void theFirstCountOfALargeBacklogIsMarkedAsCutShortAndFinishedInTheBackground() {
    backlog = 5_000_000;

    assertThat(get())
        .extracting(Counted::value, Counted::cutShort)
        .containsExactly(CALLER_READS, true);
    pass(Duration.ZERO);

    assertThat(get())
        .extracting(Counted::value, Counted::cutShort)
        .containsExactly(5_000_000, false);
    assertThat(readByCallers).isEqualTo(CALLER_READS);
  }

  @Test
  void theBackgroundRestsForTenTimesAsLongAsItCounted() {
    backlog = 5_000_000;
    get();
    cost = ofSeconds(1);
    pass(Duration.ZERO);
    backlog = 6_000_000;
    get();

    pass(ofMillis(9_999));
    assertThat(get().value()).isEqualTo(5_000_000);
    pass(ofMillis(1));
    assertThat(get().value()).isEqualTo(6_000_000);
  }

  @Test
  void aSlowCountMovesToTheBackgroundThoughItFindsLittle() {
    backlog = 1;
    get();
    cost = ofSeconds(1);
    get();
    backlog = 2;

    assertThat(get().value()).isEqualTo(1);
    pass(Duration.ZERO);
    assertThat(get().value()).isEqualTo(2);
  }

  @Test
  void anActionMakesTheNextCountFresh() {
    backlog = 5_000_000;
    get();
    backlog = 3;

    count.expire();

    assertThat(get().value()).isEqualTo(3);
  }
}
