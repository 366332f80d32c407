package io.reliablemessaging.internal.delivery;

import java.time.Duration;

/**
 * From which due time a repeated look for due messages reads. An old snapshot keeps all that were
 * ever due in the index, so most looks go back two intervals, and every 2^n-th 2^n times as far. A
 * message that commits long after it was due is then found within about twice that lateness.
 */
final class LookBack {

  private final long intervalMillis;
  private long looks;

  LookBack(Duration interval) {
    this.intervalMillis = Math.max(1, interval.toMillis());
  }

  /** Never 0, which as a hint means that messages are ready. One thread at a time calls this. */
  long next(long now) {
    return Math.max(1, now - 2 * intervalMillis * Long.lowestOneBit(++looks));
  }
}
