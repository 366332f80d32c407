package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.SelectiveSearch.Found;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A claim: takes the queue's gate if it must, makes due messages ready, works out how many it may
 * have, locks the first ready rows, and leaves it to {@link Triage} what becomes of each.
 */
final class RowClaimer implements Claimer {

  private final RowStore store;
  private final QueueEntry queue;
  private final Cursor cursor;
  private final @Nullable SelectiveSearch search;

  /** See {@link Lines}. The groups that were met longest ago are forgotten first. */
  private final Map<Long, Long> fromTurns = new LinkedHashMap<>(16, 0.75f, true);

  private long epoch;

  /**
   * Whether fresh messages go first in the next claim that finds more than enough returned ones.
   */
  private boolean freshFirst;

  /** Whether the last claim met a message with a group or a deduplication id. */
  private boolean keyed;

  /** Whether crash suspects that this node may not hold lie at the head of the queue. */
  private boolean suspectsAhead;

  /** How many messages to lock, when that must be more than can be claimed. */
  private int lookAhead;

  private int messagesPerRow = 1;

  /**
   * When a claim last gave way to whoever had locked a bundle, and how long claims have done so.
   */
  private @Nullable Long gaveWayAt;

  private long gaveWayNanos;

  RowClaimer(RowStore store, QueueEntry queue, @Nullable Matcher matcher) {
    this.store = store;
    this.queue = queue;
    this.cursor = new Cursor(store, queue.id());
    this.search = matcher == null ? null : new SelectiveSearch(store, queue.id(), matcher, cursor);
  }

  Bounds bounds() {
    return cursor.bounds();
  }

  @Override
  public boolean tend() {
    if (search != null) {
      return false;
    }
    cursor.catchUp();
    return cursor.tend();
  }

  @Override
  public boolean wantsClaim() {
    return bounds().hasLateTransactions() && cursor.isAdvanceDue();
  }

  @Override
  public Result claim(Request request) {
    if (search == null || request.limit() == 0) {
      return claim(request, request.limit(), null);
    }
    if (!request.due() && request.finishedGroups().isEmpty()) {
      return claimMatches(search, request);
    }
    // The search reads outside the transaction, so what is to become ready must commit first.
    Result before = claim(request, 0, null);
    Result after = claimMatches(search, request.withoutHints());
    Set<Long> groups = new HashSet<>(before.finishedGroups());
    groups.addAll(after.finishedGroups());
    return new Result(
        after.claims(),
        before.more() || after.more(),
        Math.max(before.pauseNanos(), after.pauseNanos()),
        before.nextDueAt(),
        groups,
        before.madeReady());
  }

  private Result claimMatches(SelectiveSearch selective, Request request) {
    boolean withoutSuspects = holdsSuspect(request) && !queue.isSerial();
    Found found = selective.find(request.limit(), withoutSuspects);
    List<Row> matches = found.matches();
    if (matches.isEmpty()) {
      return new Result(List.of(), found.more(), found.pauseNanos(), Times.NEVER, Set.of(), false);
    }
    long place = found.more() ? sharedPlace(matches) : Places.NONE;
    int ahead = aheadOfTurns(matches);
    List<Row> fresh =
        place == Places.NONE
            ? List.of()
            : selective.findAt(place, request.limit() - ahead, withoutSuspects);
    if (!fresh.isEmpty()) {
      found =
          new Found(Stream.concat(matches.stream().limit(ahead), fresh.stream()).toList(), true, 0);
    }
    return claim(request, request.limit(), found);
  }

  /**
   * Retries and other returned messages rank before fresh ones. While they alone fill the claims,
   * every second claim takes fresh ones of the same priority first.
   *
   * @param first the rows that fill this claim
   * @return the place of those fresh messages, or {@link Places#NONE} if it is not their turn
   */
  private long sharedPlace(List<Row> first) {
    Row last = first.get(first.size() - 1);
    if (!Places.hasTurn(last.key().place()) || queue.isSerial() || suspectsAhead) {
      return Places.NONE;
    }
    freshFirst = !freshFirst;
    return freshFirst ? Places.fresh(last.priority()) : Places.NONE;
  }

  /** How many of the rows rank before the last one, and so stay ahead of the fresh ones. */
  private static int aheadOfTurns(List<Row> first) {
    long rank = Places.rank(first.get(first.size() - 1).key().place());
    return (int) first.stream().filter(row -> row.key().place() < rank).count();
  }

  private static boolean holdsSuspect(Request request) {
    return request.suspectPermit().availablePermits() == 0;
  }

