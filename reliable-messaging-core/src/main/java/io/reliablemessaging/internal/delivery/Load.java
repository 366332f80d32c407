package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;

/**
 * Tells whether a node's traffic on a store is heavy: each message pours some time into a bucket
 * that leaks as the clock runs. One thread at a time uses it.
 */
final class Load {

  private long emptyAtNanos;

  Load(long now) {
    emptyAtNanos = now;
  }

  /** Counts messages, and returns whether the traffic is heavy now. */
  boolean add(int messages, long bytes, long now) {
    long poured = (messages + bytes / Tuning.LOAD_MESSAGE_BYTES) * Tuning.LOAD_MESSAGE_NANOS;
    long level = Math.max(0, emptyAtNanos - now) + poured;
    emptyAtNanos = now + Math.min(level, 2 * Tuning.LOAD_HEAVY_NANOS);
    return level > Tuning.LOAD_HEAVY_NANOS;
  }
}
