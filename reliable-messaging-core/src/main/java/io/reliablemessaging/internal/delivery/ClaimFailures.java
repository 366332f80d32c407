package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.StoreException;
import org.jspecify.annotations.Nullable;

/**
 * The failures of one feed's claims since the last that succeeded. They are changed under the
 * feed's lock, and any thread may ask.
 */
final class ClaimFailures {

  private final Clock clock;
  private volatile @Nullable RuntimeException latest;
  private volatile long firstNanos;
  private volatile long latestNanos;

  ClaimFailures(Clock clock) {
    this.clock = clock;
  }

  void add(Throwable cause, long now) {
    firstNanos = latest == null ? now : firstNanos;
    latestNanos = now;
    latest = cause instanceof RuntimeException e ? e : new IllegalStateException(cause);
  }

  void clear() {
    latest = null;
  }

  @Nullable RuntimeException latest() {
    return latest;
  }

  boolean isFailing() {
    return latest != null;
  }

  /** Whether the first was longer ago than this. Meaningless while there is none. */
  boolean haveLasted(long nanos) {
    return clock.nanos() - firstNanos > nanos;
  }

  /** Whether they make the node unhealthy. A store that does not answer has a check of its own. */
  boolean areAFault() {
    RuntimeException cause = latest;
    return cause != null
        && !(cause instanceof StoreException e && e.isUnavailable())
        && latestNanos - firstNanos >= Tuning.FAULT_LASTING_NANOS
        && clock.nanos() - latestNanos < Tuning.FAULT_MEMORY_NANOS;
  }
}
