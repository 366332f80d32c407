package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.Times;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps one feed's buffer at the right level, by claiming and by giving back. Its fields are
 * guarded by the feed's lock, which is never held during I/O.
 */
final class Refill {

  private static final Log log = LogFactory.getLog(Refill.class);

  private final Feed feed;
  private final Consumers consumers;
  private final Clock clock;
  private final ReentrantLock lock;
  private final Claimer claimer;
  private final Alarm alarm;
  final ClaimFailures failures;
  final Room room;

  /**
   * Claims and give-backs take its write lock, and {@link HandOvers} its read lock. Otherwise a
   * message could reach the buffer ahead of an older one that is on its way.
   */
  final ReentrantReadWriteLock order = new ReentrantReadWriteLock(true);

  private final Set<Long> finishedGroups = new LinkedHashSet<>();
  private long finishedSince;
  private final List<Delivery> rejected = new ArrayList<>();
  private final Followers followers = new Followers(rejected::add);

  // What the hints since the last claim have said.
  private volatile boolean maybeReady = true;
  private long dueAt;

  private boolean scheduled;
  private long notBefore;

  /** Claims are numbered, so that a receive can tell when one that began after it has ended. */
  private long claimsBegun;

  private long lastAnswer;

  /** Whether the last claim left nothing ready. */
  private volatile boolean caughtUp;

  Refill(Feed feed, ReentrantLock lock, Claimer claimer) {
    this.feed = feed;
    this.consumers = feed.consumers;
    this.clock = consumers.clock();
    this.lock = lock;
    this.claimer = claimer;
    this.alarm = new Alarm(log, "Claiming from queue " + feed.queue);
    this.failures = new ClaimFailures(clock);
    this.room = new Room(feed, followers);
    this.notBefore = clock.nanos();
  }

  /** Says that messages are ready (0), or will be due at a time. */
  void wake(long due) {
    if (due == 0 && maybeReady) {
      // No claim has begun since the last such hint, so senders need not contend for the lock.
      return;
    }
    locked(
        () -> {
          maybeReady |= due == 0;
          dueAt = due == 0 ? dueAt : Math.min(dueAt, due);
        });
  }

  /** Says that the first message of each of these groups has left. */
  void unblocked(Collection<Long> groups) {
    locked(
        () -> {
          addFinished(groups);
          maybeReady = true;
        });
  }

  /** Says that the node has let go of a message that others may be waiting for. */
  void finished(Delivery delivery, boolean acknowledged) {
    locked(
        () -> {
          Delivery next = followers.finish(delivery, acknowledged, clock.nanos());
          if (next != null) {
            feed.fill(List.of(next), false);
            return;
          }
          if (delivery.group() != 0) {
            addFinished(List.of(delivery.group()));
          }
          maybeReady = true;
        });
  }

  private void addFinished(Collection<Long> groups) {
    finishedSince = finishedGroups.isEmpty() ? clock.nanos() : finishedSince;
    finishedGroups.addAll(groups);
  }

  void tick(long now) {
    followers.reject(!room.mayHold(now), now);
    scheduleIfWanted(now);
  }

  private void locked(Runnable change) {
    lock.lock();
    try {
      change.run();
      if (!scheduled) {
        scheduleIfWanted(clock.nanos());
      }
    } finally {
      lock.unlock();
    }
  }

  /** For a queue that this node has just made, and that nobody can have sent to. */
  void startEmpty() {
    maybeReady = false;
    dueAt = Times.NEVER;
    caughtUp = true;
  }

  /** Whether no claim has been needed since {@link #startEmpty}. */
  boolean isUntouched() {
    return claimsBegun == 0 && !maybeReady;
  }

  /** Asks for a claim that begins after this call, and returns its number. */
  long demandClaim() {
    maybeReady = true;
    return claimsBegun + 1;
  }

  boolean isCaughtUp() {
    return caughtUp;
  }

