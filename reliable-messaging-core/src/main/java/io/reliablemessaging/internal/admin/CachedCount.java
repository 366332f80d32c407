package io.reliablemessaging.internal.admin;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One count. While it is cheap every caller gets it fresh. Once it is costly callers get the last
 * one at once, and it is counted again in the background.
 */
final class CachedCount<T> {

  /** A caller waits for no more reads than this. */
  static final int CALLER_READS = 30_000;

  /** A costly count rests this many times as long as it took. */
  static final int REST = 10;

  private static final int ALWAYS_FRESH_READS = 10_000;

  /** What a first count reads when the caller has nothing left to spend. */
  private static final int GLANCE_READS = 500;

  /** Messages that an old snapshot keeps can make a count slow that finds few. */
  private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final Recounts recounts;
  private final IntFunction<T> query;
  private final ToLongFunction<T> reads;
  private final AtomicBoolean queued = new AtomicBoolean();
  private volatile @Nullable Counted<T> last;
  private volatile boolean costly;
  private volatile long freshUntilNanos;

  /** A value, and the store's time at which it was exact or, if cut short, a lower bound. */
  record Counted<T>(T value, long at, boolean cutShort) {}

  /** What one call may still spend on counting, over all its queues. */
  static final class Budget {
    private static final int READS_PER_STATEMENT = 150;

    private long readsLeft = CALLER_READS;
  }

  /** The query stops at the number of reads that it is given, and {@code reads} says how many. */
  CachedCount(Recounts recounts, IntFunction<T> query, ToLongFunction<T> reads) {
    this.recounts = recounts;
    this.freshUntilNanos = recounts.clock.nanos();
    this.query = query;
    this.reads = reads;
  }

  Counted<T> get(Budget budget) {
    Counted<T> known = last;
    if (known != null && !known.cutShort && recounts.clock.nanos() - freshUntilNanos < 0) {
      return known;
    }
    if (known == null || (!costly && budget.readsLeft > 0)) {
      Counted<T> counted = count(budget.readsLeft > 0 ? CALLER_READS : GLANCE_READS);
      long read = reads.applyAsLong(counted.value);
      budget.readsLeft -= Budget.READS_PER_STATEMENT + read;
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
    if (queued.compareAndSet(false, true)) {
      recounts.submit(this::recount);
    }
    return known;
  }

  /** Takes a value that is known without counting. */
  Counted<T> set(Counted<T> counted) {
    expire();
    return keep(counted);
  }

  /** Makes the next caller try a fresh count. */
  void expire() {
    costly = false;
    freshUntilNanos = recounts.clock.nanos();
  }

  private void recount() {
    try {
      keep(count(Integer.MAX_VALUE));
    } finally {
      queued.set(false);
    }
  }

  private Counted<T> count(int limit) {
    long at = recounts.now();
    long start = recounts.clock.nanos();
    T value = query.apply(limit);
    long end = recounts.clock.nanos();
    long read = reads.applyAsLong(value);
    costly = read >= CALLER_READS || (end - start > SLOW_NANOS && last != null);
    freshUntilNanos = read < ALWAYS_FRESH_READS || costly ? end : end + REST * (end - start);
    return new Counted<>(value, at, read >= limit);
  }

  /** A slow count must not replace one that began after it. */
  private synchronized Counted<T> keep(Counted<T> counted) {
    Counted<T> known = last;
    if (known == null || known.at <= counted.at) {
      last = counted;
    }
    return counted;
  }
}
