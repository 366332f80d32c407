package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one node has claimed in one queue. Every change is fenced: it touches a row only
 * while that node still owns it, and returns how many it touched.
 */
public record ClaimedRows(long queueId, long owner, List<? extends RowKey> rows) {

  private static final String FENCED = "WHERE {rows} AND state + 0 = {claimed} AND place + 0 = ?";

  private static final String DELIVER =
      "UPDATE rm_message SET state = {delivered}, place = ?, held_group = NULL ";

  /** What an acknowledgement leaves of a message. */
  public enum Remains {
    NOTHING,
    /** A delete-pending row. Small data goes now, where keeping it would mean copying it. */
    ROW,
    /** A delete-pending row that can be inspected and replayed. */
    MESSAGE
  }

  public int acknowledge(Sql sql, Remains remains, long now) throws SQLException {
    return switch (remains) {
      case NOTHING -> change(sql, "DELETE FROM rm_message " + FENCED);
      case ROW -> change(sql, DELIVER + "{dropSmallData} " + FENCED, now);
      case MESSAGE -> change(sql, DELIVER + FENCED, now);
    };
  }

  /** Makes unseen messages ready again, ahead of the fresh ones of their priority. */
  public int giveBack(Sql sql, boolean serial) throws SQLException {
    return change(
        sql,
        "UPDATE rm_message SET state = {ready}, place = ? * {returned} " + FENCED,
        serial ? 0 : 1);
  }

  /** Records the failed delivery of one message, which stays claimed. */
  public int countDelivery(Sql sql, boolean attempt, @Nullable String error) throws SQLException {
    return change(
        sql,
        """
        UPDATE rm_message SET deliveries = deliveries + 1, attempts = attempts + ?,
          last_error = CASE WHEN origin_queue_id IS NULL THEN coalesce(?, last_error)
            ELSE last_error END
        """
            + FENCED,
        attempt ? 1 : 0,
        Sql.utf8(error));
  }

  /** Lets the messages wait for a redelivery. They keep holding their group. */
  public int retryAt(Sql sql, long dueAt) throws SQLException {
    return change(sql, "UPDATE rm_message SET state = {retrying}, place = ? " + FENCED, dueAt);
  }

  /** Locks the rows that the node still owns, for {@link LockedRows}. */
  public List<Row> lock(Sql sql) throws SQLException {
    return sql.list(
        "SELECT " + Row.COLUMNS + "FROM rm_message " + FENCED + " {forUpdate}",
        Row::read,
        0,
        new Sql.RowSet(relocate(sql)),
        owner);
  }

  /**
   * Splits the bundles that the node still owns, and returns the keys of these messages of them.
   */
  public List<? extends RowKey> split(Sql sql, List<? extends RowKey> messages)
      throws SQLException {
    for (Row bundle : lock(sql)) {
      Bundles.split(sql, bundle);
    }
    return LockedRows.locate(sql, State.CLAIMED, queueId, owner, messages);
  }

  /** Locks those that the node still owns and nobody else has locked, without waiting. */
  public List<RowKey> lockFree(Sql sql) throws SQLException {
    return sql.list(
        "SELECT " + LockedRows.Locked.COLUMNS + " FROM rm_message " + FENCED + " {skipLocked}",
        LockedRows.Locked::read,
        new Sql.RowSet(rows),
        owner);
  }

  private int change(Sql sql, String statement, Object... values) throws SQLException {
    Object[] parameters = Arrays.copyOf(values, values.length + 2);
    parameters[values.length] = new Sql.RowSet(rows);
    parameters[values.length + 1] = owner;
    int changed = sql.update(statement, parameters);
    if (changed < rows.size() && rows.get(0).locator() != null) {
      parameters[values.length] = new Sql.RowSet(relocate(sql));
      changed += sql.update(statement, parameters);
    }
    return changed;
  }

  /** Finds rows by id, for when an update or a rewrite of the table has moved them. */
  private List<? extends RowKey> relocate(Sql sql) throws SQLException {
    return LockedRows.locate(sql, State.CLAIMED, queueId, owner, rows);
  }
}
