package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import org.jspecify.annotations.Nullable;

/** How many messages a node's consumers of one feed took lately. Guarded by the feed's lock. */
final class Pace {

  private long windowStart;
  private long lastTake;
  private int previous;
  private int current;
  private boolean stalled;
  private long stalledAt;

  Pace(long now) {
    windowStart = now;
    lastTake = now - Tuning.PREFETCH_IDLE_NANOS;
  }

  /** A consumer starts to wait for messages that the store has. That says nothing of its speed. */
  void stall(long now) {
    if (!stalled) {
      roll(now);
      stalled = true;
      stalledAt = now;
    }
  }

  /** A long stall is left out of the windows, or slow claims would stay small for ever. */
  void resume(long now) {
    if (stalled && now - stalledAt >= Tuning.PACE_WINDOW_NANOS) {
      windowStart += now - stalledAt;
    }
    stalled = false;
  }

  void took(long now) {
    resume(now);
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
    if (!stalled && age >= Tuning.PACE_WINDOW_NANOS) {
      previous = age < 2 * Tuning.PACE_WINDOW_NANOS ? current : 0;
      current = 0;
      windowStart = now - age % Tuning.PACE_WINDOW_NANOS;
    }
  }
}
