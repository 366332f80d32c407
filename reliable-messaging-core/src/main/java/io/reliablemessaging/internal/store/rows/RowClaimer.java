package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A claim: takes the queue's gate if it must, makes due messages ready, asks {@link Limits} how
 * many it may have and {@link Picker} which, and leaves it to {@link Triage} what becomes of each.
 */
final class RowClaimer implements Claimer {

  private final RowStore store;
  private final QueueEntry queue;
  private final Cursor cursor;
  private final Picker picker;

  /** See {@link Lines}. The groups that were met longest ago are forgotten first. */
  private final Map<Long, Long> fromTurns = new LinkedHashMap<>(16, 0.75f, true);

  private long epoch;

  /** Whether the last claim met a message with a group or a deduplication id. */
  private boolean needsGate;

  RowClaimer(RowStore store, QueueEntry queue, @Nullable Matcher matcher) {
    this.store = store;
    this.queue = queue;
    this.cursor = new Cursor(store, queue.id());
    this.picker = new Picker(store, queue, cursor, matcher);
  }

  Bounds bounds() {
    return cursor.bounds();
  }

  @Override
  public boolean tend() {
    if (picker.isSelective()) {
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
    if (request.limit() == 0 || !picker.choosesFirst(request)) {
      return claim(request, request.limit(), null);
    }
    if (!request.due() && request.finishedGroups().isEmpty()) {
      return claimChosen(request);
    }
    // The choice is made outside the transaction, so what is to become ready must commit first.
    Result before = claim(request, 0, null);
    Result after = claimChosen(request.withoutHints());
    Set<Long> groups = new HashSet<>(before.finishedGroups());
    groups.addAll(after.finishedGroups());
    return new Result(
        after.claims(),
        before.more() || after.more(),
        Math.max(before.pauseNanos(), after.pauseNanos()),
        Math.min(before.nextDueAt(), after.nextDueAt()),
        groups,
        before.madeReady());
  }

  private Result claimChosen(Request request) {
    Found found = picker.choose(request);
    return found.matches().isEmpty()
        ? new Result(
            List.of(), found.more(), found.pauseNanos(), picker.heldUntil(), Set.of(), false)
        : claim(request, request.limit(), found);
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

    // Read once, and before the question of the gate, since they may change at any time.
    final QueuePolicy policy = queue.policy();
    final long outage = queue.outageSince();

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
      this.gated =
          needsGate || outage != 0 || queue.limitsClaims() || !request.finishedGroups().isEmpty();
      this.triage = new Triage(queue, request, lines, !picker.isSelective());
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
      var limits = new Limits(rows, queue, policy, outage, now);
      // Claimed rows are counted before retrying ones, or one that fails in between is missed.
      int limit = limits.allowed(wanted, nextClaimMicros);
      pauseNanos = Math.max(pauseNanos, limits.pauseNanos);
      if (limit == 0 || (queue.isSerial() && waitsForCurrent(rows))) {
        return List.of();
      }
      List<Claim> claims = take(rows, limits, limit, now);
      if (!claims.isEmpty()) {
        limits.spend(claims.size(), nextClaimMicros);
        if (outage != 0) {
          ((RowClaim) claims.get(0)).probe = true;
        }
      }
      nextDueAt = Math.min(nextDueAt, Math.min(limits.nextDueAt, picker.heldUntil()));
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

    /** Makes the next message of each finished group ready, unless a cancel has locked it. */
    private void readyGroups(Rows rows, long now) {
      List<RowKey> stalled =
          lines.read(rows.gates(), request.finishedGroups(), turn(rows, now)).stream()
              .filter(Gates.Group::stalled)
              .map(
                  group ->
                      new RowKey(
                          group.firstId(), null, State.PARKED, queue.id(), group.key(), 0, 1))
              .toList();
      madeReady |=
          Move.all(rows, rows.lock(stalled, 0, false), row -> Move.promoted(row, turn)) > 0;
    }

    /** Whether a serial queue's current message waits for a retry, or is not the one chosen. */
    private boolean waitsForCurrent(Rows rows) {
      boolean passesResumed =
          found != null
              && found.matches().get(0).key().place() != Places.RESUMED
              && rows.firstPlace(State.READY, queue.id(), Places.RESUMED - 1) == Places.RESUMED;
      return passesResumed || rows.firstPlace(State.RETRYING, queue.id(), -1) != Places.NONE;
    }

    private List<Claim> take(Rows rows, Limits limits, int limit, long now) {
      int wanted = picker.wanted(limit);
      Picked picked = picker.lock(rows, found, gated, outage != 0, limit, request.bytes());
      if (picked == null) {
        return again(Tuning.CLAIM_RETRY_NANOS);
      }
      seen = picked.locked();
      if (!seen.isEmpty()) {
        needsGate = seen.stream().anyMatch(Row::needsGate);
        if (needsGate && !gated) {
          return again(0);
        }
      }
      var replacing = new Replacing(rows, queue.id());
      UnaryOperator<List<Row>> free = some -> replacing.survivors(store.keyChanges().free(some));
      List<Row> usable = picked.inOrder(free.apply(seen), replacing.removed, queue.isSerial());
      int replaced = replacing.removed.size();
      int notHad = Math.max(0, picked.chosen().size() - usable.size() - replaced);
      List<Row> first =
          Bundles.first(
              rows, usable, wanted, !gated && wanted == limit && request.settledTogether());
      long ownTurn = needsGate && !first.isEmpty() ? turn(rows, now) : 0;
      List<Claim> claims = triage.run(rows, first, ownTurn, limits, free, limit, now);
      int removed = triage.removed + replaced;
      boolean cut = triage.leftSome || Bundles.count(first) < Bundles.count(usable);
      boolean progressed = removed > 0 || !claims.isEmpty();
      picker.served(picked, triage.last, cut);
      more |= picker.learn(picked, notHad, removed, claims.size(), wanted, triage.passedSuspect);
      more |= (progressed && (picked.full() || cut)) || triage.passedSuspect;
      if (found != null && picker.givesWay(picked)) {
        // Another node was after the same rows, and may have left some.
        more = true;
        pauseNanos = progressed ? pauseNanos : Math.max(pauseNanos, Tuning.CLAIM_RETRY_NANOS);
      }
      finishedGroups = triage.finishedGroups;
      replacing.removed.stream()
          .filter(Row::holdsUpGroup)
          .forEach(row -> finishedGroups.add(row.groupKey()));
      return claims;
    }
  }
}
