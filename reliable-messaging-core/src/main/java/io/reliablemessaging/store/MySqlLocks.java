package io.reliablemessaging.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.locks.LockSupport;

/**
 * Locks messages on InnoDB without waiting, and without touching one that a listener may be
 * acknowledging. A locking read of an index range also locks the row after the range, and one by
 * primary key locks a row that has been claimed meanwhile. So rows are chosen by a plain read, and
 * then locked through their exact entries in the index, which are gone once they have moved.
 */
final class MySqlLocks {

  private static final long RETRY_NANOS = 500_000;
  private static final long GIVE_UP_NANOS = 1_000_000_000;

  /** With more conditions, the optimizer may widen them into a range. */
  private static final int PER_STATEMENT = 500;

  private MySqlLocks() {}

  /** A row's entry in the index. */
  record Entry(int state, long queueId, long place, long id) {

    static List<Entry> ofReady(long queueId, List<Row> rows) {
      return rows.stream()
          .map(row -> new Entry(State.READY.code(), queueId, row.place(), row.id()))
          .toList();
    }
  }

  private record Chosen(LockedRows.Locked row, int state) {

    static Chosen read(ResultSet row) throws SQLException {
      return new Chosen(LockedRows.Locked.read(row), row.getInt(6));
    }

    Entry entry() {
      return new Entry(state, row.queueId(), row.place(), row.id());
    }
  }

  /** Locks those rows of the range that are free and have not moved since they were chosen. */
  static List<LockedRows.Locked> lockRange(Sql sql, String query, Object... parameters)
      throws SQLException {
    List<Chosen> chosen = sql.list(query, Chosen::read, parameters);
    List<Entry> entries = chosen.stream().map(Chosen::entry).toList();
    // The size is not in the index, which rules out a scan of all of it.
    Set<Long> locked = new HashSet<>(lock(sql, "id, size ", row -> row.getLong(1), entries));
    return chosen.stream().map(Chosen::row).filter(row -> locked.contains(row.id())).toList();
  }

  static List<Entry> firstReady(Sql sql, long queueId, int limit) throws SQLException {
    return sql.list(
        """
        SELECT place, id FROM rm_message WHERE state = {ready} AND queue_id = ?
        ORDER BY state, queue_id, place, id LIMIT ?
        """,
        row -> new Entry(State.READY.code(), queueId, row.getLong(1), row.getLong(2)),
        queueId,
        limit);
  }

  /** Locks those of the rows that are free and have not moved, in claiming order. */
  static List<Row> lockFree(Sql sql, List<Entry> entries, int inline) throws SQLException {
    List<Row> rows = lock(sql, Row.COLUMNS, Row::read, entries, inline);
    rows.sort(Row.ORDER);
    return rows;
  }

  /**
   * Locks the chosen rows, in claiming order, and passes over none. A row that is locked is about
   * to move, so the choice is made again. If it stays locked, only the rows before it are returned.
   */
  static List<Row> lockEvery(Sql sql, Work<List<Entry>> choice, int inline) throws SQLException {
    long start = System.nanoTime();
    while (true) {
      List<Entry> chosen = choice.run(sql);
      List<Row> locked = lockFree(sql, chosen, inline);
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

  private static <T> List<T> lock(
      Sql sql, String columns, Sql.Reader<T> reader, List<Entry> entries, Object... inColumns)
      throws SQLException {
    String select =
        sql.templates()
            .expand("SELECT " + columns + "FROM rm_message FORCE INDEX (by_place) WHERE ");
    List<T> locked = new ArrayList<>(entries.size());
    for (int from = 0; from < entries.size(); from += PER_STATEMENT) {
      Map<List<Object>, List<Long>> idsByPlace = new LinkedHashMap<>();
      for (Entry entry : entries.subList(from, Math.min(from + PER_STATEMENT, entries.size()))) {
        idsByPlace
            .computeIfAbsent(
                List.of(entry.state, entry.queueId, entry.place), place -> new ArrayList<>())
            .add(entry.id);
      }
      var text = new StringJoiner(" OR ", select, " FOR UPDATE SKIP LOCKED");
      List<Object> parameters = new ArrayList<>(List.of(inColumns));
      idsByPlace.forEach(
          (place, ids) -> {
            text.add(
                "state = ? AND queue_id = ? AND place = ? AND " + MySqlStatements.idIn(ids.size()));
            parameters.addAll(place);
            parameters.addAll(ids);
          });
      locked.addAll(sql.query(text.toString(), reader, parameters.toArray()));
    }
    return locked;
  }
}
