package io.reliablemessaging.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Locks messages on InnoDB without ever waiting. A locking read of an index range would also lock
 * the row after the range, which a listener may be about to acknowledge, and one that waits would
 * wait for a sender's uncommitted row. So rows are chosen by a plain read, and then locked by key.
 */
final class MySqlLocks {

  private static final long RETRY_NANOS = 500_000;
  private static final long GIVE_UP_NANOS = 1_000_000_000;

  private MySqlLocks() {}

  private record Seen(LockedRows.Locked row, int state) {

    static Seen read(ResultSet row) throws SQLException {
      return new Seen(LockedRows.Locked.read(row), row.getInt(6));
    }
  }

  /** Locks those rows of the range that are free and have not moved since they were chosen. */
  static List<LockedRows.Locked> lockRange(Sql sql, String query, Object... parameters)
      throws SQLException {
    List<Seen> chosen = sql.list(query, Seen::read, parameters);
    if (chosen.isEmpty()) {
      return List.of();
    }
    Set<Seen> locked =
        new HashSet<>(
            sql.list(
                """
                SELECT id, {locator}, queue_id, place, size, state FROM rm_message
                WHERE {rows} AND state + 0 BETWEEN ? AND ? {skipLocked}
                """,
                Seen::read,
                new Sql.RowSet(chosen.stream().map(Seen::row).toList()),
                chosen.stream().mapToInt(Seen::state).min().orElseThrow(),
                chosen.stream().mapToInt(Seen::state).max().orElseThrow()));
    return chosen.stream().filter(locked::contains).map(Seen::row).toList();
  }

  static List<RowKey> firstReady(Sql sql, long queueId, int limit) throws SQLException {
    return sql.list(
        """
        SELECT id FROM rm_message WHERE state = {ready} AND queue_id = ?
        ORDER BY state, queue_id, place, id LIMIT ?
        """,
        row -> new RowKey.Bare(row.getLong(1), null),
        queueId,
        limit);
  }

  /**
   * Locks the chosen rows, in claiming order, and passes over none. A row that is locked is about
   * to move, so the choice is made again. If it stays locked, only the rows before it are returned.
   */
  static List<Row> lockEvery(Sql sql, long queueId, int inline, Work<List<? extends RowKey>> choice)
      throws SQLException {
    long start = System.nanoTime();
    while (true) {
      List<? extends RowKey> chosen = choice.run(sql);
      if (chosen.isEmpty()) {
        return List.of();
      }
      List<Row> locked = ReadyRows.byKey(sql, queueId, chosen, inline, "{skipLocked}");
      int count = 0;
      while (count < locked.size() && locked.get(count).id() == chosen.get(count).id()) {
        count++;
      }
      if (count == chosen.size() || System.nanoTime() - start > GIVE_UP_NANOS) {
        return locked.subList(0, count);
      }
      LockSupport.parkNanos(Math.max(RETRY_NANOS, (System.nanoTime() - start) / 4));
    }
  }
}
