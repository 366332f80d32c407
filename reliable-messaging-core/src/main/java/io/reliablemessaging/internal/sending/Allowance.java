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
  private long counted;
  private @Nullable StoreException failure;
  private long failedNanos;

  // Guarded by this.
  private long maxMessages = -1;
  private long maxBytes = -1;
  private long messagesLeft;
  private long bytesLeft;
  private long admittedMessages;
  private long admittedBytes;
  private long releasedMessages;
  private long releasedBytes;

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
    return take(size, limitMessages, limitBytes) || countAndTake(size, limitMessages, limitBytes)
        ? this
        : null;
  }

  /** One thread counts at a time, and the others use its result. */
  private boolean countAndTake(int size, long limitMessages, long limitBytes) {
    long arrived = clock.nanos();
    counting.lock();
    try {
      if (take(size, limitMessages, limitBytes)) {
        return true;
      }
      // Threads that waited for a failed count share its failure, or each would time out anew.
      if (failure != null && failedNanos - arrived > 0) {
        throw failure;
      }
      long start = clock.nanos();
      if (start - countAgainNanos < 0) {
        return false;
      }
      boolean reserved = recountAndTake(size, limitMessages, limitBytes);
      long cost = clock.nanos() - start;
      boolean rest = !reserved && counted > Tuning.FULL_FEW_MESSAGES;
      countAgainNanos =
          rest
              ? start + Math.min(Tuning.FULL_RECOUNT_REST * cost, Tuning.FULL_RECOUNT_NANOS)
              : start;
      return reserved;
    } finally {
      counting.unlock();
    }
  }

  private boolean recountAndTake(int size, long limitMessages, long limitBytes) {
    long storedMessages;
    long storedBytes;
    synchronized (this) {
      storedMessages = releasedMessages;
      storedBytes = releasedBytes;
    }
    Usage usage;
    try {
      usage = count.get();
    } catch (StoreException e) {
      failure = e;
      failedNanos = clock.nanos();
      throw e;
    }
    synchronized (this) {
      // Whatever was not released before the count began may be missing from it.
      long freeMessages = limitMessages - usage.messages() - (admittedMessages - storedMessages);
      long freeBytes = limitBytes - usage.bytes() - (admittedBytes - storedBytes);
      maxMessages = limitMessages;
      maxBytes = limitBytes;
      messagesLeft = Math.min(freeMessages, Math.max(1, limitMessages / Tuning.COUNTS_PER_LIMIT));
      bytesLeft = Math.min(freeBytes, Math.max(size, limitBytes / Tuning.COUNTS_PER_LIMIT));
      counted = usage.messages();
      return take(size, limitMessages, limitBytes);
    }
  }

  private synchronized boolean take(int size, long limitMessages, long limitBytes) {
    if (messagesLeft < 1
        || bytesLeft < size
        || maxMessages != limitMessages
        || maxBytes != limitBytes) {
      return false;
    }
    messagesLeft--;
    bytesLeft -= size;
    admittedMessages++;
    admittedBytes += size;
    return true;
  }

  /** The message is in the store, where a count finds it, or never will be. */
  @Override
  public synchronized void release(int size) {
    releasedMessages++;
    releasedBytes += size;
  }
}
