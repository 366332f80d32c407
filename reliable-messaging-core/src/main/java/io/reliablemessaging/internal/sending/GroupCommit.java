package io.reliablemessaging.internal.sending;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.sending.Arrivals.Offer;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Times;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Lets concurrent writes share a commit, and tells consumers what arrived. There is no writer
 * thread: one of the callers leads, and commits for all, so a lone sender never changes threads.
 *
 * <p>A caller that came straight back after its last write will likely do so again. For about as
 * long as a commit takes, the next one therefore waits for such callers, and the last to arrive
 * leads.
 */
public final class GroupCommit {

  private static final Log log = LogFactory.getLog(GroupCommit.class);

  private final MessageStore store;
  private final Lease lease;
  private final Arrivals arrivals;
  private final Clock clock;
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
  private long lastCallerNanos;
  private int expectedCallers;
  private long gatherUntilNanos;
  private long commitNanos = Tuning.GROUP_FIRST_COMMIT_NANOS;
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
    this.lastCallerNanos = gatherUntilNanos;
    this.lease = lease;
    this.arrivals = arrivals;
    this.poolSize = store.isExclusive() ? 1 : settings.getProducer().getPoolSize();
    this.timeoutNanos =
        settings.getStore().getStatementTimeout().plus(Tuning.GROUP_GRACE).toNanos();
  }

  /**
   * Returns once the sends and acknowledgements are durable.
   *
   * @throws ClaimLostException if one of the messages is no longer held; nothing is written then
   */
  public void write(List<Send> sends, List<Claim> acknowledged) {
    var write = new Write(sends, new Settlement(acknowledged, Outcome.ACKNOWLEDGE, true));
    if (store.isDurable()) {
      submit(write);
      returnedNanos.set(write.isReply ? null : clock.nanos());
    } else {
      commit(List.of(write), store::commit);
    }
  }

  /**
   * Writes acknowledgements that nobody waits for, and ignores lost claims. A server takes them
   * beside the senders' commits. A store with one writer or a slow disk takes them with the next.
   */
  public void writeInBackground(Settlement acknowledged) {
    if (store.isDurable() && (store.isExclusive() || syncsSlowly)) {
      submit(new Write(List.of(), acknowledged));
    } else {
      store.settle(List.of(acknowledged));
    }
  }

  /** Stores sends with a commit that the caller makes, and that may hold more. */
  public void writeAlone(List<Send> sends, Function<Batch, List<Batch.Appended>> commit) {
    commit(List.of(new Write(sends, new Settlement(List.of(), Outcome.ACKNOWLEDGE, true))), commit);
  }

  private void submit(Write write) {
    if (!write.acknowledged.isEmpty()) {
      // Each caller does this itself, so that a failure here does not fail its group.
      store.prepare(write.acknowledged);
    }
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
      throw write.failure instanceof RuntimeException e
          ? e
          : StoreException.of(write.failure, true);
    }
  }

  /** How long until this caller should lead, unless another takes its write along first. */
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
      // With no sender about, waiting would only hold up the next message of a group.
      boolean senders = write.queuedNanos - lastCallerNanos < Tuning.GROUP_SENDERS_GONE_NANOS;
      wait = senders ? write.queuedNanos + 2 * commitNanos - now : 0;
    } else if (pendingBytes >= Tuning.GROUP_LARGE_BYTES
        && (poolSize > 1 || pendingBytes >= Tuning.GROUP_MAX_BYTES)) {
      return 0;
    } else {
      wait = pendingCallers >= expectedCallers ? 0 : gatherUntilNanos - now;
    }
    if (writing > 0) {
      wait = Math.max(wait, lastStartNanos + 4 * commitNanos + Tuning.GROUP_STUCK_NANOS - now);
    }
    // One timer is enough: whoever leads takes the others along.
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
    write.straightBack =
        !write.isReply && returned != null && write.queuedNanos - returned < gatherNanos();
    lastCallerNanos = write.background ? lastCallerNanos : write.queuedNanos;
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
      commitOrFail(group);
    } catch (Error e) {
      // Memory may have run out, so this allocates no exception.
      for (Write write : group) {
        write.failure = e;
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
        // A moving average, which one stall cannot throw off.
        commitNanos += (Math.min(now - start, 4 * commitNanos) - commitNanos) / 8;
        if (served > 0) {
          // A large commit takes long on any disk, so only a small one shows a slow sync.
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

  /** Leaves each write's failure, if any, in the write. */
  private void commitOrFail(List<Write> group) {
    try {
      commit(group, store::commit);
    } catch (RuntimeException | Error e) {
      Throwable failure =
          e instanceof StoreException || e instanceof ClaimLostException
              ? e
              : StoreException.of(e, false);
      if (group.size() == 1 || (e instanceof StoreException own && own.isUnavailable())) {
        group.forEach(write -> write.failure = failure);
      } else {
        commitApart(group);
      }
    }
  }

  /** Nothing was committed, and one bad write must not fail its neighbours. */
  private void commitApart(List<Write> group) {
    boolean storeFails = false;
    for (Write write : group) {
      if (storeFails) {
        write.failure = StoreException.unavailable("it is not answering, so nothing was written");
      } else {
        commitOrFail(List.of(write));
        storeFails =
            write.failure instanceof StoreException e && (e.isUnavailable() || e.isTimeout());
      }
    }
  }

  /** Whatever this throws, nothing was committed, unless a StoreException says otherwise. */
  private void commit(List<Write> group, Function<Batch, List<Batch.Appended>> commit) {
    Map<QueueEntry, List<NewMessage>> queues = new LinkedHashMap<>(2);
    List<Settlement> settlements = new ArrayList<>(0);
    for (Write write : group) {
      for (Send send : write.sends) {
        queues.computeIfAbsent(send.queue(), queue -> new ArrayList<>()).add(send.message());
      }
      if (!write.acknowledged.isEmpty()) {
        settlements.add(write.settlement);
      }
    }
    List<Batch.Append> appends = new ArrayList<>(queues.size());
    List<Offer> offers = new ArrayList<>(queues.size());
    List<Batch.Appended> stored = List.of();
    try {
      queues.forEach(
          (queue, messages) -> {
            Offer offer = store.isDurable() ? offer(queue, messages) : Offer.NONE;
            offers.add(offer);
            boolean together = messages.size() > 1 && settlesTogether(queue);
            appends.add(new Batch.Append(queue, messages, offer.room(), offer.claimer(), together));
          });
      stored = commit.apply(new Batch(appends, settlements, lease.owner()));
    } finally {
      for (int i = 0; i < offers.size(); i++) {
        try {
          offers.get(i).finish().accept(stored.isEmpty() ? List.of() : stored.get(i).handedOver());
          if (!stored.isEmpty()) {
            Batch.Append append = appends.get(i);
            announce(append.queue(), append.messages().size(), stored.get(i).dueAt());
          }
        } catch (RuntimeException | Error e) {
          // The commit stands, and each other queue has an offer to finish.
          log.warn("Stored messages are left for the poll and for recovery to find", e);
        }
      }
    }
  }

  /** Handing over the first messages keeps the order only if none that follows outranks them. */
  private Offer offer(QueueEntry queue, List<NewMessage> messages) {
    long bytes = 0;
    for (NewMessage message : messages) {
      if (!message.isPlain() || message.priority() != messages.get(0).priority()) {
        return Offer.NONE;
      }
      bytes += message.data().length;
    }
    return arrivals.offer(queue, messages.size(), bytes);
  }

  MessageStore store() {
    return store;
  }

  boolean settlesTogether(QueueEntry queue) {
    return arrivals.settlesTogether(queue);
  }

  /** Counts committed messages and, unless all were handed over, wakes their consumers. */
  void announce(QueueEntry queue, int count, long dueAt) {
    queue.counters().sent().add(count);
    if (dueAt != Times.NEVER) {
      arrivals.stored(queue, dueAt);
    }
  }

  /** What one caller wants committed, all or nothing. */
  private static final class Write {

    final List<Send> sends;
    final Settlement settlement;
    final List<Claim> acknowledged;

    /** Nobody waits for this write, and a lost claim does not fail it. */
    final boolean background;

    final Thread caller = Thread.currentThread();
    long bytes;

    /** Whoever sends or acknowledges a reply then waits for another thread's commit. */
    boolean isReply;

    // Guarded by the lock.
    long queuedNanos;
    boolean taken;
    boolean straightBack;

    /** Published by {@link #done}. An Error means that the leader died with the outcome unknown. */
    @Nullable Throwable failure;

    volatile boolean done;

    Write(List<Send> sends, Settlement settlement) {
      this.sends = sends;
      this.settlement = settlement;
      this.acknowledged = settlement.claims();
      this.background = !settlement.required();
      for (Send send : sends) {
        bytes += send.size();
        isReply |= isTemporary(send.queue());
      }
      isReply |= !acknowledged.isEmpty() && isTemporary(acknowledged.get(0).queue());
    }

    private static boolean isTemporary(QueueEntry queue) {
      return queue.policy().kind() == QueueKind.TEMPORARY;
    }
  }
}
