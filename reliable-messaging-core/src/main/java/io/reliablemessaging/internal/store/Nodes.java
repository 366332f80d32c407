package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** The nodes that use a store. A node is alive for as long as its row exists. */
public final class Nodes {

  private Nodes() {}

  /** One incarnation of one process. */
  public record Node(long id, String host, long startedAt, long leaseUntil) {}

  /** Reads the database's time, on which all leases run. */
  public static long now(Sql sql, DatabaseClock clock) throws SQLException {
    return clock.synchronize(sql);
  }

  public static int register(Sql sql, Node node) throws SQLException {
    return sql.update(
        "INSERT INTO rm_node (id, host, started_at, lease_until) VALUES (?, ?, ?, ?)",
        node.id,
        node.host,
        node.startedAt,
        node.leaseUntil);
  }

  /** Returns false if the node has been judged dead. */
  public static boolean renew(Sql sql, long id, long leaseUntil) throws SQLException {
    return sql.update("UPDATE rm_node SET lease_until = ? WHERE id = ?", leaseUntil, id) == 1;
  }

  public static List<Node> all(Sql sql) throws SQLException {
    return sql.list(
        "SELECT id, host, started_at, lease_until FROM rm_node",
        row -> new Node(row.getLong(1), row.getString(2), row.getLong(3), row.getLong(4)));
  }

  public static Set<Long> living(Sql sql) throws SQLException {
    return Set.copyOf(sql.list("SELECT id FROM rm_node", row -> row.getLong(1)));
  }

  /** Removes a node unless its lease lasts until the time given. */
  public static boolean remove(Sql sql, long id, long lapsedBefore) throws SQLException {
    return sql.update("DELETE FROM rm_node WHERE id = ? AND lease_until < ?", id, lapsedBefore)
        == 1;
  }

  /** Sends a hint to the nodes of this system. Never inside an application's transaction. */
  public static int wakeUp(Sql sql, String payload) throws SQLException {
    sql.dialect().wakeUp(sql, sql.templates().prefix(), payload);
    return 0;
  }
}
