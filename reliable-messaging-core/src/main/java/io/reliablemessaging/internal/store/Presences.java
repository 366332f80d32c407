package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;

/**
 * Which nodes use a client id or consume a subscription. A row counts only while its node lives.
 * Writers hold the {@link Queues#nextRevision turn to change queues}.
 */
public final class Presences {

  private Presences() {}

  public static int add(Sql sql, long key, long node) throws SQLException {
    remove(sql, key, node);
    return sql.update("INSERT INTO rm_presence (held_key, node_id) VALUES (?, ?)", key, node);
  }

  public static int remove(Sql sql, long key, long node) throws SQLException {
    return sql.update("DELETE FROM rm_presence WHERE held_key = ? AND node_id = ?", key, node);
  }

  /** The hosts of the other living nodes that hold a key. */
  public static List<String> others(Sql sql, long key, long node) throws SQLException {
    return sql.list(
        """
        SELECT n.host FROM rm_presence p JOIN rm_node n ON n.id = p.node_id
        WHERE p.held_key = ? AND p.node_id <> ?
        """,
        row -> row.getString(1),
        key,
        node);
  }

  public static List<Long> of(Sql sql, long node) throws SQLException {
    return sql.list(
        "SELECT held_key FROM rm_presence WHERE node_id = ?", row -> row.getLong(1), node);
  }

  public static boolean anyOfDeadNodes(Sql sql) throws SQLException {
    return sql.number(
            "SELECT count(*) FROM rm_presence WHERE node_id NOT IN (SELECT id FROM rm_node)", 0)
        > 0;
  }

  public static int removeOfDeadNodes(Sql sql) throws SQLException {
    return sql.update("DELETE FROM rm_presence WHERE node_id NOT IN (SELECT id FROM rm_node)");
  }
}