  /** Whether the store may have ready messages that no claim has fetched. */
  boolean mayFindMore() {
    return maybeReady || !caughtUp;
  }

  /** Whether that claim, or a later one, found all there was or failed. */
  boolean hasAnswered(long claim) {
    return lastAnswer >= claim;
  }

  /**
   * Throws if the claim that a take demanded failed or, for an endless take, if claims keep
   * failing.
   */
  void throwIfFailing(long demandedClaim, boolean endless) throws JMSException {
    RuntimeException cause = failures.latest();
    if (cause != null
        && ((demandedClaim != 0 && hasAnswered(demandedClaim))
            || (endless && failures.haveLasted(consumers.timeoutNanos)))) {
      throw Sender.failure(cause);
    }
  }

  /**
   * Gives back, soon, a message that has expired, or was claimed under an earlier lease or before
   * an outage.
   */
  void reject(Delivery delivery) {
    locked(() -> rejected.add(delivery));
  }

  boolean isBusy() {
    return scheduled;
  }

  /** Whether a claim is likely to find something. */
  boolean hasHint() {
    return maybeReady || isDue();
  }

  void scheduleIfWanted(long now) {
    if (feed.seat != null) {
      feed.seat.update(now);
    }
    if (!scheduled
        && ((hasHint() && room.isLow(now))
            || groupsNeedClaim(now)
            || !rejected.isEmpty()
            || feed.buffer.size() > room.worthKeeping(now))) {
      scheduled = true;
      consumers.claiming.after(notBefore - now, this::run);
    }
  }

  /** Most groups have nothing parked, so they wait for a claim that the buffer needs anyway. */
  private boolean groupsNeedClaim(long now) {
    return !finishedGroups.isEmpty()
        && (feed.buffer.size() == 0 || now - finishedSince > Tuning.GROUP_RIDE_NANOS);
  }

  private boolean isDue() {
    return dueAt != Times.NEVER && dueAt <= consumers.store().now();
  }

  private void run() {
    try {
      inOrder(
          () -> {
            giveBack(false);
            claim();
          });
      if (claimer.tend()) {
        wake(0);
      }
    } catch (RuntimeException | Error e) {
      report(e);
    } finally {
      locked(() -> scheduled = false);
    }
  }

  private void inOrder(Runnable work) {
    order.writeLock().lock();
    try {
      work.run();
    } finally {
      order.writeLock().unlock();
    }
  }

