package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import jakarta.jms.JMSException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets the threads of one listener serve a queue in all shards by turns. A take costs the same
 * however many shards are idle.
 *
 * <p>No shard gets all the threads, since it may hang with them. Beyond its fair share it gets one
 * more only for each call that has ended, and only while no other shard has a message for it.
 */
public final class Rota {

  private final Clock clock;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition news = lock.newCondition();
  private final Condition restarted = lock.newCondition();

  // Guarded by the lock. The sets are in the order of their turns.
  private final Map<Feed, Seat> seats = new HashMap<>();
  private final Set<Seat> stocked = new LinkedHashSet<>();
  private final Set<Seat> hinted = new LinkedHashSet<>();
  private int members;
  private int waiting;
  private int inUse = 1;
  private long inUseCountedNanos;

  public Rota(Clock clock) {
    this.clock = clock;
    this.inUseCountedNanos = clock.nanos();
  }

  void changed(Seat seat, Seat.State next) {
    lock.lock();
    try {
      seat.state = next;
      stocked.remove(seat);
      hinted.remove(seat);
      if (seat.receivers > 0 && next == Seat.State.STOCKED) {
        stocked.add(seat);
      } else if (seat.receivers > 0 && next == Seat.State.HINTED) {
        hinted.add(seat);
      }
      if (next != Seat.State.ORDERED) {
        news.signal();
      }
    } finally {
      lock.unlock();
    }
  }

  /** How many shards have a right to a share of the threads. */
  private int shardsInUse(long now) {
    if (now - inUseCountedNanos > Tuning.PACE_WINDOW_NANOS) {
      inUseCountedNanos = now;
      inUse = 0;
      for (Seat seat : seats.values()) {
        boolean used =
            seat.running > 0
                || seat.state == Seat.State.STOCKED
                || now - seat.usedNanos < Tuning.SHARE_KEPT_NANOS;
        inUse += used ? 1 : 0;
      }
    }
    return Math.max(1, inUse);
  }

  /** One thread's place in the rota, with a receiver in each shard that it has joined. */
  public final class Member implements Supply {

    private final IntSupplier mostThreads;
    private final Predicate<Receiver> eligible;
    private final Map<Seat, Receiver> receivers = new ConcurrentHashMap<>();
    private @Nullable Receiver last;

    // Guarded by the lock.
    private @Nullable Seat runningIn;
    private boolean started;
    private boolean closed;

    /**
     * @param mostThreads how many threads its container may grow to
     * @param eligible which receivers it may take from now; it must not block
     */
    public Member(IntSupplier mostThreads, Predicate<Receiver> eligible) {
      this.mostThreads = mostThreads;
      this.eligible = eligible;
    }

    /** The caller starts, stops and closes the receiver. */
    public void add(Receiver receiver) {
      Feed feed = receiver.feed;
      feed.locked(
          now -> {
            lock.lock();
            try {
              Seat seat = seats.computeIfAbsent(feed, key -> new Seat(Rota.this, feed, now));
              seat.receivers++;
              feed.seat = seat;
              receivers.put(seat, receiver);
              news.signalAll();
              return null;
            } finally {
              lock.unlock();
            }
          });
    }

    public void remove(Receiver receiver) {
      Feed feed = receiver.feed;
      feed.locked(
          now -> {
            lock.lock();
            try {
              Seat seat = seats.get(feed);
              if (seat != null && receivers.remove(seat, receiver) && --seat.receivers == 0) {
                seats.remove(feed);
                changed(seat, Seat.State.EMPTY);
                feed.seat = feed.seat == seat ? null : feed.seat;
              }
              return null;
            } finally {
              lock.unlock();
            }
          });
    }

    /** The receiver of the last message taken. */
    public Receiver last() {
      return Objects.requireNonNull(last);
    }

    @Override
    public @Nullable Delivery take(long timeoutMillis) throws JMSException {
      long timeout =
          timeoutMillis < 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
      int threads = mostThreads.getAsInt();
      lock.lock();
      try {
        finish();
        return take(Math.min(timeout, Long.MAX_VALUE / 2), Math.max(threads, members));
      } catch (InterruptedException e) {
        throw Receiver.interrupted(e);
      } finally {
        // A signal that this thread used up must reach another.
        if (!stocked.isEmpty() || !hinted.isEmpty()) {
          news.signal();
        }
        lock.unlock();
      }
    }

