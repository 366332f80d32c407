package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;

/** Reads messages for an operator, and changes those that {@link #lock} has locked. */
public final class AdminRows {

  private AdminRows() {}

  /**
   * Reads rows in the index's order, from a place and id on. {@code inline} is the largest data.
   */
  public static List<Row> from(
      Sql sql, State state, long queueId, long place, long id, int limit, int inline)
      throws SQLException {
    var range = new Bounds.Range(place, id, Long.MAX_VALUE);
    return ReadyRows.page(sql, state, queueId, range, limit, inline);
  }

  /** Locks the rows that are still where they were read, and that nobody else is changing. */
  public static List<RowKey> lock(Sql sql, State state, long queueId, List<Row> rows)
      throws SQLException {
    // A claim locks a ready bundle only briefly, and may leave most of its messages ready.
    String locking = state == State.READY ? "{forUpdate}" : "{skipLocked}";
    return sql.list(
        """
        SELECT id, {locator} FROM rm_message
        WHERE {rows} AND state + 0 = ? AND queue_id + 0 = ? {skipLocked}
        """,
        RowKey.Bare::read,
        new Sql.RowSet(Bundles.separate(sql, state, queueId, rows, locking)),
        state.code(),
        queueId);
  }

  /** Returns dead letters to their queue. All but expired ones may have been seen there. */
  public static int redrive(Sql sql, List<RowKey> rows, long toQueueId, long now)
      throws SQLException {
    // MySQL assigns from left to right, so dead_reason is read before it is cleared.
    return LockedRows.change(
        sql,
        """
        UPDATE rm_message SET deliveries = CASE WHEN dead_reason = 'expired' THEN 0 ELSE 1 END,
          queue_id = ?, state = {ready}, place = {returned}, changed_at = ?, attempts = 0,
          recoveries = 0, held_group = NULL, origin_queue_id = NULL, dead_reason = NULL,
          last_error = NULL
        WHERE {rows}
        """,
        rows,
        toQueueId,
        now);
  }

  /** Makes delivered rows ready again, unless their data was not kept. */
  public static int replay(Sql sql, List<RowKey> rows, long now) throws SQLException {
    return LockedRows.change(
        sql,
        """
        UPDATE rm_message SET state = {ready}, place = {returned}, changed_at = ?,
          deliveries = deliveries + 1, attempts = 0, recoveries = 0, expires_at = NULL
        WHERE {rows} AND {data} IS NOT NULL
        """,
        rows,
        now);
  }
}
