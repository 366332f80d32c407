package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.selector.Selector;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * What the consumers of one queue and selector share on a node: one prefetch buffer, so that an
 * idle thread can always take the next message. Consumers only ever wait here, in memory; {@link
 * Refill} does the talking to the store.
 */
final class Feed {

  /** A prefetched message that waits longer than this may be of more use to another node. */
  private static final long STALE_NANOS = 150_000_000;

  /** How much longer than asked a take waits for a claim that it is owed. */
  private static final long OWED_NANOS = 10_000_000_000L;

  /** How long a batch that is not full waits for a claim of messages that are already there. */
  private static final long BATCH_CLAIM_NANOS = 500_000_000;

  /** After this many lone acknowledgements in a row, bundles are split before they are claimed. */
  private static final int LONE_RUN = 32;

  private final Consumers node;
  private final QueueEntry queue;
  private final Refill refill;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition available = lock.newCondition();
  private final Condition restarted = lock.newCondition();
  private final Buffer buffer = new Buffer();
  private final Pace pace = new Pace();
  private int receivers;
  private int started;
  private int waiting;
  private int wantedForBatches;
  private int owed;
  private int reserved;
  private boolean waking;
  private long unusedSince = System.nanoTime();
  private final AtomicInteger loneAcknowledgements = new AtomicInteger();

  Feed(Consumers node, QueueEntry queue, @Nullable Selector selector) {
    this.node = node;
    this.queue = queue;
    this.refill = new Refill(this, lock, selector);
  }

  Consumers node() {
    return node;
  }

  QueueEntry queue() {
    return queue;
  }

  Refill refill() {
    return refill;
  }

  Receiver newReceiver() {
    lock.lock();
    try {
      receivers++;
      queue.counters().consumers().incrementAndGet();
      return new Receiver(this);
    } finally {
      lock.unlock();
    }
  }

  void change(Receiver receiver, boolean start, boolean close) {
    boolean giveBack;
    lock.lock();
    try {
      if (receiver.closed) {
        return;
      }
      started += (start ? 1 : 0) - (receiver.started ? 1 : 0);
      receiver.started = start;
      receiver.closed = close;
      if (close) {
        receivers--;
        queue.counters().consumers().decrementAndGet();
        unusedSince = System.nanoTime();
      }
      if (receiver.hasAsked) {
        available.signalAll();
      }
      restarted.signalAll();
      giveBack = started == 0 && buffer.size() > 0;
    } finally {
      lock.unlock();
    }
    if (giveBack) {
      refill.giveBackAll();
    }
  }

  @Nullable Delivery take(Receiver receiver, long timeoutMillis)
      throws InterruptedException, JMSException {
    long start = System.nanoTime();
    long timeout =
        timeoutMillis < 0
            ? Long.MAX_VALUE / 2
            : Math.min(TimeUnit.MILLISECONDS.toNanos(timeoutMillis), Long.MAX_VALUE / 2);
    long owedClaim = 0;
    lock.lock();
    try {
      for (long now = start; !receiver.closed && !node.isClosed(); now = System.nanoTime()) {
        long left = timeout - (now - start);
        if (!receiver.started) {
          if (left <= 0 || restarted.awaitNanos(left) <= 0) {
            return null;
          }
          continue;
        }
        boolean first = !receiver.hasAsked;
        receiver.hasAsked = true;
        Delivery delivery = next(receiver, now);
        if (delivery != null) {
          return delivery;
        }
        if (owedClaim == 0 && (first || timeoutMillis == 0)) {
          owedClaim = refill.demandClaim();
        }
        boolean isOwed = !refill.hasAnswered(owedClaim) && isDispatching();
        refill.throwIfFailing(owedClaim, timeoutMillis < 0);
        left += isOwed ? OWED_NANOS : 0;
        if (left <= 0) {
          return null;
        }
        // Nothing signals that a claim is no longer owed, or that a store has failed for too long.
        long wait = timeoutMillis < 0 || isOwed ? Math.min(left, 1_000_000_000) : left;
        await(buffer.isKeptFrom(receiver, now) ? Math.min(wait, 1_000_000) : wait, isOwed, now);
      }
      return null;
    } finally {
      // A wake-up that this thread used up without taking must reach another.
      wakeOne();
      lock.unlock();
    }
  }

  private void await(long nanos, boolean isOwed, long now) throws InterruptedException {
    waiting++;
    owed += isOwed ? 1 : 0;
    try {
      refill.scheduleIfWanted(now);
      available.await(nanos, TimeUnit.NANOSECONDS);
    } finally {
      waking = false;
      waiting--;
      owed -= isOwed ? 1 : 0;
    }
  }

