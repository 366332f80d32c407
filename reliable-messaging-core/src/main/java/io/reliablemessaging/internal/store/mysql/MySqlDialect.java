package io.reliablemessaging.internal.store.mysql;

import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.StoreException.Kind;
import io.reliablemessaging.internal.store.jdbc.Dialect;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Link;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Bundles;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.PreparedStatementCallback;

/** MariaDB 10.6 and MySQL 8, or later. */
public final class MySqlDialect extends Dialect {

  private static final int ERROR_DURING_COMMIT = 1180;

  private final MySqlServer server;

  /** Either driver can reach either server. */
  public static final class Detector implements Dialect.Detector {

    @Override
    public String oldest() {
      return "MariaDB 10.6, MySQL 8";
    }

    @Override
    public @Nullable Dialect detect(DatabaseMetaData product) throws SQLException {
      MySqlServer server = MySqlServer.of(product);
      return server == null ? null : new MySqlDialect(server);
    }
  }

  private MySqlDialect(MySqlServer server) {
    super(
        server.isMariaDb() ? "mariadb" : "mysql",
        "`" + server.database().replace("`", "``") + "`.",
        // A bundle must fit a statement, in which each byte may take two.
        server.isMariaDb() && server.maxPacket() >= 3L * Bundles.MAX_BYTES
            ? Set.of(Trait.ATOMIC_INSERT, Trait.BUNDLES)
            : Set.of(Trait.ATOMIC_INSERT),
        "org.mariadb.jdbc.Connection",
        "com.mysql.cj.jdbc.ConnectionImpl");
    this.server = server;
  }

  @Override
  protected JdbcRows rows(Sql sql) {
    return new MySqlRows(sql, server);
  }

  /**
   * MariaDB turns a list of a thousand values, or 500 pairs, into a subquery that no index serves.
   */
  @Override
  protected int maxListLength() {
    return 499;
  }

  /**
   * On MariaDB, a node that is suspended inside a transaction loses its locks with its lease. No
   * setting lasts for just one transaction, so a session that others may get is left alone.
   */
  @Override
  protected void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local) {
    if (!local) {
      String idle =
          server.isMariaDb() ? ", idle_transaction_timeout = " + seconds(lease.toNanos()) : "";
      sql.command(sql.bound("configure").text() + idle);
    }
  }

  @Override
  protected void limit(PreparedStatement statement, long nanos) throws SQLException {
    statement.setQueryTimeout(seconds(nanos));
  }

  @Override
  protected void limitSilence(Connection connection, Duration limit) throws SQLException {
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
  protected Link joined(Connection connection) {
    return new Link(connection) {
      @Override
      public <T> T prepared(String text, PreparedStatementCallback<T> use) throws SQLException {
        boolean exempt =
            server.hasSnapshotIsolation()
                && (text.startsWith("UPDATE")
                    || text.startsWith("DELETE")
                    || text.endsWith("FOR UPDATE"));
        return super.prepared(
            exempt ? "SET STATEMENT innodb_snapshot_isolation = OFF FOR " + text : text, use);
      }
    };
  }

  @Override
  protected void checkSize(NewMessage message) {
    server.rowLength(message.data());
  }

  @Override
  protected void keepingLastId(Sql sql, Runnable insert) {
    String last = sql.command("SELECT LAST_INSERT_ID()").get(0);
    insert.run();
    sql.update(new Sql.Bound("DO LAST_INSERT_ID(?)", List.of(new BigDecimal(last))));
  }

  @Override
  protected boolean mayRollBackTransaction() {
    return true;
  }

  @Override
  protected boolean rollsBackTransaction(SQLException failure) {
    return switch (failure.getErrorCode()) {
      // A deadlock, a full lock table, and a row that has changed since the snapshot
      case 1213, 1206, 1020 -> true;
      case 1205 -> server.timeoutEndsTransaction();
      default -> false;
    };
  }

  /** The lock ends with its session, so a node that is killed frees it. */
  @Override
  protected void underSchemaLock(Sql sql, Runnable migration) {
    // Locks are the server's, not one database's, and their names are short.
    String lock = "rm" + Keys.of(sql.statements().table("schema"));
    long seconds = seconds(sql.link().timeoutNanos()) - 1L;
    if (sql.number("lock-schema", 0, lock, seconds) != 1) {
      throw new Sql.Failure(
          new SQLTimeoutException("another node has been migrating them for " + seconds + " s"));
    }
    String usualWait = sql.command("SELECT @@lock_wait_timeout").get(0);
    try {
      sql.command("SET SESSION lock_wait_timeout = 2");
      migration.run();
      sql.command("COMMIT");
    } finally {
      sql.command("SET SESSION lock_wait_timeout = " + usualWait);
      sql.number("unlock-schema", 0, lock);
    }
  }

  @Override
  protected boolean hasSlowInsert(Sql sql) {
    String mark = MySqlRows.mark(sql);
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
  protected boolean mayFollowCommit(SQLException e) {
    return e.getErrorCode() == ERROR_DURING_COMMIT
        || (e.getErrorCode() == 0 && !(e instanceof SQLDataException));
  }

  @Override
  protected @Nullable Kind kindOf(SQLException failure) {
    return switch (failure.getErrorCode()) {
      // A killed connection on MariaDB, whose driver reports it as a time-out, and on MySQL
      case 1927, 3169 -> Kind.UNAVAILABLE;
      // A wait for a lock, and MariaDB's max_statement_time
      case 1205, 1969 -> Kind.TIMEOUT;
      // A full disk, and a full table
      case 1021, 1114 -> Kind.FULL;
      default -> null;
    };
  }
}
