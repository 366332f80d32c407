package io.reliablemessaging.internal.store;

import java.sql.SQLException;

/**
 * The one row of {@code rm_schema}, which is missing after a test's cleaner has emptied every
 * table. It comes back with the time in microseconds as the catalog's revision: that is above every
 * revision that a running node knows, and tells all nodes when the store was emptied.
 */
public final class SchemaRow {

  public static final long MISSING = -1;

  private SchemaRow() {}

  public static long revision(Sql sql) throws SQLException {
    return sql.number("SELECT catalog_revision FROM rm_schema WHERE id = 1", MISSING);
  }

  public static int restore(Sql sql) throws SQLException {
    return sql.update(
        """
        {insertNew} INTO rm_schema (id, version, oldest_compatible, catalog_revision)
        VALUES (1, ?, ?, ?) {ifAbsent}
        """,
        Schema.VERSION,
        Schema.VERSION,
        sql.dialect().now(sql) * 1000);
  }

  /** Whether the store was emptied after this time on the database's clock. */
  public static boolean wasEmptiedSince(Sql sql, long millis) throws SQLException {
    long revision = revision(sql);
    return revision == MISSING || revision / 1000 >= millis;
  }
}
