package io.reliablemessaging.internal.delivery;

import org.jspecify.annotations.Nullable;

/** How many messages a node's consumers of one feed took lately. Guarded by the feed's lock. */
final class Pace {

  private static final long WINDOW_NANOS = 50_000_000;
  private static final int MAX_AUTO = 10_000;

  /** A fixed prefetch lapses when no consumer has come back for this long. */
  private static final long IDLE_NANOS = 1_000_000_000;

  private long windowStart = System.nanoTime();
  private long lastTake = windowStart - IDLE_NANOS;
  private int previous;
  private int current;

  void took(long now) {
    roll(now);
    current++;
    lastTake = now;
  }

  /** Takes in the last 50 to 100 ms. */
  int recent(long now) {
    roll(now);
    return previous + current;
  }

  /** How many messages to hold beyond those that consumers are waiting for. */
  int prefetch(@Nullable Integer fixed, long now) {
    if (fixed != null) {
      return now - lastTake < IDLE_NANOS ? fixed : 0;
    }
    return Math.max(0, Math.min(recent(now) - 1, MAX_AUTO));
  }

  private void roll(long now) {
    long age = now - windowStart;
    if (age >= WINDOW_NANOS) {
      previous = age < 2 * WINDOW_NANOS ? current : 0;
      current = 0;
      windowStart = now - age % WINDOW_NANOS;
    }
  }
}
