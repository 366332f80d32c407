package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.MessageStore.Usage;
import io.reliablemessaging.internal.store.StoreException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What this node may still add to one queue, or to the store, before it must count again. A count
 * is good for a tenth of the limit at most, which bounds what other nodes can add unnoticed.
 */
final class Allowance {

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

  /** Reserves room for one message. A limit of {@code Long.MAX_VALUE} is none. */
  boolean tryReserve(int size, long limitMessages, long limitBytes) {
    if (take(size, limitMessages, limitBytes)) {
      return true;
    }
    long arrived = clock.nanos();
    counting.lock();
    try {
      if (take(size, limitMessages, limitBytes)) {
        return true;
      }
      // Those who queued behind a failed count must not each wait for a dead store in turn.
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
      countAgainNanos = rest ? start + Math.min(10 * cost, Tuning.FULL_RECOUNT_NANOS) : start;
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
      messagesLeft = Math.min(freeMessages, Math.max(1, limitMessages / 10));
      bytesLeft = Math.min(freeBytes, Math.max(size, limitBytes / 10));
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
  synchronized void release(int size) {
    releasedMessages++;
    releasedBytes += size;
  }
}
