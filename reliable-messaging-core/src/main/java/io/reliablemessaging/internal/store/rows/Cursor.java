package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Inspection.Position;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Lower bounds on the rows that a reader of one queue still needs, in each {@linkplain Places rank}
 * that it has met.
 *
 * <p>Ids commit out of order, so a bound only passes ids that are <em>confirmed</em>: whoever drew
 * them has ended, or is remembered as late. When a late transaction ends, the bounds go back to the
 * lowest id that it can have drawn. Turns commit in order, so a bound in their ranks passes
 * whatever was seen. Rows that were given back have no bound. One thread at a time moves a cursor;
 * any may read its {@link #bounds()}.
 */
final class Cursor {

  private static final Log log = LogFactory.getLog(Cursor.class);

  private final RowStore store;
  private final Table table;
  private final long queueId;
  private final Map<Long, Long> fromIds = new HashMap<>();

  /** By the first place of a rank of turns: its bound, and the last place in it that was seen. */
  private final Map<Long, Position> fromTurns = new HashMap<>();

  private final Map<Long, Long> seenTurns = new HashMap<>();
  private boolean sawTurn;

  // By a tenant's fresh place, the one that was met last at the end: how many rows were seen there
  // while it had no bound, and whether it has one.
  private final Map<Long, Integer> tenantsMet = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<Long> busyTenants = new LinkedHashSet<>();

  // Since the last catching up.
  private int claims;
  private boolean sawRow;

  private final Map<Long, Long> late = new HashMap<>();
  private Table.@Nullable Horizon horizon;
  private volatile long epoch;
  private long seenId;
  private long confirmedId;
  private volatile Bounds bounds = Bounds.NONE;

  /** Not at once: a reply queue's reader is gone before a bound could repay its statements. */
  private volatile long advanceDue;

  private long safetyNetDue;

  Cursor(RowStore store, long queueId) {
    this.store = store;
    this.table = store.table();
    this.queueId = queueId;
    this.epoch = table.epoch();
    this.horizon = table.horizon(queueId);
    this.advanceDue = store.clock().nanos() + Tuning.CURSOR_NANOS;
    this.safetyNetDue = advanceDue + store.safetyNetNanos();
  }

  Bounds bounds() {
    return epoch == table.epoch() ? bounds : Bounds.NONE;
  }

  long confirmedId() {
    return epoch == table.epoch() ? confirmedId : 0;
  }

  private void followEpoch() {
    long current = table.epoch();
    if (epoch != current) {
      reset();
      horizon = table.horizon(queueId);
      epoch = current;
    }
  }

  boolean isAdvanceDue() {
    return store.clock().nanos() - advanceDue > 0;
  }

  /** Whether {@link #confirm()} has work to do even if no new row was seen. */
  boolean awaitsConfirming() {
    return !late.isEmpty() || (horizon != null && horizon.isDue());
  }

  /** Notes a committed ready row. */
  void saw(long place, long id) {
    followEpoch();
    sawRow = true;
    seenId = Math.max(seenId, id);
    if (Places.isFresh(place)) {
      fromIds.putIfAbsent(place, 0L);
    } else if (Places.hasTurn(place)) {
      seenTurns.merge(Places.rank(place), place, Math::max);
      sawTurn = true;
    } else if (horizon == null && Places.isTenantsFresh(place)) {
      meetTenant(place);
    }
  }

  /** A bound costs statements, so only the few tenants that are busy get one. */
  private void meetTenant(long place) {
    if (busyTenants.remove(place)
        || tenantsMet.merge(place, 1, Integer::sum) > Tuning.BUSY_TENANT_ROWS) {
      tenantsMet.remove(place);
      busyTenants.add(place);
      fromIds.putIfAbsent(place, 0L);
    }
    if (tenantsMet.size() > Tuning.TENANTS_REMEMBERED) {
      removeFirst(tenantsMet.keySet());
    }
    if (busyTenants.size() > Tuning.BUSY_TENANTS) {
      fromIds.remove(removeFirst(busyTenants));
    }
  }

  private static Long removeFirst(Set<Long> places) {
    Long first = places.iterator().next();
    places.remove(first);
    return first;
  }

  /** Whether rows at this place can be passed once their ids are confirmed. */
  boolean boundsIds(long place) {
    return fromIds.containsKey(place);
  }

  /**
   * Confirms every id that was seen, and takes the bounds back for late transactions that ended.
   */
  void confirm() {
    followEpoch();
    Set<Long> open = table.openTransactions();
    late.forEach(
        (transaction, fromId) -> {
          if (!open.contains(transaction)) {
            fromIds.replaceAll((place, id) -> Math.min(id, fromId));
          }
        });
    late.keySet().retainAll(open);
    if (seenId > confirmedId) {
      // One that was not open at the last confirmation drew all its ids after it.
      open.forEach(transaction -> late.putIfAbsent(transaction, confirmedId + 1));
      confirmedId = seenId;
    }
    if (horizon != null && !horizon.follow(confirmedId)) {
      fromIds.replaceAll((place, id) -> 0L);
    }
    publish();
  }

  /** The reader needs no row up to this one at its place, as read since the last confirmation. */
  void pass(RowKey row) {
    if (Places.hasTurn(row.place())) {
      fromTurns.put(Places.rank(row.place()), new Position(row.place(), row.id() + 1));
    } else if (row.id() <= (horizon == null ? confirmedId : Math.min(confirmedId, horizon.id()))) {
      fromIds.computeIfPresent(row.place(), (place, id) -> Math.max(id, row.id() + 1));
    }
  }

  /** As {@link #pass}, for the rows before this one, which the reader does need. */
  void passBefore(RowKey row) {
    if (Places.hasTurn(row.place())) {
      fromTurns.put(Places.rank(row.place()), new Position(row.place(), row.id()));
    } else if (horizon == null) {
      long bound = Math.min(row.id(), confirmedId + 1);
      fromIds.computeIfPresent(row.place(), (place, id) -> Math.max(id, bound));
    }
  }

  /**
   * Counts a claim. A reader does not see what other nodes take first, so now and then it draws a
   * turn, and counts that as seen in each rank. Runs outside a transaction.
   */
  void catchUp() {
    if (!table.has(Table.Trait.SLOW_HEAD) || ++claims < Tuning.CATCH_UP_CLAIMS) {
      return;
    }
    claims = 0;
    followEpoch();
    long turn =
        table.use(
            Table.Mode.TRANSACTION,
            rows ->
                sawRow && !rows.gates().exists(queueId)
                    ? 0
                    : rows.gates().tryTurn(queueId, store.now()));
    if (turn != 0 && epoch == table.epoch()) {
      saw(Places.fresh(Places.DEFAULT_PRIORITY), turn);
      for (long fresh : fromIds.keySet().stream().filter(Places::isFresh).toList()) {
        saw(Places.returnedBefore(fresh, turn), turn);
      }
    }
    sawRow = false;
  }

  /**
   * For a reader of all rows: moves each bound up to the first ready row, and now and then looks
   * below the bounds. Returns whether a row was there that no late transaction explains, which
   * takes a fault such as a restored database. Runs outside a transaction.
   */
  boolean tend() {
    long start = store.clock().nanos();
    if (start - safetyNetDue > 0) {
      boolean missed = bounds() != Bounds.NONE && findMissed();
      long cost = store.clock().nanos() - start;
      safetyNetDue = start + Math.max(store.safetyNetNanos(), Tuning.SAFETY_NET_REST * cost);
      return missed;
    }
    if (isAdvanceDue()
        && table.has(Table.Trait.SLOW_HEAD)
        && (seenId > confirmedId || sawTurn || !late.isEmpty())) {
      advanceDue = start + Tuning.CURSOR_NANOS;
      advance();
    }
    return false;
  }

  void advance() {
    confirm();
    fromIds.replaceAll((place, id) -> Math.min(firstReady(place, id), confirmedId + 1));
    if (sawTurn) {
      sawTurn = false;
      seenTurns.forEach(this::advanceTurns);
    }
    publish();
  }

  private void advanceTurns(long rank, long seen) {
    long from = fromTurns.getOrDefault(rank, new Position(rank, 0)).major();
    List<RowKey> first =
        table.use(Table.Mode.SLOW_READ, rows -> rows.range(State.READY, queueId, from, seen, 1));
    fromTurns.put(rank, new Position(first.isEmpty() ? seen + 1 : first.get(0).place(), 0));
  }

  boolean findMissed() {
    Map<Long, Long> firstIds = new HashMap<>(fromIds);
    firstIds.replaceAll((place, id) -> firstReady(place, 0));
    confirm();
    if (firstIds.entrySet().stream()
            .noneMatch(first -> first.getValue() < fromIds.getOrDefault(first.getKey(), 0L))
        && fromTurns.entrySet().stream()
            .noneMatch(bound -> hasReady(bound.getKey(), bound.getValue().major() - 1))) {
      return false;
    }
    log.warn("A ready message lay below a claim's lower bound; was the database restored?");
    reset();
    return true;
  }

  private boolean hasReady(long fromPlace, long toPlace) {
    return !table
        .use(Table.Mode.SLOW_READ, rows -> rows.range(State.READY, queueId, fromPlace, toPlace, 1))
        .isEmpty();
  }

  private long firstReady(long place, long fromId) {
    return table.use(Table.Mode.SLOW_READ, rows -> rows.firstReadyId(queueId, place, fromId));
  }

  /** Forgets everything, so that all rows are read again. */
  void reset() {
    fromIds.clear();
    tenantsMet.clear();
    busyTenants.clear();
    fromTurns.clear();
    seenTurns.clear();
    late.clear();
    seenId = 0;
    confirmedId = 0;
    publish();
  }

  /** Makes the moves so far visible in {@link #bounds()}. */
  void publish() {
    List<Bounds.Range> ranges = new ArrayList<>();
    long fromPlace = Places.RESUMED;
    long fromId = 0;
    Map<Long, Position> byRank = new TreeMap<>(fromTurns);
    fromIds.forEach((place, id) -> byRank.put(place, new Position(place, id)));
    for (Map.Entry<Long, Position> bound : byRank.entrySet()) {
      ranges.add(new Bounds.Range(fromPlace, fromId, bound.getKey() - 1));
      fromPlace = bound.getValue().major();
      fromId = bound.getValue().minor();
    }
    ranges.add(new Bounds.Range(fromPlace, fromId, Places.LAST));
    List<Bounds.Late> open = new ArrayList<>();
    late.forEach((transaction, id) -> open.add(new Bounds.Late(transaction, id)));
    bounds = new Bounds(ranges, open);
  }
}
