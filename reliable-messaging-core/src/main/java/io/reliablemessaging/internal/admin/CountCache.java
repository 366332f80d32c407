package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Workers;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Bounds what counting costs. While a count is cheap, every caller gets it fresh. Once it is
 * costly, callers get its last value at once, and one thread counts it again in the background.
 */
final class CountCache {

  /** The reads that one call may spend, over all its counts. */
  static final int CALLER_READS = 30_000;

  private static final int READS_PER_STATEMENT = 150;
  private static final int ALWAYS_FRESH_READS = 10_000;

  /** What a first count reads when its caller has nothing left to spend. */
  private static final int GLANCE_READS = 500;

  /** A count that finds little is slow if it walks deleted messages that an old snapshot keeps. */
  private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  /** A large count is not repeated for this many times as long as it took. */
  private static final int REST = 10;

  private static final long LONGEST_REST_NANOS = TimeUnit.MINUTES.toNanos(2);

  private final Alarm alarm = new Alarm(LogFactory.getLog(CountCache.class), "Counting messages");
  private final Workers thread;
  private final Clock clock;
  private final LongSupplier storeTime;

  // Guarded by this.
  private final Set<Count<?>> waiting = new LinkedHashSet<>();
  private boolean recounting;

  /** A value, and the store's time at which it was exact or, if cut short, a lower bound. */
  record Counted<T>(T value, long at, boolean cutShort) {}

  CountCache(Workers thread, Clock clock, LongSupplier storeTime) {
    this.thread = thread;
    this.clock = clock;
    this.storeTime = storeTime;
  }

  private synchronized void recountSoon(Count<?> count) {
    if (waiting.add(count) && !recounting) {
      recountNext();
    }
  }

  private synchronized void recountNext() {
    recounting = !waiting.isEmpty();
    waiting.stream().findFirst().ifPresent(count -> thread.execute(() -> recount(count)));
  }

  private <T> void recount(Count<T> count) {
    long start = clock.nanos();
    try {
      count.keep(count.read(Integer.MAX_VALUE));
      alarm.clear();
    } catch (RuntimeException e) {
      if (!thread.isStopped()) {
        alarm.raise(e);
      }
    } finally {
      synchronized (this) {
        waiting.remove(count);
      }
      thread.after(Math.min(REST * (clock.nanos() - start), LONGEST_REST_NANOS), this::recountNext);
    }
  }

  /** One figure, such as the delivered messages of one queue. */
  final class Count<T> {

    private final IntFunction<T> query;
    private final ToLongFunction<T> reads;
    private volatile @Nullable Counted<T> last;
    private volatile boolean costly;
    private volatile long freshUntilNanos = clock.nanos();

    /** The query stops at the number of reads that it is given, and {@code reads} says how many. */
    Count(IntFunction<T> query, ToLongFunction<T> reads) {
      this.query = query;
      this.reads = reads;
    }

    /** Takes what it reads from the caller's budget, which starts at {@link #CALLER_READS}. */
    Counted<T> get(AtomicLong budget) {
      Counted<T> known = last;
      if (known != null && !known.cutShort && clock.nanos() - freshUntilNanos < 0) {
        return known;
      }
      if (known == null || (!costly && budget.get() > 0)) {
        Counted<T> counted = read(budget.get() > 0 ? CALLER_READS : GLANCE_READS);
        long read = reads.applyAsLong(counted.value);
        budget.addAndGet(-READS_PER_STATEMENT - read);
        if (!counted.cutShort) {
          return keep(counted);
        }
        if (known == null) {
          known = keep(counted);
        } else if (read > reads.applyAsLong(known.value)) {
          // Nearer the truth than what was known, and its old time shows that it is not fresh.
          known = keep(new Counted<>(counted.value, known.at, known.cutShort));
        }
      }
      recountSoon(this);
      return known;
    }

    /** Makes the next caller try a fresh count. */
    void expire() {
      costly = false;
      freshUntilNanos = clock.nanos();
    }

    private Counted<T> read(int limit) {
      long at = storeTime.getAsLong();
      long start = clock.nanos();
      T value = query.apply(limit);
      long end = clock.nanos();
      long read = reads.applyAsLong(value);
      costly = read >= CALLER_READS || (end - start > SLOW_NANOS && last != null);
      freshUntilNanos = read < ALWAYS_FRESH_READS || costly ? end : end + REST * (end - start);
      return new Counted<>(value, at, read >= limit);
    }

    /** A slow count must not replace one that began after it. */
    synchronized Counted<T> keep(Counted<T> counted) {
      Counted<T> known = last;
      if (known == null || known.at <= counted.at) {
        last = counted;
      }
      return counted;
    }
  }
}