    /** Asks one shard at a time, or slow listeners would have every shard claim for nothing. */
    private @Nullable Delivery take(long timeout, int threads) throws InterruptedException {
      long start = clock.nanos();
      Seat asked = null;
      long askedAt = start;
      for (long now = start; !closed; now = clock.nanos()) {
        long left = timeout - (now - start);
        if (!started) {
          if (left <= 0) {
            return null;
          }
          news.signal();
          restarted.awaitNanos(left);
          continue;
        }
        Seat seat = next(stocked, threads, now);
        if (asked == null
            || (seat == null
                && (asked.state != Seat.State.ORDERED
                    || now - askedAt >= Tuning.ORDER_WAIT_NANOS))) {
          asked = ask(threads, now);
          askedAt = now;
          seat = asked == null ? seat : next(stocked, threads, now);
        }
        Delivery delivery = seat == null ? null : takeFrom(seat, now);
        if (delivery != null || left <= 0) {
          return delivery;
        }
        if (closed
            || (seat != null
                ? seat.state != Seat.State.STOCKED
                : asked != null && asked.state != Seat.State.ORDERED)) {
          // Something changed while the lock was not held.
          continue;
        }
        // Nothing signals that a share has grown, or that a batch has let go of its companions.
        long patience =
            seat != null
                ? Tuning.COMPANIONS_RECHECK_NANOS
                : asked != null || !stocked.isEmpty() || !hinted.isEmpty()
                    ? Tuning.ORDER_WAIT_NANOS
                    : left;
        waiting++;
        try {
          news.awaitNanos(Math.min(left, patience));
        } finally {
          waiting--;
        }
      }
      return null;
    }

    private @Nullable Seat ask(int threads, long now) {
      Seat seat = next(hinted, threads, now);
      if (seat != null) {
        int count =
            hinted.size() > 1 ? 1 : Math.min(waiting + 1, limit(seat, threads, now) - seat.running);
        lock.unlock();
        try {
          seat.order(count);
        } finally {
          lock.lock();
        }
      }
      return seat;
    }

    private @Nullable Delivery takeFrom(Seat seat, long now) {
      Receiver receiver = receivers.get(seat);
      if (receiver == null) {
        return null;
      }
      stocked.remove(seat);
      stocked.add(seat);
      seat.running++;
      Delivery delivery = null;
      lock.unlock();
      try {
        delivery = seat.take(receiver);
      } finally {
        lock.lock();
        if (delivery == null || closed) {
          seat.running--;
        } else {
          runningIn = seat;
        }
      }
      seat.usedNanos = now;
      last = receiver;
      return delivery;
    }

    /** The first in turn that is within its share, or else the first that has earned more. */
    private @Nullable Seat next(Set<Seat> turns, int threads, long now) {
      Seat beyondShare = null;
      for (Seat seat : turns) {
        Receiver receiver = receivers.get(seat);
        if (receiver != null
            && seat.running < limit(seat, threads, now)
            && eligible.test(receiver)) {
          if (seat.running < share(threads, now)) {
            return seat;
          }
          beyondShare = beyondShare == null ? seat : beyondShare;
        }
      }
      return beyondShare;
    }

    private int share(int threads, long now) {
      return Math.max(1, threads / shardsInUse(now));
    }

    private int limit(Seat seat, int threads, long now) {
      return seats.size() == 1
          ? Integer.MAX_VALUE
          : Math.max(1, Math.min(threads - 1, Math.max(share(threads, now), seat.earned)));
    }

    /** The thread is done with its last message. */
    private void finish() {
      if (runningIn != null) {
        runningIn.earned = runningIn.running + 1;
        runningIn.running--;
        runningIn = null;
      }
    }

    @Override
    public List<Delivery> takeFresh(int max) {
      return last().takeFresh(max);
    }

    @Override
    public void start() {
      change(true, false);
    }

    @Override
    public void stop() {
      change(false, false);
    }

    @Override
    public void close() {
      change(false, true);
    }

    private void change(boolean start, boolean close) {
      lock.lock();
      try {
        if (!closed) {
          members += (start ? 1 : 0) - (started ? 1 : 0);
          started = start;
          closed = close;
          if (!start) {
            finish();
          }
          news.signalAll();
          restarted.signalAll();
        }
      } finally {
        lock.unlock();
      }
    }
  }
}
