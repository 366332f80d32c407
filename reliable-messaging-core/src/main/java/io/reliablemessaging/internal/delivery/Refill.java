package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.sending.Arrivals;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Bounds;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.StoreHealth;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one feed's buffer at the right level: claims, gives back, and takes messages that are born
 * claimed. Its fields are guarded by the feed's lock, which is never held during I/O.
 *
 * <p>Claims and give-backs hold {@code order} alone, and commits that may insert claimed rows share
 * it. Otherwise a message could reach the buffer ahead of an older one that is on its way.
 */
final class Refill {

  private static final Log log = LogFactory.getLog(Refill.class);
  private static final int MAX_CLAIM = 2000;
  private static final long RETRY_NANOS = 250_000_000;

  /** Under steady traffic, claims that find little are spaced out so that each finds more. */
  private static final long SPACING_NANOS = 4_000_000;

  private static final int STEADY_TAKES = 60;

  private final Feed feed;
  private final ReentrantLock lock;
  private final Claimer claimer;
  private final @Nullable HeapClaimer heapClaimer;
  private final ReentrantReadWriteLock order = new ReentrantReadWriteLock(true);
  private final Alarm alarm;

  private Set<Long> finishedGroups = new HashSet<>();
  private final List<Delivery> rejected = new ArrayList<>();
  private boolean maybeReady = true;
  private long dueAt;
  private boolean scheduled;
  private long notBefore = System.nanoTime();
  private long claimsBegun;
  private long lastAnswer;
  private @Nullable RuntimeException failure;
  private long failingSince;
  private volatile boolean caughtUp;

  Refill(Feed feed, ReentrantLock lock, @Nullable Selector selector) {
    this.feed = feed;
    this.lock = lock;
    this.claimer = new Claimer(feed, selector);
    this.heapClaimer =
        feed.queue().policy().persistent()
            ? null
            : new HeapClaimer(
                feed, feed.node().heaps().of(feed.queue()), claimer, selector != null);
    this.alarm = new Alarm(log, "Claiming from queue " + feed.queue());
  }

  void wake(long due) {
    locked(
        () -> {
          if (due == 0) {
            maybeReady = true;
          } else {
            dueAt = Math.min(dueAt, due);
          }
        });
  }

  void unblocked(Collection<Long> groups) {
    locked(
        () -> {
          finishedGroups.addAll(groups);
          maybeReady = true;
        });
  }

  private void locked(Runnable change) {
    lock.lock();
    try {
      change.run();
      scheduleIfWanted(System.nanoTime());
    } finally {
      lock.unlock();
    }
  }

  /** Asks for a claim that begins after this call, and returns its number. */
  long demandClaim() {
    maybeReady = true;
    return claimsBegun + 1;
  }

  /** Whether the store may have ready messages that no claim has fetched. */
  boolean mayFindMore() {
    return maybeReady || !caughtUp;
  }

  /** Whether that claim, or a later one, found all there was or failed. */
  boolean hasAnswered(long claim) {
    return lastAnswer >= claim;
  }

  /** "Nothing there" would be a lie, and a take with no time-out must not outwait a dead store. */
  void throwIfFailing(long owedClaim, boolean endless) throws JMSException {
    if (failure != null
        && ((owedClaim != 0 && hasAnswered(owedClaim))
            || (endless && System.nanoTime() - failingSince > feed.node().patienceNanos()))) {
      throw Sender.failure(failure);
    }
  }

  /** Takes a buffered message that must not be handed out. */
  void reject(Delivery delivery) {
    rejected.add(delivery);
    scheduleIfWanted(System.nanoTime());
  }

  boolean isBusy() {
    return scheduled;
  }

  void scheduleIfWanted(long now) {
    if (!scheduled
        && (wantsClaim(now)
            || !finishedGroups.isEmpty()
            || !rejected.isEmpty()
            || feed.buffer().size() > feed.worthKeeping(now))) {
      scheduled = true;
      feed.node().later(notBefore - now, this::run);
    }
  }

  private boolean wantsClaim(long now) {
    return (maybeReady || isDue()) && feed.isLow(now);
  }

  private boolean isDue() {
    return dueAt != Heads.NONE && dueAt <= feed.node().database().now();
  }

  private void run() {
    try {
      order.writeLock().lock();
      try {
        giveBack(false);
        claim();
      } finally {
        order.writeLock().unlock();
      }
      claimer.tendCursor();
    } catch (RuntimeException | Error e) {
      report(e);
    } finally {
      locked(() -> scheduled = false);
    }
  }

