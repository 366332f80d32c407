package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What nodes tell operators. It is apart from their leases, so that it can never delay one. */
public final class Reports {

  private Reports() {}

  /** A node, and its report if it has written one. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Reported(long id, String host, long startedAt, byte @Nullable [] report) {}

  /** A node's first report also clears away those of nodes that are gone. */
  public static int write(Sql sql, long nodeId, byte[] report) throws SQLException {
    if (sql.update("UPDATE rm_report SET report = ? WHERE node_id = ?", report, nodeId) == 1) {
      return 1;
    }
    for (long gone :
        sql.list(
            "SELECT node_id FROM rm_report WHERE node_id NOT IN (SELECT id FROM rm_node)",
            row -> row.getLong(1))) {
      sql.update("DELETE FROM rm_report WHERE node_id = ?", gone);
    }
    return sql.update(
        "{insertNew} INTO rm_report (node_id, report) VALUES (?, ?) {ifAbsent}", nodeId, report);
  }

  public static List<Reported> ofLivingNodes(Sql sql, long now) throws SQLException {
    return sql.list(
        """
        SELECT id, host, started_at, report FROM rm_node LEFT JOIN rm_report ON node_id = id
        WHERE lease_until >= ?
        """,
        row -> new Reported(row.getLong(1), row.getString(2), row.getLong(3), row.getBytes(4)),
        now);
  }
}
