package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoredMessage;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What the consumers of one queue and selector share on a node: one prefetch buffer, so that an
 * idle thread can always take the next message. Consumers only ever wait here, in memory; {@link
 * Refill} does the talking to the store.
 */
final class Feed {

  final Consumers consumers;
  final QueueEntry queue;
  final Refill refill;
  final HandOvers handOvers;
  final AtomicInteger receivers = new AtomicInteger();
  private final AtomicInteger loneAcknowledgements = new AtomicInteger();
  private final Clock clock;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition available = lock.newCondition();
  private final Condition restarted = lock.newCondition();

  // Guarded by the lock, which the refill shares.
  final Buffer buffer = new Buffer();
  final Pace pace;
  private int started;

  /** How many receivers wait for a message. */
  int waiting;

  /** How many further messages the batches of those receivers lack. */
  int wantedForBatches;

  /** How many of them wait for a claim to end. */
  private int awaitingAnswer;

  /** Whether a receiver has been signalled, and has not run yet. */
  private boolean waking;

  private long unusedSince;

  /** Set while listeners serve this feed by turns with those of other shards. */
  @Nullable Seat seat;

  Feed(Consumers consumers, QueueEntry queue, Claimer claimer) {
    this.clock = consumers.clock();
    this.unusedSince = clock.nanos();
    this.pace = new Pace(unusedSince);
    this.consumers = consumers;
    this.queue = queue;
    this.refill = new Refill(this, lock, claimer);
    this.handOvers = new HandOvers(this, lock, claimer);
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
        receivers.decrementAndGet();
        queue.consumers().decrementAndGet();
        unusedSince = clock.nanos();
      }
      if (receiver.hasAsked) {
        available.signalAll();
      }
      restarted.signalAll();
      wakeOne();
      giveBack = started == 0 && refill.room.held() > 0;
    } finally {
      lock.unlock();
    }
    if (giveBack) {
      refill.giveBackAll();
    }
  }

  @Nullable Delivery take(Receiver receiver, long timeoutMillis)
      throws InterruptedException, JMSException {
    long start = clock.nanos();
    long timeout =
        timeoutMillis < 0
            ? Long.MAX_VALUE / 2
            : Math.min(TimeUnit.MILLISECONDS.toNanos(timeoutMillis), Long.MAX_VALUE / 2);
    long demandedClaim = 0;
    boolean first = false;
    lock.lock();
    try {
      for (long now = start; !receiver.closed && !consumers.closed; now = clock.nanos()) {
        long left = timeout - (now - start);
        if (!receiver.started) {
          if (left <= 0 || restarted.awaitNanos(left) <= 0) {
            return null;
          }
          continue;
        }
        first |= !receiver.hasAsked;
        receiver.hasAsked = true;
        Delivery delivery = next(receiver, now);
        if (delivery != null) {
          return delivery;
        }
        // A new queue's first message is announced, so it is only looked for when the time is up.
        if (demandedClaim == 0
            && (timeoutMillis == 0 || (first && (left <= 0 || !refill.isUntouched())))) {
          demandedClaim = refill.demandClaim();
        }
        boolean awaitsAnswer = !refill.hasAnswered(demandedClaim) && isDispatching();
        refill.throwIfFailing(demandedClaim, timeoutMillis < 0);
        left += awaitsAnswer ? Tuning.FIRST_ANSWER_NANOS : 0;
        if (left <= 0) {
          return null;
        }
        if (buffer.isKeptFrom(receiver, now)) {
          left = Math.min(left, Tuning.COMPANIONS_RECHECK_NANOS);
        } else if (timeoutMillis < 0 || awaitsAnswer) {
          left = Math.min(left, Tuning.RECEIVE_RECHECK_NANOS);
        }
        await(left, awaitsAnswer, 0, now);
      }
      return null;
    } finally {
      // A wake-up that this thread used up without taking must reach another.
      wakeOne();
      lock.unlock();
    }
  }

  /** {@code extra} is how many messages beyond one the receiver has room for in its batch. */
  private void await(long nanos, boolean awaitsAnswer, int extra, long now)
      throws InterruptedException {
    waiting++;
    wantedForBatches += extra;
    awaitingAnswer += awaitsAnswer ? 1 : 0;
    boolean starved = buffer.size() == 0 && !refill.isCaughtUp();
    if (starved) {
      pace.stall(now);
    }
    try {
      refill.scheduleIfWanted(now);
      available.await(nanos, TimeUnit.NANOSECONDS);
    } finally {
      waking = false;
      waiting--;
      wantedForBatches -= extra;
      awaitingAnswer -= awaitsAnswer ? 1 : 0;
      if (starved) {
        pace.resume(clock.nanos());
      }
    }
  }

  List<Delivery> takeFresh(Receiver receiver, int max) {
    List<Delivery> taken = new ArrayList<>();
    long deadline = clock.nanos() + Tuning.BATCH_CLAIM_NANOS;
    long claim = 0;
    lock.lock();
    try {
      receiver.batchSize = max + 1;
      while (taken.size() < max && receiver.started && isDispatching()) {
        long now = clock.nanos();
        Delivery head = buffer.peek();
        if (head == null) {
          claim = claim == 0 && refill.mayFindMore() ? refill.demandClaim() : claim;
          if (refill.hasAnswered(claim) || now - deadline >= 0) {
            break;
          }
          await(deadline - now, true, max - taken.size() - 1, now);
        } else if (head.history().deliveries() > 0
            || buffer.isKeptFrom(receiver, now)
            || buffer.companionsAhead(receiver) > max - taken.size()) {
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

  /** How many messages consumers are waiting for. */
  int wanted() {
    return seat == null ? waiting : waiting + seat.ordered;
  }

  <T extends @Nullable Object> T locked(LongFunction<T> work) {
    lock.lock();
    try {
      return work.apply(clock.nanos());
    } finally {
      wakeOne();
      lock.unlock();
    }
  }

  @Nullable Delivery next(Receiver receiver, long now) {
    while (buffer.size() > 0 && isDispatching() && !buffer.isKeptFrom(receiver, now)) {
      Delivery delivery = buffer.remove(receiver, now);
      if (delivery.isSettling()) {
        // An operator has released it, so another consumer may have it by now.
        continue;
      }
      StoredMessage message = delivery.claim.message();
      if (delivery.claim.owner() != consumers.lease().owner()
          || (queue.outageSince() != 0 && !delivery.claim.isProbe())
          || (message.expiresAt() != 0 && message.isExpired(consumers.store().now()))) {
        refill.reject(delivery);
        continue;
      }
      // A receiver's first message says nothing of whether it will come back for more.
      if (receiver.hasTaken) {
        pace.took(now);
      }
      receiver.hasTaken = true;
      if (queue.policy().onOutage() == OnOutage.WAIT) {
        delivery.handedOutAt = consumers.store().now();
      }
      Duration timeout = queue.policy().processingTimeout();
      if (timeout != null) {
        delivery.deadlineNanos = clock.nanos() + timeout.toNanos();
      }
      refill.scheduleIfWanted(now);
      return delivery;
    }
    return null;
  }

  /** One consumer is woken at a time, and wakes the next: quick listeners then need few threads. */
  private void wakeOne() {
    if (seat != null) {
      seat.update(clock.nanos());
    }
    if (!waking && waiting > 0 && buffer.size() > 0 && isDispatching()) {
      waking = true;
      available.signal();
    }
  }

  /** Reads the clock anew, since the lease may have run out during a wait for the lock. */
  boolean isDispatching() {
    return isWanted() && consumers.lease().isValid();
  }

  boolean isWanted() {
    return started > 0 && !queue.isPaused(QueueFlow.RECEIVE) && !consumers.closed;
  }

  /** Consumers that acknowledge one by one make it costly to store their messages together. */
  void acknowledging(boolean alone) {
    if (alone && settlesTogether()) {
      loneAcknowledgements.incrementAndGet();
    } else if (!alone && loneAcknowledgements.get() > 0) {
      loneAcknowledgements.set(0);
    }
  }

  boolean settlesTogether() {
    return loneAcknowledgements.get() < Tuning.LONE_RUN;
  }

  /** Adds claimed messages, under the lock. {@code answered} ends the waits for that claim. */
  void fill(List<Delivery> claimed, boolean answered) {
    buffer.addAll(claimed);
    if (answered && awaitingAnswer > 0) {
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

  /** Notices what changes without an event. Returns false once the feed is of no more use. */
  boolean tick(long now, boolean kept) {
    lock.lock();
    try {
      refill.tick(now);
      if (consumers.closed) {
        available.signalAll();
        restarted.signalAll();
      }
      wakeOne();
      long keep = queue.isDeleted() || !kept ? 0 : Tuning.FEED_KEPT_NANOS;
      return receivers.get() > 0
          || refill.room.held() > 0
          || refill.isBusy()
          || now - unusedSince < keep;
    } finally {
      lock.unlock();
    }
  }
}
