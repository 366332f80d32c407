package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Locks a queue's first ready rows on PostgreSQL. */
final class PostgresClaims {

  /** The nested loop is lazy, so no more rows are locked than the outer limit takes. */
  private static final String LOCK_READY =
      """
      SELECT ready.* FROM (SELECT unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]))
        range (from_place, from_id, to_place),
      LATERAL (
        SELECT %s FROM rm_message WHERE state = {ready} AND queue_id = ? AND %s
        ORDER BY place, id LIMIT ? %s) ready
      LIMIT ?
      """;

  private static final String LOCK_WAITING =
      LOCK_READY.formatted(Row.COLUMNS, PostgresBounds.FROM_BOUND, "{forUpdate}");
  private static final String LOCK_SKIPPING =
      LOCK_READY.formatted(Row.COLUMNS, PostgresBounds.FROM_BOUND, "{skipLocked}");

  /**
   * Adds whether a ready bundle that was not locked lies before the last row that was, or anywhere
   * if the limit was not reached. One snapshot serves both, so no split commits in between.
   */
  private static final String IN_TURN =
      """
      WITH locked AS MATERIALIZED (%s)
      SELECT locked.*, turn.passed FROM (
        SELECT (
          SELECT ahead.id <> ALL (own.ids)
          FROM (SELECT unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]))
            range (from_place, from_id, to_place),
          LATERAL (
            SELECT id FROM rm_message WHERE state = {ready} AND queue_id = ? AND %s
              AND (id = own.ids[?] OR messages > 1 AND id <> ALL (own.ids)) IS TRUE
            ORDER BY place, id LIMIT 1) ahead
          LIMIT 1)
        FROM (SELECT ARRAY(SELECT id FROM locked) OFFSET 0) own (ids) OFFSET 0) turn (passed)
      LEFT JOIN locked ON true
      """;

  private static final String WAITING_IN_TURN =
      IN_TURN.formatted(LOCK_WAITING, PostgresBounds.FROM_BOUND);
  private static final String SKIPPING_IN_TURN =
      IN_TURN.formatted(LOCK_SKIPPING, PostgresBounds.FROM_BOUND);

  private PostgresClaims() {}

  static List<Row> lockReady(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return sql.list(
        wait ? LOCK_WAITING : LOCK_SKIPPING,
        Row::read,
        lockParameters(queueId, bounds, limit, inline).toArray());
  }

  static @Nullable List<Row> lockInTurn(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    List<Object> parameters = lockParameters(queueId, bounds, limit, inline);
    parameters.addAll(PostgresBounds.ranges(bounds.ranges()));
    parameters.add(queueId);
    parameters.addAll(PostgresBounds.late(bounds.late()));
    parameters.add(limit);
    List<Row> rows = new ArrayList<>();
    List<Boolean> passed =
        sql.list(
            wait ? WAITING_IN_TURN : SKIPPING_IN_TURN,
            row -> {
              if (row.getObject(1) != null) {
                rows.add(Row.read(row));
              }
              return row.getBoolean("passed");
            },
            parameters.toArray());
    rows.sort(Row.ORDER);
    return passed.get(0) ? null : rows;
  }

  private static List<Object> lockParameters(long queueId, Bounds bounds, int limit, int inline) {
    List<Object> parameters = new ArrayList<>(PostgresBounds.ranges(bounds.ranges()));
    Collections.addAll(parameters, inline, queueId);
    parameters.addAll(PostgresBounds.late(bounds.late()));
    Collections.addAll(parameters, limit, limit);
    return parameters;
  }
}
