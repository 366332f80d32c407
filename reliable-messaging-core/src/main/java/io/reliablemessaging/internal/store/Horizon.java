package io.reliablemessaging.internal.store;

import java.sql.Connection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The id up to which a queue has no message that may yet commit, for a database that does not name
 * its open transactions. Uncommitted rows are found by reading dirty, and the horizon waits below
 * the first. An id that is drawn but not yet written cannot be seen at all, so the horizon also
 * keeps some time behind, and stands still while an INSERT is slow. A user may not see the INSERTs
 * of others, so now and then it starts again from nothing.
 */
final class Horizon {

  /** An INSERT that drew a lower id than one seen this long ago has ended, or shows as slow. */
  private static final long LAG_NANOS = 2_000_000_000;

  private static final long LEAST_LIFE_NANOS = 60_000_000_000L;

  /** Starting again means reading each passed row again, so more rows make it rarer. */
  private static final long LIFE_PER_ROW_NANOS = 1_000_000;

  private static final int PAGE = 10_000;

  private static final String IDS =
      """
      SELECT id FROM rm_message
      WHERE state = {ready} AND queue_id = ? AND place = ? AND id >= ? AND id <= ?
      ORDER BY state, queue_id, place, id LIMIT ?
      """;

  private final Database database;
  private final long queueId;
  private long id;
  private long nextId;
  private long nextDue;
  private long startedAt = System.nanoTime();
  private long lifeNanos = LEAST_LIFE_NANOS;

  Horizon(Database database, long queueId) {
    this.database = database;
    this.queueId = queueId;
  }

  long id() {
    return id;
  }

  boolean isDue() {
    long now = System.nanoTime();
    return (nextId > id && now - nextDue >= 0) || (id > 0 && now - startedAt >= lifeNanos);
  }

  /** Moves towards an id that was seen committed. False asks for all rows to be read again. */
  boolean follow(long seenId) {
    if (nextId > id && System.nanoTime() - nextDue >= 0) {
      // Asked first, so that an INSERT which ends meanwhile is seen by the dirty reads.
      if (!database.read(sql -> sql.dialect().hasSlowInsert(sql))) {
        long reached = nextId;
        for (int priority = 0; priority <= 9; priority++) {
          reached = committedThrough(Places.fresh(priority), reached);
        }
        id = reached;
      }
      nextId = 0;
    }
    long now = System.nanoTime();
    boolean restarts = now - startedAt >= lifeNanos;
    if (restarts) {
      id = 0;
      startedAt = now;
      lifeNanos = LEAST_LIFE_NANOS;
    }
    if (nextId <= id) {
      nextId = seenId;
      nextDue = now + LAG_NANOS;
    }
    return !restarts;
  }

  /** A row that is claimed between the two reads looks uncommitted, which only costs a delay. */
  private long committedThrough(long place, long toId) {
    for (long fromId = id + 1; ; ) {
      List<Long> written = ids(true, place, fromId, toId);
      if (written.isEmpty()) {
        return toId;
      }
      long lastId = written.get(written.size() - 1);
      Set<Long> committed = new HashSet<>(ids(false, place, fromId, lastId));
      for (long one : written) {
        if (!committed.contains(one)) {
          return one - 1;
        }
        lifeNanos += LIFE_PER_ROW_NANOS;
      }
      if (written.size() < PAGE) {
        return toId;
      }
      fromId = lastId + 1;
    }
  }

  /** The pool restores the isolation level. */
  private List<Long> ids(boolean dirty, long place, long fromId, long toId) {
    return database.read(
        sql -> {
          if (dirty) {
            sql.connection().setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
          }
          return sql.list(IDS, row -> row.getLong(1), queueId, place, fromId, toId, PAGE);
        });
  }
}
