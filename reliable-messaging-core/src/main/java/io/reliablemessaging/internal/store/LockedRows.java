package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Locks chunks of messages without waiting for anyone, and changes rows that are locked. */
public final class LockedRows {

  private static final String EXPIRED =
      """
      FROM rm_message
      WHERE {expiry} BETWEEN 0 AND ? AND {notClaimed} ORDER BY {expiry} LIMIT ?
      """;

  private static final String SELECT_LOCKED = "SELECT " + Locked.COLUMNS + ", state ";

  private LockedRows() {}

  /** A locked row, without its message. */
  public record Locked(
      long id, @Nullable String locator, long queueId, long place, int size, int messages)
      implements RowKey {

    static final String COLUMNS = "id, {locator}, queue_id, place, size, {messages}";

    static Locked read(ResultSet row) throws SQLException {
      return new Locked(
          row.getLong(1),
          row.getString(2),
          row.getLong(3),
          row.getLong(4),
          row.getInt(5),
          row.getInt(6));
    }
  }

  /** Locks the first rows of one state and queue between two places, both included. */
  public static List<Locked> lock(
      Sql sql, State state, long queueId, long fromPlace, long toPlace, int limit)
      throws SQLException {
    return sql.dialect()
        .lockRange(
            sql,
            SELECT_LOCKED
                + """
        FROM rm_message WHERE state = ? AND queue_id = ? AND place >= ? AND place <= ?
        ORDER BY state, queue_id, place, id LIMIT ?
        """,
            state.code(),
            queueId,
            fromPlace,
            toPlace,
            limit);
  }

  /** Locks expired rows of any queue that no node holds. */
  public static List<Locked> lockExpired(Sql sql, long now, int limit) throws SQLException {
    return sql.dialect().lockRange(sql, SELECT_LOCKED + EXPIRED, now, limit);
  }

  /** Whether {@link #lockExpired} may find anything, in one statement that needs no transaction. */
  public static boolean anyExpired(Sql sql, long now) throws SQLException {
    return sql.number("SELECT 1 " + EXPIRED, 0, now, 1) == 1;
  }

  /** The rows that a node has claimed in a queue, which this does not lock. */
  public static List<RowKey> claimedBy(Sql sql, long queueId, long owner) throws SQLException {
    return sql.list(
        SELECT_LOCKED + "FROM rm_message WHERE state = {claimed} AND queue_id = ? AND place = ?",
        Locked::read,
        queueId,
        owner);
  }

  /** Finds rows at one place by id, for when their locators are stale or not known. */
  static List<? extends RowKey> locate(
      Sql sql, State state, long queueId, long place, List<? extends RowKey> rows)
      throws SQLException {
    if (rows.get(0).locator() == null) {
      return rows.stream().map(row -> new RowKey.Bare(row.id(), null)).toList();
    }
    return sql.list(
        """
        SELECT k, coalesce((SELECT {locator} FROM rm_message
          WHERE state = ? AND queue_id = ? AND place = ? AND id = k), '(0,0)')
        FROM {keys}
        """,
        RowKey.Bare::read,
        state.code(),
        queueId,
        place,
        Sql.KeySet.ids(rows));
  }

  public static List<Row> read(Sql sql, List<? extends RowKey> rows) throws SQLException {
    List<Row> found =
        sql.list(
            "SELECT " + Row.COLUMNS + "FROM rm_message WHERE {rows}",
            Row::read,
            Integer.MAX_VALUE,
            new Sql.RowSet(rows));
    found.sort(Comparator.comparingLong(Row::id));
    return found;
  }

  public static int delete(Sql sql, List<? extends RowKey> rows) throws SQLException {
    return change(sql, "DELETE FROM rm_message WHERE {rows}", rows);
  }

  /** Makes rows ready that were waiting. With {@code resumed} they go ahead of every priority. */
  public static int makeReady(Sql sql, List<? extends RowKey> rows, boolean resumed, long now)
      throws SQLException {
    return change(
        sql,
        """
        UPDATE rm_message SET state = {ready}, place = ? * {returned}, changed_at = ? WHERE {rows}
        """,
        rows,
        resumed ? 0 : 1,
        now);
  }

  /** Takes rows from a dead node. They may have been seen, but lose no attempt. */
  public static int recover(Sql sql, List<? extends RowKey> rows, boolean serial)
      throws SQLException {
    return change(
        sql,
        """
        UPDATE rm_message SET state = {ready}, place = ? * {returned},
          deliveries = deliveries + 1, recoveries = recoveries + 1
        WHERE {rows}
        """,
        rows,
        serial ? 0 : 1);
  }

  /** Takes rows from a living node. They lose no attempt, and are no crash suspects. */
  public static int release(Sql sql, List<? extends RowKey> rows, boolean serial)
      throws SQLException {
    return change(
        sql,
        """
        UPDATE rm_message SET state = {ready}, place = ? * {returned}, deliveries = deliveries + 1
        WHERE {rows}
        """,
        rows,
        serial ? 0 : 1);
  }

  /** Puts rows behind the current message of their group. */
  public static int park(Sql sql, List<? extends RowKey> rows) throws SQLException {
    return change(
        sql,
        """
        UPDATE rm_message SET state = {parked}, place = group_key, dedup_key = NULL,
          dedup_check = NULL
        WHERE {rows}
        """,
        rows);
  }

  /** Moves rows to a dead-letter queue, where they start afresh and never expire. */
  public static int deadLetter(
      Sql sql,
      List<? extends RowKey> rows,
      long fromQueueId,
      long toQueueId,
      String reason,
      long now)
      throws SQLException {
    return change(
        sql,
        """
        UPDATE rm_message SET origin_queue_id = coalesce(origin_queue_id, ?), queue_id = ?,
          dead_reason = ?, changed_at = ?, state = {ready}, place = {returned}, expires_at = NULL,
          deliveries = 0, attempts = 0, recoveries = 0, held_group = NULL, dedup_key = NULL,
          dedup_check = NULL
        WHERE {rows}
        """,
        rows,
        fromQueueId,
        toQueueId,
        reason,
        now);
  }

  /** A locked message as it is to be inserted in another store, for one of its queues. */
  public static NewRow copy(Sql sql, Row row, long queueId) throws SQLException {
    long correlationKey =
        sql.number(
            "SELECT correlation_key FROM rm_message WHERE {rows}", 0, new Sql.RowSet(List.of(row)));
    byte[] data = Objects.requireNonNull(row.data());
    return new NewRow(
        queueId, row.priority(), 0, 0, row.groupKey(), null, correlationKey, false, data);
  }

  /** Writes a dead letter whose message is locked in another store. */
  public static int insertDeadLetter(
      Sql sql,
      Sql other,
      Row row,
      long fromQueueId,
      long toQueueId,
      String reason,
      long owner,
      long now)
      throws SQLException {
    RowKey key = Inserts.insertClaimed(sql, copy(other, row, toQueueId), owner, row.sentAt());
    var claimed = new ClaimedRows(toQueueId, owner, List.of(key));
    claimed.countDelivery(sql, false, row.lastError());
    return deadLetter(sql, claimed.lock(sql), fromQueueId, toQueueId, reason, now);
  }

  static int change(Sql sql, String statement, List<? extends RowKey> rows, Object... values)
      throws SQLException {
    if (rows.isEmpty()) {
      return 0;
    }
    Object[] parameters = Arrays.copyOf(values, values.length + 1);
    parameters[values.length] = new Sql.RowSet(rows);
    return sql.update(statement, parameters);
  }
}