  List<Delivery> takeFresh(Receiver receiver, int max) {
    List<Delivery> taken = new ArrayList<>();
    long deadline = System.nanoTime() + BATCH_CLAIM_NANOS;
    long claim = 0;
    lock.lock();
    try {
      receiver.batchSize = max + 1;
      while (taken.size() < max && receiver.started && isDispatching()) {
        long now = System.nanoTime();
        Delivery head = buffer.peek();
        if (head == null) {
          claim = claim == 0 && refill.mayFindMore() ? refill.demandClaim() : claim;
          if (refill.hasAnswered(claim) || now - deadline >= 0) {
            break;
          }
          awaitMore(max - taken.size() - 1, deadline - now, now);
        } else if (head.isRedelivered()
            || buffer.isKeptFrom(receiver, now)
            || (head.bundle != null
                && head.bundle.needsNextBatch(head, receiver, max - taken.size()))) {
          break;
        } else {
          Optional.ofNullable(next(receiver, now)).ifPresent(taken::add);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      wakeOne();
      lock.unlock();
    }
    return taken;
  }

  private void awaitMore(int beyondOne, long nanos, long now) throws InterruptedException {
    wantedForBatches += beyondOne;
    try {
      await(nanos, true, now);
    } finally {
      wantedForBatches -= beyondOne;
    }
  }

  private @Nullable Delivery next(Receiver receiver, long now) {
    while (buffer.size() > 0 && isDispatching() && !buffer.isKeptFrom(receiver, now)) {
      Delivery delivery = buffer.remove();
      if (delivery.isSettling()) {
        // An operator has released it, so another consumer may have it by now.
        continue;
      }
      long expiresAt = delivery.row.expiresAt();
      if (delivery.owner() != node.lease().owner()
          || (expiresAt != 0 && expiresAt <= node.database().now())) {
        refill.reject(delivery);
        continue;
      }
      // A receiver's first message says nothing of whether it will come back for more.
      if (receiver.hasTaken) {
        pace.took(now);
      }
      receiver.hasTaken = true;
      if (delivery.bundle != null) {
        delivery.bundle.handedOut(delivery, receiver, now);
      }
      node.holdings().handedOut(delivery);
      refill.scheduleIfWanted(now);
      return delivery;
    }
    return null;
  }

  /** One consumer is woken at a time, and wakes the next: quick listeners then need few threads. */
  private void wakeOne() {
    if (!waking && waiting > 0 && buffer.size() > 0 && isDispatching()) {
      waking = true;
      available.signal();
    }
  }

  private boolean isDispatching() {
    return isWanted() && node.lease().isValid();
  }

  /**
   * For planning claims. Handing out reads the clock anew, since {@code now} may precede a wait.
   */
  private boolean wasDispatching(long now) {
    return isWanted() && node.lease().isValidAt(now);
  }

  private boolean isWanted() {
    return started > 0 && !queue.isPaused(QueueFlow.RECEIVE) && !node.isClosed();
  }

  /** How many more messages the consumers can use. The caller holds the lock. */
  int room(long now) {
    return wasDispatching(now) && buffer.bytes() < Buffer.MAX_BYTES && !node.behind().isBackedUp()
        ? waiting + wantedForBatches + prefetch(now) - buffer.size() - reserved
        : 0;
  }

  /** Whether the buffer is low enough to be worth a claim. The caller holds the lock. */
  boolean isLow(long now) {
    return buffer.size() <= prefetch(now) / 2 + waiting
        && buffer.bytes() <= Buffer.MAX_BYTES / 2
        && room(now) > 0;
  }

  /** Notes whether a consumer writes an acknowledgement alone, which a bundle would hold up. */
  void acknowledging(boolean alone) {
    if (alone && takesBundles()) {
      loneAcknowledgements.incrementAndGet();
    } else if (!alone && loneAcknowledgements.get() > 0) {
      loneAcknowledgements.set(0);
    }
  }

  boolean takesBundles() {
    return loneAcknowledgements.get() < LONE_RUN;
  }

  long freeBytes() {
    return Buffer.MAX_BYTES - buffer.bytes();
  }

  int recentTakes(long now) {
    return pace.recent(now);
  }

  private int prefetch(long now) {
    return pace.prefetch(queue.policy().prefetch(), now);
  }

  /** Keeps room for messages that are about to be born claimed. The caller holds the lock. */
  void reserve(int count) {
    reserved += count;
  }

  /** Adds claimed messages. The caller holds the lock. */
  void fill(List<Delivery> claimed, boolean answered) {
    buffer.addAll(claimed);
    if (answered && owed > 0) {
      available.signalAll();
    }
    wakeOne();
  }

  /** Puts messages at the head, unless no consumer is left to take them. */
  boolean redeliver(List<Delivery> deliveries) {
    lock.lock();
    try {
      if (!isDispatching()) {
        return false;
      }
      buffer.addFirst(deliveries);
      wakeOne();
      return true;
    } finally {
      lock.unlock();
    }
  }

  /** How many buffered messages are worth keeping. The caller holds the lock. */
  int worthKeeping(long now) {
    Delivery head = buffer.peek();
    if (head == null || !wasDispatching(now)) {
      return 0;
    }
    return now - head.claimedNanos > STALE_NANOS ? waiting + prefetch(now) : Integer.MAX_VALUE;
  }

  Buffer buffer() {
    return buffer;
  }

  /** Says that messages are ready (0), or will be due at a time. */
  void wake(long dueAt) {
    refill.wake(dueAt);
  }

  /** Says that a message has finished for which others, perhaps of these groups, were waiting. */
  void unblocked(Collection<Long> groups) {
    refill.unblocked(groups);
  }

  /** Notices what changes without an event. Returns false once the feed is of no more use. */
  boolean tick(long now) {
    lock.lock();
    try {
      refill.scheduleIfWanted(now);
      if (node.isClosed()) {
        available.signalAll();
        restarted.signalAll();
      }
      wakeOne();
      long keep = queue.isDeleted() ? 0 : 60_000_000_000L;
      return receivers > 0 || buffer.size() > 0 || refill.isBusy() || now - unusedSince < keep;
    } finally {
      lock.unlock();
    }
  }
}
