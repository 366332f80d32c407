package io.reliablemessaging.internal.store;

/** Arithmetic on a store's times. */
public final class Times {

  /** Stands for a time where there is no message. */
  public static final long NEVER = Long.MAX_VALUE;

  /** Covers the rounding of the node's and the store's clocks, so that nothing happens early. */
  private static final long MARGIN_MILLIS = 2;

  private Times() {}

  /** The time at which a span that starts now has surely passed. */
  public static long after(long now, long millis) {
    return now + Math.min(millis, NEVER / 2) + MARGIN_MILLIS;
  }
}
