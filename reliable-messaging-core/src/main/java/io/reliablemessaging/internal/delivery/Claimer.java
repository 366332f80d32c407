package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.Bounds;
import io.reliablemessaging.internal.store.Bundles;
import io.reliablemessaging.internal.store.Cursor;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Gates;
import io.reliablemessaging.internal.store.Groups;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.Places;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.State;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Claims messages for one feed, in one transaction. One thread at a time uses it. */
final class Claimer {

  private static final long CURSOR_NANOS = 100_000_000;
  private static final long GATE_RETRY_NANOS = 2_000_000;
  private static final int CHUNK = 2000;

  /** How long claims wait for a bundle that is locked, perhaps by a node that has frozen. */
  private static final long TURN_NANOS = 1_000_000_000;

  /** A longer time between two claims was not spent waiting. */
  private static final long TURN_STEP_NANOS = 100_000_000;

  /** A rate limit lets this much of its allowance build up, so that claims can be batched. */
  private static final long BURST_MICROS = 100_000;

  /**
   * @param due whether delayed messages or retries may have become due
   * @param finishedGroups groups whose next message may now go
   */
  record Request(int limit, long bytes, boolean due, Set<Long> finishedGroups) {}

  /**
   * @param more whether another claim may find more at once
   * @param pauseNanos how long to wait before claiming again in any case
   * @param finishedGroups groups that the next claim must look at
   */
  record Result(
      List<Delivery> deliveries,
      boolean more,
      long pauseNanos,
      long nextDueAt,
      Set<Long> finishedGroups) {}

  private final Feed feed;
  private final QueueEntry queue;
  private final Database database;
  private final Cursor cursor;
  private final @Nullable SelectiveSearch search;
  private boolean gateExists;
  private boolean keyed;
  private boolean suspectsAhead;
  private int lookAhead;
  private int messagesPerRow = 1;
  private @Nullable Long lastOutOfTurn;
  private long waitedNanos;

  /** Not at once: a reply queue's feed is gone before a bound could repay its statements. */
  private volatile long cursorDue = System.nanoTime() + CURSOR_NANOS;

  private long safetyNetDue;

  Claimer(Feed feed, @Nullable Selector selector) {
    this.feed = feed;
    this.queue = feed.queue();
    this.database = feed.node().database();
    this.safetyNetDue = cursorDue + feed.node().safetyNetNanos();
    this.cursor = new Cursor(database, queue.id());
    this.search =
        selector == null ? null : new SelectiveSearch(feed.node(), queue, selector, cursor);
  }

  Bounds bounds() {
    return cursor.bounds();
  }

  boolean isCursorDue(long now) {
    return now - cursorDue > 0;
  }

  /** Spacing batches independent messages; it would only slow those that go one after another. */
  boolean gainsBySpacing(Result result) {
    return !result.deliveries.isEmpty()
        && result.deliveries.stream().noneMatch(Delivery::holdsUpOthers);
  }

  Result claim(Request request) {
    if (search == null || request.limit == 0) {
      return claim(request, null);
    }
    if (request.due || !request.finishedGroups.isEmpty()) {
      // The search reads outside the transaction, so what is to become ready must commit first.
      Result promoted = claim(new Request(0, 0, request.due, request.finishedGroups), null);
      return new Result(
          List.of(), true, promoted.pauseNanos, promoted.nextDueAt, promoted.finishedGroups);
    }
    SelectiveSearch.Found found = search.find(request.limit);
    if (found.matches().isEmpty()) {
      return new Result(List.of(), found.more(), found.pauseNanos(), Heads.NONE, Set.of());
    }
    return claim(request, found);
  }

  private Result claim(Request request, SelectiveSearch.@Nullable Found found) {
    boolean gated = keyed || queue.limitsClaims() || !request.finishedGroups.isEmpty();
    if (gated && !gateExists) {
      database.statement(sql -> Gates.create(sql, queue.id()));
      gateExists = true;
    }
    var admission = new Admission(feed, request.bytes);
    Result result;
    try {
      result = database.transaction(sql -> claim(sql, request, found, gated, admission));
    } catch (RuntimeException | Error e) {
      admission.abandon();
      throw e;
    }
    result.deliveries.forEach(feed.node().holdings()::add);
    if (admission.freedOthers) {
      feed.node().stored(queue, 0);
    }
    return result;
  }

