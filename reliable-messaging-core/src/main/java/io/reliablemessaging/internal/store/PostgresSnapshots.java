package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;

/** What keeps PostgreSQL's vacuum from removing deleted messages. */
public final class PostgresSnapshots {

  private static final String HOLDERS =
      """
      SELECT CASE WHEN backend_type = 'walsender' THEN 'standby' ELSE 'session' END
          || ' with pid ' || pid,
        coalesce(backend_xid, backend_xmin)::text,
        floor(extract(epoch FROM clock_timestamp() - xact_start) * 1000)::bigint
      FROM pg_stat_activity
      WHERE (datname = current_database() OR backend_type = 'walsender')
        AND coalesce(backend_xid, backend_xmin) IS NOT NULL AND pid <> pg_backend_pid()
        AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
      UNION ALL
      SELECT 'replication slot ' || slot_name, xmin::text, NULL
      FROM pg_replication_slots WHERE age(xmin) > 0
      UNION ALL
      SELECT 'prepared transaction ' || transaction::text, transaction::text,
        floor(extract(epoch FROM clock_timestamp() - prepared) * 1000)::bigint
      FROM pg_prepared_xacts WHERE database = current_database()
      """;

  private PostgresSnapshots() {}

  /**
   * Something that holds back vacuum.
   *
   * @param horizon the transaction id that it holds on to
   * @param millis for how long, or 0 where the server does not tell, as for another user's session
   */
  public record Holder(String name, String horizon, long millis) {}

  public static boolean appliesTo(Database database) {
    return database.templates().dialect() instanceof PostgresDialect;
  }

  public static List<Holder> holders(Sql sql) throws SQLException {
    return sql.list(HOLDERS, row -> new Holder(row.getString(1), row.getString(2), row.getLong(3)));
  }
}
