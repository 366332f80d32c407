package io.reliablemessaging.internal.store;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Lower bounds on the ids that a reader of one queue still needs, one for each priority it has met.
 *
 * <p>Ids commit out of order, so a bound only passes ids that are <em>settled</em>: whoever drew
 * them has ended, or is remembered as late. When a late transaction ends, the bounds go back to the
 * lowest id that it can have drawn. Rows that return to ready have ranks of their own, with no
 * bound. One thread at a time moves a cursor; any may read its {@link #bounds()}.
 */
public final class Cursor {

  private static final Log log = LogFactory.getLog(Cursor.class);

  private final Database database;
  private final long queueId;
  private final TreeMap<Long, Long> fromIds = new TreeMap<>();
  private final Map<Long, Long> late = new HashMap<>();
  private @Nullable Horizon horizon;
  private volatile long epoch;
  private long seenId;
  private long settledId;
  private volatile Bounds bounds = Bounds.NONE;

  public Cursor(Database database, long queueId) {
    this.database = database;
    this.queueId = queueId;
    this.epoch = database.epoch();
    this.horizon =
        database.templates().dialect().hidesOpenTransactions()
            ? new Horizon(database, queueId)
            : null;
  }

  public Bounds bounds() {
    return epoch == database.epoch() ? bounds : Bounds.NONE;
  }

  public long settledId() {
    return epoch == database.epoch() ? settledId : 0;
  }

  /** What is known of ids does not outlast the store's {@link Database#epoch}. */
  private void followEpoch() {
    long current = database.epoch();
    if (epoch != current) {
      reset();
      horizon = horizon == null ? null : new Horizon(database, queueId);
      epoch = current;
    }
  }

  /** Whether a reader of all rows gains from {@link #advance()} now. */
  public boolean isBehind() {
    return database.templates().dialect().needsLowerBounds()
        && (seenId > settledId || !late.isEmpty());
  }

  /** Whether {@link #settle()} has work to do even if no new row was seen. */
  public boolean awaitsSettling() {
    return !late.isEmpty() || (horizon != null && horizon.isDue());
  }

  /** Notes a committed ready row. */
  public void saw(long place, long id) {
    followEpoch();
    seenId = Math.max(seenId, id);
    if (Places.isFresh(place)) {
      fromIds.putIfAbsent(place, 0L);
    }
  }

  /** Settles every id that was seen, and takes the bounds back for late transactions that ended. */
  public void settle() {
    followEpoch();
    Set<Long> open = database.templates().dialect().openTransactions(database, queueId, seenId);
    for (Iterator<Map.Entry<Long, Long>> known = late.entrySet().iterator(); known.hasNext(); ) {
      Map.Entry<Long, Long> transaction = known.next();
      if (!open.contains(transaction.getKey())) {
        long fromId = transaction.getValue();
        fromIds.replaceAll((place, id) -> Math.min(id, fromId));
        known.remove();
      }
    }
    if (seenId > settledId) {
      // One that was not open at the last settling drew all its ids after it.
      open.forEach(transaction -> late.putIfAbsent(transaction, settledId + 1));
      settledId = seenId;
    }
    if (horizon != null && !horizon.follow(settledId)) {
      fromIds.replaceAll((place, id) -> 0L);
    }
    publish();
  }

  /** The reader needs no row up to this one at its place, as read since the last settling. */
  public void pass(Row row) {
    if (row.id() <= (horizon == null ? settledId : Math.min(settledId, horizon.id()))) {
      fromIds.computeIfPresent(row.place(), (place, id) -> Math.max(id, row.id() + 1));
    }
  }

  /** Moves each bound up to the first ready row, locked or not. */
  public void advance() {
    settle();
    for (Map.Entry<Long, Long> bound : fromIds.entrySet()) {
      bound.setValue(Math.min(firstReady(bound.getKey(), bound.getValue()), settledId + 1));
    }
    publish();
  }

  /**
   * The safety net of a reader of all rows: looks below the bounds, and returns whether a row was
   * there that no late transaction explains. That takes a fault, such as a restored database.
   */
  public boolean recoverMissed() {
    Map<Long, Long> firstIds = new HashMap<>();
    fromIds.keySet().forEach(place -> firstIds.put(place, firstReady(place, 0)));
    settle();
    if (firstIds.entrySet().stream()
        .noneMatch(first -> first.getValue() < fromIds.getOrDefault(first.getKey(), 0L))) {
      return false;
    }
    log.warn("A ready message lay below a claim's lower bound; was the database restored?");
    reset();
    return true;
  }

  /** Forgets everything, so that all rows are read again. */
  public void reset() {
    fromIds.clear();
    late.clear();
    seenId = 0;
    settledId = 0;
    publish();
  }

  /** The id of the first ready message, which a split of its bundle would make the id of a row. */
  private long firstReady(long place, long fromId) {
    return database.readPatiently(
        sql ->
            sql.number(
                """
                SELECT CASE WHEN {messages} = 1 THEN id ELSE id - {messages} END FROM rm_message WHERE state = {ready} AND queue_id = ? AND place = ?
                AND id >= ? ORDER BY id LIMIT 1
                """,
                Long.MAX_VALUE,
                queueId,
                place,
                fromId));
  }

  /** Makes the moves so far visible in {@link #bounds()}. */
  public void publish() {
    List<Bounds.Range> ranges = new ArrayList<>();
    long fromPlace = Places.RESUMED;
    long fromId = 0;
    for (Map.Entry<Long, Long> bound : fromIds.entrySet()) {
      ranges.add(new Bounds.Range(fromPlace, fromId, bound.getKey() - 1));
      fromPlace = bound.getKey();
      fromId = bound.getValue();
    }
    ranges.add(new Bounds.Range(fromPlace, fromId, Places.LAST));
    List<Bounds.Late> open = new ArrayList<>();
    late.forEach((transaction, id) -> open.add(new Bounds.Late(transaction, id)));
    bounds = new Bounds(ranges, open);
  }
}
