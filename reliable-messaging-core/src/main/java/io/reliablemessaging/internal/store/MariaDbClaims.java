package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Locks rows that a plain read has found, by their entries in the index. A locking scan would meet
 * a sender's uncommitted row and have InnoDB record its lock, which a rollback to a savepoint then
 * turns into a lock on the gap where others insert.
 */
final class MariaDbClaims {

  private static final String FIRST =
      """
      SELECT place, id, messages FROM rm_message WHERE state = {ready} AND queue_id = ?
      ORDER BY state, queue_id, place, id LIMIT ?
      """;

  private static final String SELECT =
      "SELECT " + Row.COLUMNS + "FROM rm_message FORCE INDEX (by_place) WHERE ";

  private record Entry(long place, long id, boolean bundle) {}

  private MariaDbClaims() {}

  /** See {@link ReadyRows#lockInTurn}. Reads further ahead while too many rows are taken. */
  static @Nullable List<Row> lockInTurn(Sql sql, long queueId, int limit, int inline)
      throws SQLException {
    for (long reach = limit; ; reach *= 8) {
      List<Entry> first =
          sql.list(
              FIRST,
              row -> new Entry(row.getLong(1), row.getLong(2), row.getInt(3) > 1),
              queueId,
              reach);
      List<Row> rows = lock(sql, State.READY, queueId, first, limit, inline, "{skipLocked}");
      if (passesBundle(first, rows, limit)) {
        return null;
      }
      if (rows.size() == limit || first.size() < reach) {
        return rows;
      }
    }
  }

  private static boolean passesBundle(List<Entry> first, List<Row> rows, int limit) {
    Set<Long> locked = rows.stream().map(Row::id).collect(Collectors.toSet());
    return first.stream()
        .takeWhile(entry -> rows.size() < limit || entry.id != rows.get(limit - 1).id())
        .anyMatch(entry -> entry.bundle && !locked.contains(entry.id));
  }

  /** See {@link Dialect#lockBundles}. */
  static List<Row> lockBundles(
      Sql sql, State state, long queueId, List<Row> messages, String locking) throws SQLException {
    Set<Entry> bundles = new LinkedHashSet<>();
    for (Row message : messages) {
      RowKey bundle = message.bundle();
      if (bundle != null) {
        bundles.add(new Entry(message.place(), bundle.id(), true));
      }
    }
    return lock(
        sql, state, queueId, List.copyOf(bundles), bundles.size(), Bundles.MAX_BYTES, locking);
  }

  /** Locks the first of the entries that are still there, and returns them in claiming order. */
  private static List<Row> lock(
      Sql sql,
      State state,
      long queueId,
      List<Entry> entries,
      int limit,
      int inline,
      String locking)
      throws SQLException {
    List<Row> rows = new ArrayList<>();
    int step = ChoosingDialect.PER_STATEMENT;
    for (int from = 0; from < entries.size() && rows.size() < limit; from += step) {
      Map<Long, List<Long>> places = new LinkedHashMap<>();
      for (Entry entry : entries.subList(from, Math.min(from + step, entries.size()))) {
        places.computeIfAbsent(entry.place, place -> new ArrayList<>()).add(entry.id);
      }
      // The ranges are read in the index's order. ORDER BY might make one scan of them.
      var text =
          new StringJoiner(
              " OR ",
              sql.templates().expand(SELECT),
              " LIMIT ? " + sql.templates().expand(locking));
      List<Object> parameters = new ArrayList<>(List.of(inline));
      places.forEach(
          (place, ids) -> {
            text.add(
                "state = ? AND queue_id = ? AND place = ? AND " + MySqlStatements.idIn(ids.size()));
            Collections.addAll(parameters, state.code(), queueId, place);
            parameters.addAll(ids);
          });
      parameters.add(limit - rows.size());
      rows.addAll(sql.query(text.toString(), Row::read, parameters.toArray()));
    }
    rows.sort(Row.ORDER);
    return rows;
  }
}
