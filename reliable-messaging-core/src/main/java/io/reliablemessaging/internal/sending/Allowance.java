package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.sending.FlowControl.Reservation;
import io.reliablemessaging.internal.store.Counts.Usage;
import io.reliablemessaging.internal.store.StoreException;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What this node may still add to one queue, or to the store, before it must count again. A count
 * is good for only a part of the limit, which bounds what other nodes can add unnoticed.
 */
final class Allowance implements Reservation {

  /** The limit that is none. */
  static final long NONE = Long.MAX_VALUE;

  private final Supplier<Usage> count;
  private final Clock clock;
  private final ReentrantLock counting = new ReentrantLock();

  // Guarded by counting.
  private long countAgainNanos;
  private @Nullable StoreException failure;
  private long failedNanos;

  // Guarded by this.
  private @Nullable Usage countedFor;
  private long messagesLeft;
  private long bytesLeft;
  private long reservedMessages;
  private long reservedBytes;

  Allowance(Supplier<Usage> count, Clock clock) {
    this.clock = clock;
    this.countAgainNanos = clock.nanos();
    this.count = count;
  }

  /** Reserves room for one message within a queue's limits. Null if there is none. */
  @Nullable Reservation tryReserve(int size, QueuePolicy policy) {
    return tryReserve(
        size,
        Objects.requireNonNullElse(policy.maxMessages(), NONE),
        Objects.requireNonNullElse(policy.maxBytes(), NONE));
  }

  @Nullable Reservation tryReserve(int size, long limitMessages, long limitBytes) {
    if (limitMessages == NONE && limitBytes == NONE) {
      return Reservation.UNLIMITED;
    }
    var limit = new Usage(limitMessages, limitBytes);
    return take(size, limit) || countAndTake(size, limit) ? this : null;
  }

  /** One thread counts at a time, and the others use its result. */
  private boolean countAndTake(int size, Usage limit) {
    long arrived = clock.nanos();
    counting.lock();
    try {
      if (take(size, limit)) {
        return true;
      }
      // Threads that waited for a failed count share its failure, or each would time out anew.
      if (failure != null && failedNanos - arrived > 0) {
        throw failure;
      }
      return clock.nanos() - countAgainNanos >= 0 && recountAndTake(size, limit);
    } finally {
      counting.unlock();
    }
  }

  private boolean recountAndTake(int size, Usage limit) {
    long start = clock.nanos();
    // The count may miss what is reserved now, and what is taken from the rest while it runs.
    Usage granted;
    synchronized (this) {
      granted = new Usage(reservedMessages + messagesLeft, reservedBytes + bytesLeft);
    }
    Usage stored;
    try {
      stored = count.get();
    } catch (StoreException e) {
      failure = e;
      failedNanos = clock.nanos();
      throw e;
    }
    synchronized (this) {
      long messages = limit.messages() - stored.messages() - (granted.messages() - messagesLeft);
      long bytes = limit.bytes() - stored.bytes() - (granted.bytes() - bytesLeft);
      messagesLeft = Math.min(messages, Math.max(1, limit.messages() / Tuning.COUNTS_PER_LIMIT));
      bytesLeft = Math.min(bytes, Math.max(size, limit.bytes() / Tuning.COUNTS_PER_LIMIT));
      countedFor = limit;
      boolean taken = take(size, limit);
      if (!taken && stored.messages() > Tuning.FULL_FEW_MESSAGES) {
        long rest = Tuning.FULL_RECOUNT_REST * (clock.nanos() - start);
        countAgainNanos = start + Math.min(rest, Tuning.FULL_RECOUNT_NANOS);
      }
      return taken;
    }
  }

  private synchronized boolean take(int size, Usage limit) {
    if (messagesLeft < 1 || bytesLeft < size || !limit.equals(countedFor)) {
      return false;
    }
    messagesLeft--;
    bytesLeft -= size;
    reservedMessages++;
    reservedBytes += size;
    return true;
  }

  /** The message is in the store, where a count finds it, or never will be. */
  @Override
  public synchronized void release(int size) {
    reservedMessages--;
    reservedBytes -= size;
  }
}
