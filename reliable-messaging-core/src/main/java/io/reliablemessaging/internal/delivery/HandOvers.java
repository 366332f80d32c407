package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.sending.Arrivals.Offer;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets a commit store its messages already claimed, and put them straight into one feed's buffer.
 * From an offer to its end, the committing thread holds the read lock of {@link Refill#order}.
 */
final class HandOvers {

  private final Feed feed;
  private final Refill refill;
  private final Room room;
  private final Clock clock;
  private final ReentrantLock lock;
  private final Lock order;
  private final Claimer claimer;

  HandOvers(Feed feed, ReentrantLock lock, Claimer claimer) {
    this.feed = feed;
    this.refill = feed.refill;
    this.room = refill.room;
    this.clock = feed.consumers.clock();
    this.lock = lock;
    this.order = refill.order.readLock();
    this.claimer = claimer;
  }

  /** Keeps room for messages that are about to be stored, if nothing older seems to be waiting. */
  Offer offer(int count, long bytes) {
    if (!refill.isCaughtUp() || feed.queue.limitsClaims() || !shareOrder()) {
      return Offer.NONE;
    }
    Offer offer = Offer.NONE;
    lock.lock();
    try {
      long fitting = Math.max(1, room.freeBytes() * count / Math.max(1, bytes));
      int offered = (int) Math.min(Math.min(count, fitting), free(clock.nanos()));
      if (offered > 0) {
        offer = new Offer(offered, claimer, claims -> finish(offered, claims));
        room.reserved += offered;
      }
      return offer;
    } finally {
      lock.unlock();
      if (offer.room() == 0) {
        order.unlock();
      }
    }
  }

  /** A reply may come before its consumer has begun to wait. */
  private int free(long now) {
    boolean first = refill.isUntouched() && room.held() + room.reserved == 0 && room.mayHold(now);
    return Math.max(first ? 1 : 0, room.free(now));
  }

  /** Waits for a running claim, which is short on an empty queue. Giving up only costs a claim. */
  private boolean shareOrder() {
    try {
      return order.tryLock(Tuning.HAND_OVER_WAIT_NANOS, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Ends an offer. If this fails, recovery returns the messages. */
  private void finish(int offered, List<Claim> claims) {
    List<Delivery> deliveries = List.of();
    try {
      deliveries = feed.consumers.holdings().add(feed, claims);
    } finally {
      lock.lock();
      try {
        long now = clock.nanos();
        room.reserved -= offered;
        feed.fill(deliveries, false);
        refill.handedOver(deliveries.size() >= offered, now);
      } finally {
        lock.unlock();
        order.unlock();
      }
    }
  }
}