  private Result claim(Request request, int limit, @Nullable Found found) {
    forgetGroups();
    var attempt = new Attempt(request, found);
    try {
      List<Claim> claims = store.table().use(Mode.TRANSACTION, rows -> attempt.run(rows, limit));
      // Not sooner: rows that this claim has made ready may yet commit after it has failed.
      attempt.seen.forEach(row -> cursor.saw(row.key().place(), row.id()));
      return new Result(
          claims,
          attempt.more,
          attempt.pauseNanos,
          attempt.nextDueAt,
          attempt.finishedGroups,
          attempt.madeReady);
    } catch (RuntimeException | Error e) {
      attempt.triage.abandon();
      throw e;
    }
  }

  private void forgetGroups() {
    if (epoch != store.table().epoch()) {
      epoch = store.table().epoch();
      fromTurns.clear();
    }
    while (fromTurns.size() > Tuning.GROUPS_REMEMBERED) {
      fromTurns.remove(fromTurns.keySet().iterator().next());
    }
  }

  /** One claim's transaction, and what it has to tell beside its messages. */
  private final class Attempt {

    final Request request;
    final @Nullable Found found;
    final boolean gated;
    final Lines lines = new Lines(queue.id(), fromTurns);
    final Triage triage;
    List<Row> seen = List.of();
    long turn;
    boolean more;
    long pauseNanos;
    long nextDueAt = Times.NEVER;
    Set<Long> finishedGroups = Set.of();
    boolean madeReady;

    Attempt(Request request, @Nullable Found found) {
      this.request = request;
      this.found = found;
      this.gated = keyed || queue.limitsClaims() || !request.finishedGroups().isEmpty();
      this.triage = new Triage(queue, request, lines);
    }

    List<Claim> run(Rows rows, int wanted) {
      long now = store.now();
      long nextClaimMicros = gated ? rows.gates().tryLock(queue.id()) : 0;
      if (nextClaimMicros == Gates.BUSY) {
        nextDueAt = request.dueFrom();
        finishedGroups = request.finishedGroups();
        return again(Tuning.CLAIM_RETRY_NANOS);
      }
      if (request.due()) {
        readyDue(rows, now);
      }
      if (!request.finishedGroups().isEmpty()) {
        readyGroups(rows, now);
      }
      int limit = Math.min(wanted, inFlightAllowance(rows, wanted));
      Double rate = queue.policy().rateLimit();
      nextClaimMicros = Math.max(nextClaimMicros, now * 1000 - Tuning.RATE_BURST_MICROS);
      if (rate != null && limit > 0) {
        long early = nextClaimMicros - now * 1000;
        pauseNanos = Math.max(0, Math.min(early, Tuning.RATE_BURST_MICROS)) * 1000;
        limit = early > 0 ? 0 : (int) Math.min(limit, 1 - early * rate / 1e6);
      }
      List<Claim> claims = limit > 0 ? take(rows, limit, now) : List.of();
      if (rate != null && !claims.isEmpty()) {
        double micros = Math.min(Math.ceil(claims.size() * 1e6 / rate), 1e18);
        rows.gates().setNextClaim(queue.id(), nextClaimMicros + (long) micros);
      }
      return claims;
    }

    private List<Claim> again(long nanos) {
      more = true;
      pauseNanos = nanos;
      return List.of();
    }

    /**
     * This transaction's turn. It is 0 only if the claim does without the gate, and that is busy.
     */
    private long turn(Rows rows, long now) {
      if (turn == 0) {
        turn =
            gated ? rows.gates().nextTurn(queue.id(), now) : rows.gates().tryTurn(queue.id(), now);
      }
      return turn;
    }

    /** Makes a chunk of due messages ready. */
    private void readyDue(Rows rows, long now) {
      for (State state : List.of(State.RETRYING, State.DELAYED)) {
        long first = rows.firstPlace(state, queue.id(), request.dueFrom() - 1);
        if (first <= now && turn(rows, now) == 0) {
          pauseNanos = Tuning.CLAIM_RETRY_NANOS;
        } else if (first <= now) {
          List<RowKey> due = rows.lockRange(state, queue.id(), first, now, Tuning.CLAIM_MAX);
          madeReady |=
              Move.all(rows, rows.read(due, 0), row -> Move.due(row, queue.isSerial(), turn, now))
                  > 0;
          first =
              due.size() == Tuning.CLAIM_MAX
                  ? due.get(due.size() - 1).place()
                  : rows.firstPlace(state, queue.id(), now);
        }
        nextDueAt = Math.min(nextDueAt, first);
        more |= first <= now;
      }
    }

    /** Makes the next message of each finished group ready. */
    private void readyGroups(Rows rows, long now) {
      List<Gates.Group> stalled =
          lines.read(rows.gates(), request.finishedGroups(), turn(rows, now)).stream()
              .filter(Gates.Group::stalled)
              .toList();
      rows.gates().promote(queue.id(), stalled, turn);
      madeReady |= !stalled.isEmpty();
    }