  private Result claim(
      Sql sql,
      Request request,
      SelectiveSearch.@Nullable Found found,
      boolean gated,
      Admission admission)
      throws SQLException {
    long now = database.now();
    long nextClaim = gated ? Gates.tryLock(sql, queue.id()) : 0;
    if (nextClaim == Gates.BUSY) {
      long dueAt = request.due ? 0 : Heads.NONE;
      return new Result(List.of(), true, GATE_RETRY_NANOS, dueAt, request.finishedGroups);
    }
    long nextDueAt = request.due ? promoteDue(sql, now, admission) : Heads.NONE;
    admission.freedOthers |= Groups.promote(sql, queue.id(), request.finishedGroups) > 0;

    Double rate = queue.policy().rateLimit();
    nextClaim = Math.max(nextClaim, now * 1000 - BURST_MICROS);
    int limit = Math.min(request.limit, inFlightAllowance(sql, request.limit, found));
    if (rate != null && limit > 0) {
      if (nextClaim > now * 1000) {
        long pause = Math.min(nextClaim - now * 1000, BURST_MICROS) * 1000;
        return new Result(List.of(), false, pause, nextDueAt, Set.of());
      }
      limit = (int) Math.min(limit, 1 + (now * 1000 - nextClaim) * rate / 1e6);
    }
    if (limit <= 0) {
      return new Result(List.of(), false, 0, nextDueAt, Set.of());
    }

    int wanted = Math.max(limit, lookAhead);
    int window = found == null ? Math.max(1, wanted / messagesPerRow) : wanted;
    int inline = wanted > limit ? 0 : (int) Math.min(request.bytes / window, Integer.MAX_VALUE);
    List<Row> locked =
        found == null
            ? lockFirst(sql, window, inline, gated)
            : ReadyRows.lock(sql, queue.id(), found.matches(), inline, gated);
    if (locked == null) {
      return new Result(List.of(), true, GATE_RETRY_NANOS, nextDueAt, Set.of());
    }
    locked.forEach(row -> cursor.saw(row.place(), row.id()));
    int available = Bundles.count(locked);
    if (!locked.isEmpty()) {
      messagesPerRow = available / locked.size();
      keyed = locked.stream().anyMatch(Row::needsGate);
      if (keyed && !gated) {
        return new Result(List.of(), true, 0, nextDueAt, Set.of());
      }
    }
    List<Row> rows =
        Bundles.first(
            sql, queue.id(), locked, wanted, !gated && wanted == limit && feed.takesBundles());
    List<Delivery> deliveries = admission.admit(sql, rows, limit, now);
    if (rate != null && !deliveries.isEmpty()) {
      double micros = Math.min(Math.ceil(deliveries.size() * 1e6 / rate), 1e18);
      Gates.setNextClaim(sql, queue.id(), nextClaim + (long) micros);
    }
    // A long run of rows that only get parked or dropped is crossed in growing steps.
    lookAhead = admission.removed > deliveries.size() ? Math.min(2 * wanted, CHUNK) : 0;
    boolean progressed = admission.removed > 0 || !deliveries.isEmpty();
    boolean full =
        found == null ? locked.size() == window || Bundles.count(rows) < available : found.more();
    boolean more = (progressed && (full || admission.leftSome)) || admission.passedSuspect;
    suspectsAhead |= admission.passedSuspect;
    return new Result(deliveries, more, 0, nextDueAt, admission.finishedGroups);
  }

  /** Returns null if the claim must wait its turn. */
  private @Nullable List<Row> lockFirst(Sql sql, int window, int inline, boolean gated)
      throws SQLException {
    suspectsAhead &= feed.node().holdings().holdsSuspect();
    if (suspectsAhead) {
      List<Row> healthy =
          ReadyRows.peekRecoveredLess(sql, queue.id(), Admission.SUSPECT_RECOVERIES, window);
      return healthy.isEmpty() ? healthy : ReadyRows.lock(sql, queue.id(), healthy, inline, gated);
    }
    List<Row> rows = ReadyRows.lockInTurn(sql, queue.id(), cursor.bounds(), window, inline, gated);
    if (rows != null) {
      lastOutOfTurn = null;
      return rows;
    }
    long now = System.nanoTime();
    // Long after a claim has passed a frozen holder, the lock may be somebody else's.
    if (lastOutOfTurn == null || (waitedNanos >= TURN_NANOS && now - lastOutOfTurn > TURN_NANOS)) {
      waitedNanos = 0;
    } else {
      waitedNanos += Math.min(now - lastOutOfTurn, TURN_STEP_NANOS);
    }
    lastOutOfTurn = now;
    return waitedNanos < TURN_NANOS
        ? null
        : ReadyRows.lock(sql, queue.id(), cursor.bounds(), window, inline, gated);
  }

  /** Makes a chunk of due messages ready, and returns when the next one is due. */
  private long promoteDue(Sql sql, long now, Admission admission) throws SQLException {
    long next = Heads.NONE;
    for (State state : List.of(State.RETRYING, State.DELAYED)) {
      long first = Heads.firstPlace(sql, state, queue.id(), -1);
      if (first <= now) {
        var due = LockedRows.lock(sql, state, queue.id(), first, now, CHUNK);
        LockedRows.makeReady(sql, due, state == State.RETRYING && queue.isSerial(), now);
        admission.freedOthers |= !due.isEmpty();
        first = due.size() == CHUNK ? now : Heads.firstPlace(sql, state, queue.id(), now);
      }
      next = Math.min(next, first);
    }
    return next;
  }

  private int inFlightAllowance(Sql sql, int wanted, SelectiveSearch.@Nullable Found found)
      throws SQLException {
    Integer max = queue.isSerial() ? Integer.valueOf(1) : queue.policy().maxInFlight();
    if (max == null || wanted == 0) {
      return wanted;
    }
    // In this order: a message leaves the claimed state without the gate, but enters it only with.
    int allowance = max - Heads.count(sql, State.CLAIMED, queue.id(), max);
    if (allowance > 0 && queue.isSerial()) {
      boolean passesResumed =
          found != null
              && found.matches().get(0).place() != Places.RESUMED
              && Heads.firstPlace(sql, State.READY, queue.id(), -1) == Places.RESUMED;
      return passesResumed || Heads.count(sql, State.RETRYING, queue.id(), 1) > 0 ? 0 : 1;
    }
    return allowance;
  }

  /** Moves the lower bounds, off the consumers' path, and now and then looks below them. */
  void tendCursor() {
    long start = System.nanoTime();
    if (start - safetyNetDue > 0 && search == null) {
      if (cursor.bounds() != Bounds.NONE && cursor.recoverMissed()) {
        feed.node().missed().increment();
        feed.wake(0);
      }
      safetyNetDue =
          start + Math.max(feed.node().safetyNetNanos(), 100 * (System.nanoTime() - start));
    } else if (search == null && isCursorDue(start) && cursor.isBehind()) {
      cursorDue = start + CURSOR_NANOS;
      cursor.advance();
    }
  }
}