  /** Returns all prefetched messages, waiting a little for a store that is slow to take them. */
  void giveBackAll() {
    var done = CompletableFuture.runAsync(this::giveBackAllNow, consumers.claiming);
    try {
      done.get(consumers.closed ? 0 : Tuning.TIMEOUT_GRACE.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException | TimeoutException e) {
      log.debug("The store is slow to take prefetched messages back");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void giveBackAllNow() {
    inOrder(() -> giveBack(true));
  }

  /** For a node that stops. What this leaves waits for the search for stalled groups. */
  void letGroupsGo() {
    for (int i = 0; i < Tuning.LAST_CLAIMS && !failures.isFailing() && hasFinishedGroups(); i++) {
      LockSupport.parkNanos(i == 0 ? 0 : Tuning.CLAIM_RETRY_NANOS);
      inOrder(this::claim);
    }
  }

  private boolean hasFinishedGroups() {
    lock.lock();
    try {
      return !finishedGroups.isEmpty();
    } finally {
      lock.unlock();
    }
  }

  private void giveBack(boolean all) {
    List<Delivery> surplus;
    lock.lock();
    try {
      surplus = feed.buffer.trim(all ? 0 : room.worthKeeping(clock.nanos()));
      followers.reject(all, clock.nanos());
      surplus.addAll(rejected);
      rejected.clear();
    } finally {
      lock.unlock();
    }
    Settler.giveBack(feed, surplus);
  }

  private void claim() {
    Claimer.Request request;
    long number;
    long start = clock.nanos();
    lock.lock();
    try {
      int limit = hasHint() ? Math.max(0, Math.min(room.free(start), Tuning.CLAIM_MAX)) : 0;
      if (limit == 0 && finishedGroups.isEmpty()) {
        return;
      }
      request =
          new Claimer.Request(
              consumers.lease().owner(),
              limit,
              room.freeBytes(),
              limit > 0 && isDue() ? dueAt : Times.NEVER,
              finishedGroups.stream().limit(Tuning.CLAIM_MAX).collect(Collectors.toSet()),
              // Followers must leave bytes for messages that can go at once.
              followers.bytes() < Tuning.PREFETCH_MAX_BYTES / 4 ? room.spare(start) : 0,
              followers.beginClaim(start),
              feed.settlesTogether(),
              consumers.holdings().suspectPermit);
      request.finishedGroups().forEach(finishedGroups::remove);
      // A hint that arrives from here on causes another claim.
      maybeReady &= limit == 0;
      dueAt = request.due() ? Times.NEVER : dueAt;
      number = limit == 0 ? 0 : ++claimsBegun;
    } finally {
      lock.unlock();
    }
    try {
      Claimer.Result result = claimer.claim(request);
      List<Delivery> deliveries = consumers.holdings().add(feed, result.claims());
      if (result.madeReady()) {
        consumers.stored(feed.queue, 0);
      }
      alarm.clear();
      locked(() -> succeeded(request, result, deliveries, number, start));
    } catch (RuntimeException | Error e) {
      report(e);
      locked(() -> failed(request, e, number));
    }
  }

  private void report(Throwable cause) {
    if (!consumers.closed) {
      alarm.raise(cause);
    }
  }

  private void succeeded(
      Claimer.Request request,
      Claimer.Result result,
      List<Delivery> deliveries,
      long number,
      long start) {
    long now = clock.nanos();
    failures.clear();
    dueAt = Math.min(dueAt, result.nextDueAt());
    addFinished(result.finishedGroups());
    maybeReady |= result.more() || result.pauseNanos() > 0;
    notBefore = now + result.pauseNanos();
    caughtUp = number == 0 ? caughtUp : !result.more();
    boolean hadWork = !deliveries.isEmpty() || !request.finishedGroups().isEmpty();
    if (hadWork && !result.more() && gainsBySpacing(deliveries, result.madeReady(), now)) {
      notBefore = Math.max(notBefore, start + Tuning.CLAIM_SPACING_NANOS);
    }
    lastAnswer = result.more() ? lastAnswer : Math.max(lastAnswer, number);
    feed.fill(followers.add(deliveries, now), !result.more());
  }

  /** Spacing batches independent messages. It would only slow those that go one after another. */
  private boolean gainsBySpacing(List<Delivery> deliveries, boolean madeReady, long now) {
    return consumers.store().isDurable()
        && feed.pace.recent(now) >= Tuning.STEADY_TAKES
        && !feed.queue.limitsClaims()
        && deliveries.stream().noneMatch(one -> one.history().isSuspect())
        && !madeReady;
  }

  private void failed(Claimer.Request request, Throwable cause, long number) {
    long now = clock.nanos();
    failures.add(cause, now);
    finishedGroups.addAll(request.finishedGroups());
    dueAt = Math.min(dueAt, request.dueFrom());
    maybeReady = true;
    caughtUp = false;
    notBefore = now + Tuning.STORE_RETRY_NANOS;
    lastAnswer = Math.max(lastAnswer, number);
    feed.fill(List.of(), true);
  }

  /** Follows a hand-over, under the feed's lock. {@code all} says that its offer was used up. */
  void handedOver(boolean all, long now) {
    // What was not handed over waits in the store, so the next claim is not spaced out.
    notBefore = all || failures.isFailing() ? notBefore : now;
    maybeReady |= claimer.wantsClaim();
    scheduleIfWanted(now);
  }
}
