package io.reliablemessaging.internal.sending;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.StoreException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets concurrent writes share a commit. There is no writer thread: one of the callers writes for
 * all, so a lone sender pays for no hand-off.
 *
 * <p>A caller that came straight back after its last write will likely do so again. For about as
 * long as a commit takes, the next one therefore waits for such callers, and the last to arrive
 * writes.
 */
public final class GroupCommit {

  private final MessageStore store;
  private final Clock clock;
  private final GroupWriter writer;

  private final int poolSize;
  private final long timeoutNanos;

  /** When each thread's last write returned. */
  private final ThreadLocal<@Nullable Long> returnedNanos = new ThreadLocal<>();

  private final ReentrantLock lock = new ReentrantLock();
  private final ArrayDeque<Write> pending = new ArrayDeque<>();
  private int pendingCallers;
  private long pendingBytes;
  private int writing;
  private long lastStartNanos;
  private int expectedCallers;
  private long gatherUntilNanos;
  private long commitNanos = 200_000;
  private volatile boolean syncsSlowly;

  public GroupCommit(
      MessageStore store,
      Lease lease,
      Arrivals arrivals,
      ReliableMessagingSettings settings,
      Clock clock) {
    this.store = store;
    this.clock = clock;
    this.gatherUntilNanos = clock.nanos();
    this.writer = new GroupWriter(store, lease, arrivals);
    this.poolSize = store.isExclusive() ? 1 : settings.getProducer().getPoolSize();
    this.timeoutNanos = settings.getStore().getStatementTimeout().plusSeconds(5).toNanos();
  }

  /**
   * Returns once the sends and acknowledgements are durable.
   *
   * @throws ClaimLostException if one of the messages is no longer held; nothing is written then
   */
  public void write(List<Send> sends, List<Claim> acknowledged) {
    var write = new Write(sends, acknowledged, false);
    if (store.isDurable()) {
      submit(write);
      returnedNanos.set(clock.nanos());
    } else {
      writer.commit(List.of(write), store::commit);
    }
  }

  /**
   * Writes acknowledgements that nobody waits for, and ignores lost claims. A server takes them
   * beside the senders' commits. A store with one writer or a slow disk takes them with the next.
   */
  public void writeInBackground(List<Claim> acknowledged) {
    var write = new Write(List.of(), acknowledged, true);
    if (store.isDurable() && (store.isExclusive() || syncsSlowly)) {
      submit(write);
    } else {
      store.settle(List.of(write.settlement()));
    }
  }

  /** Stores sends with a commit that the caller makes, and that may hold more. */
  public void writeAlone(List<Send> sends, Function<Batch, List<Batch.Appended>> commit) {
    writer.commit(List.of(new Write(sends, List.of(), false)), commit);
  }

  Arrivals arrivals() {
    return writer.arrivals();
  }

  private void submit(Write write) {
    // By each caller, so that a failure here is not the group's.
    store.prepare(write.acknowledged);
    write.queuedNanos = clock.nanos();
    // A write cannot be abandoned half way, and an interrupt must not fail its neighbours.
    boolean interrupted = Thread.interrupted();
    try {
      boolean queued = false;
      while (!write.done) {
        List<Write> group = null;
        long wait = timeoutNanos;
        lock.lock();
        try {
          if (!queued) {
            queued = true;
            add(write);
          }
          if (!write.taken) {
            long now = clock.nanos();
            wait = waitOf(write, now);
            if (wait <= 0) {
              group = takeGroup(now);
            }
          }
        } finally {
          lock.unlock();
        }
        if (group != null) {
          lead(group);
        } else if (!write.done) {
          // Checked again, since waiting for the lock may have used up the wake-up.
          LockSupport.parkNanos(this, wait);
          interrupted |= Thread.interrupted();
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
    if (write.failure != null) {
      throw write.failure;
    }
    if (write.abandonedBy != null) {
      throw StoreException.of(write.abandonedBy, true);
    }
  }

  /** How long until this caller should write, unless somebody else does first. */
  private long waitOf(Write write, long now) {
    long left = write.queuedNanos + timeoutNanos - now;
    if (left <= 0) {
      remove(write);
      wakeNext();
      throw StoreException.unavailable(
          "no writer was free within rm.store.statement-timeout, so nothing was written");
    }
    if (writing >= poolSize) {
      return left;
    }
    long wait;
    if (write.background) {
      wait = write.queuedNanos + 2 * commitNanos - now;
    } else if (pendingBytes >= Tuning.GROUP_LARGE_BYTES
        && (poolSize > 1 || pendingBytes >= Tuning.GROUP_MAX_BYTES)) {
      return 0;
    } else {
      wait = pendingCallers >= expectedCallers ? 0 : gatherUntilNanos - now;
    }
    if (writing > 0) {
      // Two small commits cost more than one, so a second writer only passes one that is stuck.
      wait = Math.max(wait, lastStartNanos + 4 * commitNanos + Tuning.GROUP_STUCK_NANOS - now);
    }
    // One timer is enough: whoever writes takes the others along.
    return wait <= 0 || write.background || write == firstCaller() ? wait : left;
  }

  private @Nullable Write firstCaller() {
    for (Write write : pending) {
      if (!write.background) {
        return write;
      }
    }
    return pending.peek();
  }

  private long gatherNanos() {
    return Math.min(commitNanos, Tuning.GROUP_GATHER_NANOS);
  }

  private void add(Write write) {
    Long returned = returnedNanos.get();
    write.straightBack = returned != null && write.queuedNanos - returned < gatherNanos();
    pending.add(write);
    pendingCallers += write.background ? 0 : 1;
    pendingBytes += write.bytes;
  }

  private void remove(Write write) {
    pending.remove(write);
    pendingCallers -= write.background ? 0 : 1;
    pendingBytes -= write.bytes;
  }

  private List<Write> takeGroup(long now) {
    List<Write> group = new ArrayList<>(pending.size());
    long bytes = 0;
    for (Write next = pending.peek();
        next != null && (group.isEmpty() || bytes + next.bytes <= Tuning.GROUP_MAX_BYTES);
        next = pending.peek()) {
      remove(next);
      next.taken = true;
      bytes += next.bytes;
      group.add(next);
    }
    writing++;
    lastStartNanos = now;
    wakeNext();
    return group;
  }

  private void lead(List<Write> group) {
    long start = clock.nanos();
    try {
      writer.write(group);
    } catch (Error e) {
      for (Write write : group) {
        write.abandonedBy = e;
      }
    } finally {
      int served = 0;
      int returning = 0;
      long bytes = 0;
      for (Write write : group) {
        served += write.background ? 0 : 1;
        returning += write.straightBack ? 1 : 0;
        bytes += write.bytes;
      }
      long now = clock.nanos();
      lock.lock();
      try {
        writing--;
        commitNanos += (Math.min(now - start, 4 * commitNanos) - commitNanos) / 8;
        if (served > 0) {
          // Only a small commit's time is that of its sync.
          syncsSlowly =
              bytes < Tuning.GROUP_LARGE_BYTES
                  && Math.min(commitNanos, now - start) > Tuning.GROUP_GATHER_NANOS;
        }
        expectedCallers = returning + pendingCallers;
        gatherUntilNanos = now + gatherNanos();
        wakeNext();
      } finally {
        lock.unlock();
      }
      for (Write write : group) {
        write.done = true;
        if (write.caller != Thread.currentThread()) {
          LockSupport.unpark(write.caller);
        }
      }
    }
  }

  private void wakeNext() {
    Write next = firstCaller();
    if (next != null && writing < poolSize) {
      LockSupport.unpark(next.caller);
    }
  }
}