    private int inFlightAllowance(Rows rows, int wanted) {
      Integer max = queue.isSerial() ? Integer.valueOf(1) : queue.policy().maxInFlight();
      if (max == null || wanted == 0) {
        return wanted;
      }
      // Claimed rows are counted before retrying ones, or a message that fails in between is
      // missed.
      int allowance = max - (int) rows.counts().inState(State.CLAIMED, queue.id(), max).messages();
      if (allowance > 0 && queue.isSerial()) {
        boolean passesResumed =
            found != null
                && found.matches().get(0).key().place() != Places.RESUMED
                && rows.firstPlace(State.READY, queue.id(), Places.RESUMED - 1) == Places.RESUMED;
        return passesResumed || rows.firstPlace(State.RETRYING, queue.id(), -1) != Places.NONE
            ? 0
            : 1;
      }
      return allowance;
    }

    private List<Claim> take(Rows rows, int limit, long now) {
      int wanted = Math.max(limit, lookAhead);
      int window = found == null ? Math.max(1, wanted / messagesPerRow) : wanted;
      int inline = wanted > limit ? 0 : (int) Math.min(request.bytes() / window, Integer.MAX_VALUE);
      List<Row> locked =
          found == null
              ? lockFirst(rows, window, inline)
              : Bundles.lock(rows, found.matches(), inline, gated);
      if (locked == null) {
        return again(Tuning.CLAIM_RETRY_NANOS);
      }
      boolean filled = locked.size() == window;
      if (found == null && filled) {
        locked = shareWithFresh(rows, locked, inline);
      }
      seen = locked;
      int available = Bundles.count(locked);
      if (!locked.isEmpty()) {
        messagesPerRow = available / locked.size();
        keyed = locked.stream().anyMatch(Row::needsGate);
        if (keyed && !gated) {
          return again(0);
        }
      }
      List<Row> first =
          Bundles.first(
              rows, locked, wanted, !gated && wanted == limit && request.settledTogether());
      List<Claim> claims =
          triage.run(
              rows,
              first,
              keyed && !first.isEmpty() ? turn(rows, now) : 0,
              found == null,
              limit,
              now);
      // A long run of rows that only get parked or dropped is crossed in growing steps.
      lookAhead = triage.removed > claims.size() ? Math.min(2 * wanted, Tuning.CLAIM_MAX) : 0;
      boolean progressed = triage.removed > 0 || !claims.isEmpty();
      boolean full = found == null ? filled || Bundles.count(first) < available : found.more();
      more |= (progressed && (full || triage.leftSome)) || triage.passedSuspect;
      suspectsAhead |= triage.passedSuspect;
      finishedGroups = triage.finishedGroups;
      return claims;
    }

    private List<Row> shareWithFresh(Rows rows, List<Row> locked, int inline) {
      long place = sharedPlace(locked);
      List<Row> fresh =
          place != Places.NONE
              ? rows.lockFirst(
                  queue.id(), cursor.bounds().at(place), locked.size(), inline, gated, false)
              : null;
      if (fresh == null) {
        return locked;
      }
      List<Row> shared = new ArrayList<>(locked);
      shared.addAll(
          aheadOfTurns(locked), fresh.stream().filter(row -> row.key().place() == place).toList());
      return shared;
    }

    /** Returns null if the claim must give way to whoever has locked a bundle. */
    private @Nullable List<Row> lockFirst(Rows rows, int window, int inline) {
      suspectsAhead &= holdsSuspect(request);
      if (suspectsAhead) {
        return rows.lock(
            rows.firstRecoveredLess(queue.id(), Tuning.SUSPECT_RECOVERIES, window), inline, gated);
      }
      List<Row> locked = rows.lockFirst(queue.id(), cursor.bounds(), window, inline, gated, false);
      if (locked != null) {
        gaveWayAt = null;
        return locked;
      }
      long now = store.clock().nanos();
      long frozen = Tuning.FROZEN_HOLDER_NANOS;
      // Long after a claim has passed a frozen holder, the lock may be somebody else's.
      boolean afresh = gaveWayAt == null || (gaveWayNanos >= frozen && now - gaveWayAt > frozen);
      // A long time between two claims was not spent waiting.
      gaveWayNanos =
          afresh || gaveWayAt == null ? 0 : gaveWayNanos + Math.min(now - gaveWayAt, frozen / 10);
      gaveWayAt = now;
      return gaveWayNanos < frozen
          ? null
          : rows.lockFirst(queue.id(), cursor.bounds(), window, inline, gated, true);
    }
  }
}
