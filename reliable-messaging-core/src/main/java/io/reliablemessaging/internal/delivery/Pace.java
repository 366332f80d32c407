package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import org.jspecify.annotations.Nullable;

/** How many messages a node's consumers of one feed took lately. Guarded by the feed's lock. */
final class Pace {

  private long windowStart;
  private long lastTake;
  private int previous;
  private int current;

  Pace(long now) {
    windowStart = now;
    lastTake = now - Tuning.PREFETCH_IDLE_NANOS;
  }

  void took(long now) {
    roll(now);
    current++;
    lastTake = now;
  }

  /** The takes of this window and the last. */
  int recent(long now) {
    roll(now);
    return previous + current;
  }

  /** How many messages to hold beyond those that consumers are waiting for. */
  int prefetch(@Nullable Integer fixed, long now) {
    if (fixed != null) {
      return now - lastTake < Tuning.PREFETCH_IDLE_NANOS ? fixed : 0;
    }
    return Math.max(0, Math.min(recent(now) - 1, Tuning.PREFETCH_MAX));
  }

  private void roll(long now) {
    long age = now - windowStart;
    if (age >= Tuning.PACE_WINDOW_NANOS) {
      previous = age < 2 * Tuning.PACE_WINDOW_NANOS ? current : 0;
      current = 0;
      windowStart = now - age % Tuning.PACE_WINDOW_NANOS;
    }
  }
}
