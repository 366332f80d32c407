package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * One shard's feed in a {@link Rota}. The rota's threads wait on no feed, so they leave orders here
 * in place of that. The feed's lock is taken before the rota's.
 */
final class Seat {

  enum State {
    /** Has nothing to hand out, or cannot. */
    EMPTY,
    /** The store may have messages, and nobody has asked for one. */
    HINTED,
    ORDERED,
    STOCKED
  }

  final Rota rota;
  final Feed feed;

  /** How many messages the feed claims as if for waiting consumers. Guarded by the feed's lock. */
  int ordered;

  /** Changed under both locks. */
  State state = State.EMPTY;

  // Guarded by the rota's lock.
  int receivers;

  /** How many threads are at work on its messages. */
  int running;

  /** One more than were running when one last finished. A shard that hangs earns no more. */
  int earned;

  long usedNanos;

  Seat(Rota rota, Feed feed, long now) {
    this.rota = rota;
    this.feed = feed;
    this.usedNanos = now - Tuning.SHARE_KEPT_NANOS;
  }

  /** Tells the rota what the feed has. The caller holds the feed's lock. */
  void update(long now) {
    boolean open = feed.isDispatching();
    Delivery head = feed.buffer.peek();
    if (ordered > 0
        && (!open
            || (head == null
                ? !feed.refill.hasHint() && !feed.refill.isBusy()
                : now - head.bufferedNanos > Tuning.ORDER_KEPT_NANOS))) {
      ordered = 0;
      feed.pace.resume(now);
    }
    State next;
    if (!open) {
      next = State.EMPTY;
    } else if (head != null) {
      // A listener's transaction would hang or fail where the claims do.
      next = feed.refill.failures.isFailing() ? State.EMPTY : State.STOCKED;
    } else if (ordered > 0) {
      next = State.ORDERED;
    } else {
      next = feed.refill.hasHint() ? State.HINTED : State.EMPTY;
    }
    if (next != state) {
      rota.changed(this, next);
    }
  }

  void order(int count) {
    feed.locked(
        now -> {
          if (state == State.HINTED) {
            ordered = count;
            if (!feed.refill.isCaughtUp()) {
              feed.pace.stall(now);
            }
            feed.refill.scheduleIfWanted(now);
          }
          return null;
        });
  }

  /** Never waits. */
  @Nullable Delivery take(Receiver receiver) {
    return feed.locked(
        now -> {
          // Counted first, or the feed would claim another for this order.
          int before = ordered;
          ordered = Math.max(0, before - 1);
          Delivery delivery = receiver.started ? feed.next(receiver, now) : null;
          if (delivery == null) {
            ordered = before;
          } else {
            feed.pace.resume(now);
          }
          return delivery;
        });
  }
}
