package io.reliablemessaging.internal.store.mysql;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.jdbc.Dialect;
import io.reliablemessaging.internal.store.jdbc.HeadProbes;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Link;
import io.reliablemessaging.internal.store.jdbc.Link.Use;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Bundles;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** MariaDB 10.6 and MySQL 8, or later. */
public final class MySqlDialect implements Dialect {

  private static final int ERROR_DURING_COMMIT = 1180;

  private final MySqlServer server;
  private final HeadProbes probes = new HeadProbes();
  private final Set<Trait> traits = EnumSet.of(Trait.ATOMIC_INSERT);

  /** Either driver can reach either server. */
  public static final class Detector implements Dialect.Detector {

    @Override
    public @Nullable Dialect detect(DatabaseMetaData product) throws SQLException {
      MySqlServer server =
          Set.of("MariaDB", "MySQL").contains(product.getDatabaseProductName())
              ? MySqlServer.of(product)
              : null;
      return server != null && server.skipsLockedRows() ? new MySqlDialect(server) : null;
    }
  }

  private MySqlDialect(MySqlServer server) {
    this.server = server;
    // A bundle must fit a statement, in which each byte may take two.
    if (server.isMariaDb() && server.maxPacket() >= 3L * Bundles.MAX_BYTES) {
      traits.add(Trait.BUNDLES);
    }
  }

  @Override
  public String name() {
    return server.isMariaDb() ? "mariadb" : "mysql";
  }

  @Override
  public String scripts() {
    return "mysql";
  }

  @Override
  public Set<Trait> traits() {
    return traits;
  }

  @Override
  public JdbcRows rows(Sql sql) {
    return new MySqlRows(sql, probes, server);
  }

  @Override
  public Object list(long[] ids) {
    return Arrays.stream(ids).boxed().toList();
  }

  /**
   * MariaDB turns a list of a thousand values, or 500 pairs, into a subquery that no index serves.
   */
  @Override
  public int maxListLength() {
    return 499;
  }

  @Override
  public String qualifier(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT database()")) {
      String database = row.next() ? row.getString(1) : null;
      if (database == null) {
        throw new ConfigurationException(
            "The JDBC URL names no database to keep the queues in.",
            "Add the database's name to spring.datasource.url.");
      }
      return "`" + database.replace("`", "``") + "`.";
    }
  }

  @Override
  public List<String> driverTypes() {
    return List.of("org.mariadb.jdbc.Connection", "com.mysql.cj.jdbc.ConnectionImpl");
  }

  /**
   * On MariaDB, a node that is suspended inside a transaction loses its locks with its lease. No
   * setting lasts for just one transaction, so a session that others may get is left alone.
   */
  @Override
  public void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local) {
    if (!local) {
      // The application's DataSource may have set a wait for locks that suits only its own work.
      sql.command(
          "SET SESSION innodb_lock_wait_timeout = greatest(@@innodb_lock_wait_timeout, 50)"
              + (server.isMariaDb()
                  ? ", idle_transaction_timeout = " + seconds(lease.toNanos())
                  : ""));
    }
  }

  @Override
  public List<String> undo(Sql sql) {
    return sql.strings("session-settings").stream()
        .map(setting -> "SET SESSION " + setting)
        .toList();
  }

  @Override
  public void limit(PreparedStatement statement, long nanos) throws SQLException {
    statement.setQueryTimeout(seconds(nanos));
  }

  @Override
  public void limitSilence(Connection connection, Duration limit) throws SQLException {
    connection.setNetworkTimeout(
        Runnable::run, (int) Math.min(limit.toMillis(), Integer.MAX_VALUE));
  }

  /** Rounds up, to at most the year that the servers allow. */
  static int seconds(long nanos) {
    return (int) Math.min(Math.max(nanos - 1, 0) / 1_000_000_000 + 1, 365 * 24 * 3600);
  }

  /**
   * Under MariaDB's snapshot isolation, changing a row that was claimed after the application's
   * first read would roll its transaction back. The owner that each change names is guard enough.
   */
  @Override
  public Link joined(Connection connection) {
    return new Link(connection) {
      @Override
      public <T> T prepared(String text, Use<T> use) throws SQLException {
        boolean exempt =
            server.hasSnapshotIsolation()
                && (text.startsWith("UPDATE") || text.startsWith("DELETE"));
        return super.prepared(
            exempt ? "SET STATEMENT innodb_snapshot_isolation = OFF FOR " + text : text, use);
      }
    };
  }

  /** The lock ends with its session, so a node that is killed frees it. */
  @Override
  public void underSchemaLock(Sql sql, Runnable migration) {
    // Locks are the server's, not one database's, and their names are short.
    String lock = "rm" + Keys.of(sql.statements().table("schema"));
    long seconds = Tuning.SLOW_WORK.toSeconds() - 1;
    if (sql.number("lock-schema", 0, lock, seconds) != 1) {
      throw new Sql.Failure(
          new SQLTimeoutException("another node has been migrating them for " + seconds + " s"));
    }
    try {
      migration.run();
      sql.act(Connection::commit);
    } finally {
      sql.number("unlock-schema", 0, lock);
    }
  }

  @Override
  public boolean hasSlowInsert(Sql sql) {
    String mark = MySqlInserts.mark(sql);
    return sql.list(
            "processes",
            row -> row.getLong("Time") >= 1 && String.valueOf(row.getString("Info")).contains(mark))
        .contains(true);
  }

  /**
   * An error with no code is not the server's. MySQL's driver throws one when its own timer has run
   * out, even if the statement then succeeded. Bad data is refused before it is sent.
   */
  @Override
  public boolean mayFollowCommit(SQLException e) {
    return e.getErrorCode() == ERROR_DURING_COMMIT
        || (e.getErrorCode() == 0 && !(e instanceof SQLDataException));
  }

  @Override
  public StoreException.@Nullable Kind kindOf(SQLException failure) {
    return switch (failure.getErrorCode()) {
      // A killed connection on MariaDB, whose driver reports it as a time-out, and on MySQL
      case 1927, 3169 -> StoreException.Kind.UNAVAILABLE;
      // A wait for a lock, and MariaDB's max_statement_time
      case 1205, 1969 -> StoreException.Kind.TIMEOUT;
      // A full disk, and a full table
      case 1021, 1114 -> StoreException.Kind.FULL;
      default -> null;
    };
  }
}
