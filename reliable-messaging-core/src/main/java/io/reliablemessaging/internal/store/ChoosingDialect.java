package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * A database where a locking read of an index range locks more than it returns: InnoDB the row
 * after the range, which a listener may be acknowledging, and H2 the whole range whatever the
 * limit. Rows are chosen by a plain read, and then locked if they are free and have not moved. That
 * never waits, not for a sender's uncommitted row either.
 */
abstract class ChoosingDialect extends Dialect {

  private static final long RETRY_NANOS = 500_000;
  private static final long GIVE_UP_NANOS = 1_000_000_000;

  /** With more conditions, an optimizer may widen them into a range. */
  static final int PER_STATEMENT = 500;

  private final HeadProbes probes = new HeadProbes();

  /** Where rows stand in the index. */
  record Spot(int state, long queueId, long place) {}

  private record Choice(Spot spot, long id) {

    static Choice ready(long queueId, long place, long id) {
      return new Choice(new Spot(State.READY.code(), queueId, place), id);
    }

    static List<Choice> ready(long queueId, List<Row> rows) {
      return rows.stream().map(row -> ready(queueId, row.place(), row.id())).toList();
    }
  }

  private record InRange(LockedRows.Locked row, int state) {

    static InRange read(ResultSet row) throws SQLException {
      return new InRange(LockedRows.Locked.read(row), row.getInt(7));
    }

    Choice choice() {
      return new Choice(new Spot(state, row.queueId(), row.place()), row.id());
    }
  }

  /** The columns to read of a locked row, and their parameters. */
  record Select<T>(String columns, Sql.Reader<T> reader, List<Object> parameters) {}

  /** Locks the rows with these ids that are free and still at their spot. */
  abstract <T> List<T> lockAt(Sql sql, Select<T> select, Map<Spot, List<Long>> ids)
      throws SQLException;

  @Override
  final List<LockedRows.Locked> lockRange(Sql sql, String query, Object... parameters)
      throws SQLException {
    List<InRange> chosen = sql.list(query, InRange::read, parameters);
    // The size is not in the index, which rules out a scan of all of it.
    var ids = new Select<>("id, size ", row -> row.getLong(1), List.of());
    Set<Long> locked = new HashSet<>(lock(sql, ids, chosen.stream().map(InRange::choice).toList()));
    return chosen.stream().map(InRange::row).filter(row -> locked.contains(row.id())).toList();
  }

  @Override
  List<Row> lockReady(Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    Work<List<Choice>> first =
        on ->
            on.list(
                """
                SELECT place, id FROM rm_message WHERE state = {ready} AND queue_id = ?
                ORDER BY state, queue_id, place, id LIMIT ?
                """,
                row -> Choice.ready(queueId, row.getLong(1), row.getLong(2)),
                queueId,
                limit);
    return lockEvery(sql, first, inline);
  }

  @Override
  final List<Row> lockReady(Sql sql, long queueId, List<Row> keys, int inline, boolean wait)
      throws SQLException {
    return wait
        ? lockEvery(
            sql,
            on -> Choice.ready(queueId, ReadyRows.byKey(on, State.READY, queueId, keys, 0, "")),
            inline)
        : lockFree(sql, Choice.ready(queueId, keys), inline);
  }

  /**
   * Locks the chosen rows, in claiming order, and passes over none. A row that is locked is about
   * to move, so the choice is made again. If it stays locked, only the rows before it are returned.
   */
  private List<Row> lockEvery(Sql sql, Work<List<Choice>> choose, int inline) throws SQLException {
    long start = System.nanoTime();
    while (true) {
      List<Choice> chosen = choose.run(sql);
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

  private List<Row> lockFree(Sql sql, List<Choice> chosen, int inline) throws SQLException {
    List<Row> rows = lock(sql, new Select<>(Row.COLUMNS, Row::read, List.of(inline)), chosen);
    rows.sort(Row.ORDER);
    return rows;
  }

  private <T> List<T> lock(Sql sql, Select<T> select, List<Choice> chosen) throws SQLException {
    List<T> locked = new ArrayList<>(chosen.size());
    for (int from = 0; from < chosen.size(); from += PER_STATEMENT) {
      Map<Spot, List<Long>> ids = new LinkedHashMap<>();
      for (Choice one : chosen.subList(from, Math.min(from + PER_STATEMENT, chosen.size()))) {
        ids.computeIfAbsent(one.spot, spot -> new ArrayList<>()).add(one.id);
      }
      locked.addAll(lockAt(sql, select, ids));
    }
    return locked;
  }

  @Override
  final boolean hidesOpenTransactions() {
    return true;
  }

  /** The databases' own figures are estimates, which may be a day old. */
  @Override
  final long messageTableBytes(Sql sql) {
    return -1;
  }

  @Override
  final List<Heads.Head> heads(Sql sql, State first, State last) throws SQLException {
    return probes.between(sql, first, last);
  }
}
