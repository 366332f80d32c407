package io.reliablemessaging.internal.sending;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one caller wants committed, all or nothing. */
final class Write {

  final List<Send> sends;
  final List<? extends Acknowledgement> acknowledgements;

  /** Nobody is held up by this write, and a message that it no longer holds does not fail it. */
  final boolean behind;

  final Thread caller = Thread.currentThread();
  final long queuedNanos = System.nanoTime();
  final long bytes;

  /** Guarded by the group commit's lock. */
  boolean taken;

  /** Whether the caller came right after its last write. Set before the write can be taken. */
  boolean straightBack;

  /** Published by {@link #done}. */
  @Nullable RuntimeException failure;

  /** What stopped the writer before it could say what became of the write. */
  @Nullable Error abandonedBy;

  volatile boolean done;

  Write(List<Send> sends, List<? extends Acknowledgement> acknowledgements, boolean behind) {
    this.sends = sends;
    this.acknowledgements = acknowledgements;
    this.behind = behind;
    long sum = 0;
    for (Send send : sends) {
      sum += send.size();
    }
    this.bytes = sum;
  }
}
