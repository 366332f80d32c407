package io.reliablemessaging.internal.store;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.ClassUtils;

/** Looks through pools and wrappers at the database session behind a connection. */
final class Sessions {

  private static final List<Class<?>> DRIVER_TYPES = new ArrayList<>();

  static {
    ClassLoader loader = Sessions.class.getClassLoader();
    for (String name :
        List.of(
            "org.postgresql.core.BaseConnection",
            "org.mariadb.jdbc.Connection",
            "com.mysql.cj.jdbc.ConnectionImpl",
            "org.h2.jdbc.JdbcConnection")) {
      if (ClassUtils.isPresent(name, loader)) {
        DRIVER_TYPES.add(ClassUtils.resolveClassName(name, loader));
      }
    }
  }

  private Sessions() {}

  /** The driver's own connection, or the one given if it does not tell. */
  static Connection physical(Connection connection) throws SQLException {
    for (Class<?> type : DRIVER_TYPES) {
      if (connection.isWrapperFor(type) && connection.unwrap(type) instanceof Connection own) {
        return own;
      }
    }
    return connection;
  }

  /**
   * Differs between sessions in which the store's qualified table names mean different tables, even
   * if one database is a copy of the other. No table is read, so no lock is taken.
   */
  static String place(Connection connection, Dialect dialect) throws SQLException {
    if (dialect instanceof PostgresDialect) {
      return strings(
              connection,
              "SELECT current_database() || ' ' || extract(epoch FROM pg_postmaster_start_time())")
          .toString();
    }
    if (dialect instanceof MySqlDialect) {
      return strings(
              connection,
              """
              SHOW GLOBAL VARIABLES WHERE Variable_name IN
                ('hostname', 'port', 'datadir', 'server_id', 'server_uid', 'server_uuid')
              """)
          .toString();
    }
    String path = strings(connection, "SELECT COALESCE(DATABASE_PATH(), '')").get(0);
    return path.isEmpty() ? connection.getMetaData().getURL() : path;
  }

  /** The statements that take a session back to before {@link Dialect#configure} and listening. */
  static List<String> undo(Connection connection, Templates templates) throws SQLException {
    Dialect dialect = templates.dialect();
    if (dialect instanceof PostgresDialect) {
      List<String> undo =
          strings(
              connection,
              """
              SELECT CASE source WHEN 'session' THEN format('SET %s = %L', name, setting)
                ELSE 'RESET ' || name END
              FROM pg_settings WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout',
                'enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit',
                'max_parallel_workers_per_gather', 'plan_cache_mode', 'synchronous_commit',
                'default_transaction_isolation')
              """);
      undo.add("UNLISTEN " + templates.prefix() + "wake");
      return undo;
    }
    if (dialect instanceof MySqlDialect) {
      return strings(
              connection,
              """
              SHOW SESSION VARIABLES
              WHERE Variable_name IN ('idle_transaction_timeout', 'innodb_lock_wait_timeout')
              """)
          .stream()
          .map(setting -> "SET SESSION " + setting)
          .toList();
    }
    return strings(
        connection,
        """
        SELECT 'SET LOCK_TIMEOUT ' || LOCK_TIMEOUT() UNION ALL
        SELECT 'SET QUERY_TIMEOUT ' || SETTING_VALUE FROM INFORMATION_SCHEMA.SETTINGS
        WHERE SETTING_NAME = 'QUERY_TIMEOUT'
        """);
  }

  /** A row of two columns reads as {@code name = value}. */
  private static List<String> strings(Connection connection, String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      boolean pairs = rows.getMetaData().getColumnCount() == 2;
      List<String> strings = new ArrayList<>();
      while (rows.next()) {
        strings.add(pairs ? rows.getString(1) + " = " + rows.getString(2) : rows.getString(1));
      }
      return strings;
    }
  }
}
