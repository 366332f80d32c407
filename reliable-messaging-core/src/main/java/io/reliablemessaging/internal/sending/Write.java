package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one caller wants committed, all or nothing. */
final class Write {

  final List<Send> sends;
  final List<Claim> acknowledged;

  /** Nobody waits for this write, and a message that it no longer holds does not fail it. */
  final boolean background;

  final Thread caller = Thread.currentThread();
  final long bytes;

  // Guarded by the group commit's lock.
  long queuedNanos;
  boolean taken;

  /** Whether the caller came right after its last write. */
  boolean straightBack;

  /** Published by {@link #done}. */
  @Nullable RuntimeException failure;

  /** What stopped the writer before it could say what became of the write. */
  @Nullable Error abandonedBy;

  volatile boolean done;

  Write(List<Send> sends, List<Claim> acknowledged, boolean background) {
    this.sends = sends;
    this.acknowledged = acknowledged;
    this.background = background;
    long sum = 0;
    for (Send send : sends) {
      sum += send.size();
    }
    this.bytes = sum;
  }

  Settlement settlement() {
    return new Settlement(acknowledged, Outcome.ACKNOWLEDGE, !background);
  }
}