  /** Returns all prefetched messages, waiting a little for a store that is slow to take them. */
  void giveBackAll() {
    var done = new CountDownLatch(1);
    feed.node()
        .later(
            0,
            () -> {
              giveBackAllNow();
              done.countDown();
            });
    try {
      if (!feed.node().isClosed() && !done.await(2, TimeUnit.SECONDS)) {
        log.debug("The store is slow to take prefetched messages back");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void giveBackAllNow() {
    order.writeLock().lock();
    try {
      giveBack(true);
    } finally {
      order.writeLock().unlock();
    }
  }

  private void giveBack(boolean all) {
    List<Delivery> surplus;
    lock.lock();
    try {
      surplus = feed.buffer().trim(all ? 0 : feed.worthKeeping(System.nanoTime()));
      surplus.addAll(rejected);
      rejected.clear();
    } finally {
      lock.unlock();
    }
    surplus.removeIf(delivery -> !delivery.beginSettling());
    feed.node().returns().giveBack(surplus);
  }

  private void claim() {
    Claimer.Request request;
    long number;
    long start = System.nanoTime();
    lock.lock();
    try {
      int limit = maybeReady || isDue() ? Math.max(0, Math.min(feed.room(start), MAX_CLAIM)) : 0;
      if (limit == 0 && finishedGroups.isEmpty()) {
        return;
      }
      request = new Claimer.Request(limit, feed.freeBytes(), limit > 0 && isDue(), finishedGroups);
      finishedGroups = new HashSet<>();
      // Hints that arrive from here on outlive this claim.
      maybeReady &= limit == 0;
      dueAt = request.due() ? Heads.NONE : dueAt;
      number = limit == 0 ? 0 : ++claimsBegun;
    } finally {
      lock.unlock();
    }
    try {
      Claimer.Result result =
          heapClaimer == null ? claimer.claim(request) : heapClaimer.claim(request);
      alarm.clear();
      StoreHealth.of(feed.node().database()).claimed(feed.queue().id());
      locked(() -> succeeded(request, result, number, start));
    } catch (RuntimeException | Error e) {
      report(e);
      StoreHealth.of(feed.node().database()).claimFailed(feed.queue().id(), feed.queue().name(), e);
      locked(() -> failed(request, e, number));
    }
  }

  private void report(Throwable failure) {
    if (!feed.node().isClosed()) {
      alarm.raise(failure);
    }
  }

  private void succeeded(Claimer.Request request, Claimer.Result result, long number, long start) {
    long now = System.nanoTime();
    failure = null;
    dueAt = Math.min(dueAt, result.nextDueAt());
    finishedGroups.addAll(result.finishedGroups());
    maybeReady |= result.more() || result.pauseNanos() > 0;
    notBefore = now + result.pauseNanos();
    if (request.limit() > 0) {
      caughtUp = !result.more();
      // A claim in memory costs too little to be worth a wait.
      if (caughtUp
          && heapClaimer == null
          && feed.recentTakes(now) >= STEADY_TAKES
          && claimer.gainsBySpacing(result)) {
        notBefore = Math.max(notBefore, start + SPACING_NANOS);
      }
    }
    lastAnswer = result.more() ? lastAnswer : Math.max(lastAnswer, number);
    feed.fill(result.deliveries(), !result.more());
  }

  private void failed(Claimer.Request request, Throwable cause, long number) {
    long now = System.nanoTime();
    failingSince = failure == null ? now : failingSince;
    failure = cause instanceof RuntimeException e ? e : new IllegalStateException(cause);
    finishedGroups.addAll(request.finishedGroups());
    dueAt = request.due() ? 0 : dueAt;
    maybeReady = true;
    caughtUp = false;
    notBefore = now + RETRY_NANOS;
    lastAnswer = Math.max(lastAnswer, number);
    feed.fill(List.of(), true);
  }

  /** Keeps room for rows that are about to be inserted, if nothing older seems to be waiting. */
  Arrivals.@Nullable Offer offer(int count, long bytes) {
    if (!caughtUp || feed.queue().limitsClaims() || !shareOrder()) {
      return null;
    }
    Room offer = null;
    lock.lock();
    try {
      long fitting = Math.max(1, feed.freeBytes() * count / Math.max(1, bytes));
      int room = (int) Math.min(Math.min(count, fitting), feed.room(System.nanoTime()));
      if (room > 0) {
        offer = new Room(room, claimer.bounds());
        feed.reserve(room);
      }
      return offer;
    } finally {
      lock.unlock();
      if (offer == null) {
        order.readLock().unlock();
      }
    }
  }

  /** Waits out a claim, since one that has caught up is short. Giving up only costs a claim. */
  private boolean shareOrder() {
    try {
      return order.readLock().tryLock(5, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private final class Room implements Arrivals.Offer {

    private final int room;
    private final Bounds bounds;

    Room(int room, Bounds bounds) {
      this.room = room;
      this.bounds = bounds;
    }

    @Override
    public int room() {
      return room;
    }

    @Override
    public Bounds bounds() {
      return bounds;
    }

    @Override
    public void finish(List<Row> claimed, long owner) {
      try {
        long now = System.nanoTime();
        List<Delivery> deliveries = hold(claimed, owner, now);
        locked(
            () -> {
              feed.reserve(-room);
              feed.fill(deliveries, false);
              // Messages that were not let through show that a claim is due, and soon.
              notBefore = deliveries.size() < room && failure == null ? now : notBefore;
              // A claim also moves the bounds, which the check for older rows reads from.
              maybeReady |= bounds.hasLateTransactions() && claimer.isCursorDue(now);
            });
      } finally {
        order.readLock().unlock();
      }
    }

    /** Rows that stay claimed without being held are returned by recovery. */
    private List<Delivery> hold(List<Row> claimed, long owner, long now) {
      try {
        List<Delivery> deliveries = new ArrayList<>(claimed.size());
        for (Row row : claimed) {
          deliveries.addAll(
              ClaimedBundle.open(feed, row, row, Objects.requireNonNull(row.data()), owner, now));
        }
        deliveries.forEach(feed.node().holdings()::add);
        return deliveries;
      } catch (RuntimeException | Error e) {
        locked(() -> feed.reserve(-room));
        throw e;
      }
    }
  }
}
