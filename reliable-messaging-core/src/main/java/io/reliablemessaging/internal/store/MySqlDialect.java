package io.reliablemessaging.internal.store;

import io.reliablemessaging.ConfigurationException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * MariaDB and MySQL, on InnoDB. The provider's own transactions are READ COMMITTED and so lock no
 * gaps, and in the application's a message is only ever inserted or changed by its primary key.
 */
final class MySqlDialect extends ChoosingDialect {

  private final MySqlServer server;
  private final MySqlInserts inserts;

  MySqlDialect(MySqlServer server) {
    this.server = server;
    this.inserts = new MySqlInserts(server);
  }

  @Override
  String name() {
    return server.isMariaDb() ? "mariadb" : "mysql";
  }

  @Override
  String scripts() {
    return "mysql";
  }

  @Override
  Map<String, String> words() {
    return PartialIndexes.generated(
        Map.of(
            "keys",
            "json_table(?, '$[*]' COLUMNS (k bigint PATH '$')) AS wanted",
            "rows",
            MySqlStatements.ROWS,
            "locator",
            "NULL",
            "messages",
            "messages",
            "forUpdate",
            "FOR UPDATE",
            "skipLocked",
            "FOR UPDATE SKIP LOCKED",
            "insertNew",
            "INSERT IGNORE",
            "ifAbsent",
            ""));
  }

  @Override
  String adapt(String template) {
    return MySqlStatements.forceIndexes(template);
  }

  @Override
  String fit(String text, @Nullable Object[] parameters) {
    return MySqlStatements.listRows(text, parameters);
  }

  @Override
  void bindKeys(PreparedStatement statement, int index, long[] keys) throws SQLException {
    statement.setString(index, Arrays.toString(keys));
  }

  @Override
  int bindRows(PreparedStatement statement, int index, List<? extends RowKey> rows)
      throws SQLException {
    int next = index;
    for (RowKey row : rows) {
      statement.setLong(next++, row.id());
    }
    return next;
  }

  /** UNIX_TIMESTAMP goes through the session's time zone, and on some servers ends in 2038. */
  @Override
  long now(Sql sql) throws SQLException {
    return sql.number(
        "SELECT timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(6)) DIV 1000", 0);
  }

  @Override
  String qualifier(Connection connection) throws SQLException {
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

  /**
   * On MariaDB, a node that is suspended inside a transaction loses its locks with its lease. No
   * setting lasts for just one transaction, so a session that others may get is left alone.
   */
  @Override
  void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local)
      throws SQLException {
    if (!local) {
      // The application's DataSource may have set a wait for locks that suits only its own work.
      sql.update(
          "SET SESSION innodb_lock_wait_timeout = greatest(@@innodb_lock_wait_timeout, 50)"
              + (server.isMariaDb()
                  ? ", idle_transaction_timeout = " + seconds(lease.toNanos())
                  : ""));
    }
  }

  @Override
  void limit(PreparedStatement statement, long nanos) throws SQLException {
    statement.setQueryTimeout(seconds(nanos));
  }

  @Override
  void limitSilence(Connection connection, Duration limit) throws SQLException {
    connection.setNetworkTimeout(
        Runnable::run, (int) Math.min(limit.toMillis(), Integer.MAX_VALUE));
  }

  /** Rounds up, to at most the year that the servers allow. */
  static int seconds(long nanos) {
    return (int) Math.min(Math.max(nanos - 1, 0) / 1_000_000_000 + 1, 365 * 24 * 3600);
  }

  @Override
  boolean mayFollowCommit(SQLException failure) {
    return MySqlErrors.mayFollowCommit(failure);
  }

  /** With a binary log, recovery rolls back what is not in it, unless MariaDB syncs once more. */
  @Override
  @Nullable String unsyncedCommitsCure(Sql sql) throws SQLException {
    long flush = sql.number("SELECT @@innodb_flush_log_at_trx_commit", 1);
    if (flush == 0 || flush == 2) {
      return "innodb_flush_log_at_trx_commit=1";
    }
    return flush == 1 && sql.number("SELECT @@log_bin AND @@sync_binlog <> 1", 0) == 1
        ? "sync_binlog=1"
        : null;
  }

  /**
   * Under MariaDB's snapshot isolation, changing a row that was claimed after the application's
   * first read would roll its transaction back. The owner that each change names is guard enough.
   */
  @Override
  Sql joined(Connection connection, Templates templates) {
    if (!server.hasSnapshotIsolation()) {
      return super.joined(connection, templates);
    }
    return new Sql(connection, templates) {
      @Override
      <T> T prepared(String text, Use<T> use) throws SQLException {
        boolean changes = text.startsWith("UPDATE") || text.startsWith("DELETE");
        return super.prepared(
            changes ? "SET STATEMENT innodb_snapshot_isolation = OFF FOR " + text : text, use);
      }
    };
  }

  @Override
  boolean hasSlowInsert(Sql sql) throws SQLException {
    String mark = MySqlInserts.mark(sql);
    return sql.list(
            "SHOW PROCESSLIST",
            row -> row.getLong("Time") >= 1 && String.valueOf(row.getString("Info")).contains(mark))
        .contains(true);
  }

  /** The lock ends with its session, so a node that is killed frees it. */
  @Override
  int underSchemaLock(Sql sql, Work<Integer> migration) throws SQLException {
    // Locks are the server's, not one database's, and their names are short.
    String lock = "rm" + Keys.of(sql.templates().expand("rm_schema"));
    long seconds = Database.PATIENCE.toSeconds() - 1;
    if (sql.number("SELECT get_lock(?, ?)", 0, lock, seconds) != 1) {
      throw new SQLTimeoutException("another node has been migrating them for " + seconds + " s");
    }
    try {
      int version = migration.run(sql);
      sql.connection().commit();
      return version;
    } finally {
      sql.number("SELECT release_lock(?)", 0, lock);
    }
  }

  @Override
  boolean insertsInOneStatement() {
    return true;
  }

  @Override
  @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException {
    return inserts.insert(sql, batch);
  }

  @Override
  void insertUnclaimed(Sql sql, List<NewRow> rows, long now) throws SQLException {
    insert(sql, new Inserts.Batch(rows, new boolean[rows.size()], Map.of(), 0, now));
  }

  /** A bundle must fit a statement, in which each byte may take two. */
  @Override
  boolean hasBundles() {
    return server.isMariaDb() && server.maxPacket() >= 3L * Bundles.MAX_BYTES;
  }

  @Override
  void insertUnbundled(Sql sql, RowKey bundle, List<Row> messages) throws SQLException {
    MySqlInserts.insertUnbundled(sql, bundle, messages);
  }

  /**
   * By primary key, this would wait for a bundle that a listener has since begun to acknowledge.
   */
  @Override
  List<Row> lockBundles(Sql sql, State state, long queueId, List<Row> messages, String locking)
      throws SQLException {
    return MariaDbClaims.lockBundles(sql, state, queueId, messages, locking);
  }

  @Override
  @Nullable List<Row> lockInTurn(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return wait || !server.isMariaDb()
        ? lockReady(sql, queueId, bounds, limit, inline, wait)
        : MariaDbClaims.lockInTurn(sql, queueId, limit, inline);
  }

  /** A read from the head matches a prefix of the index exactly, and so locks no row past it. */
  @Override
  List<Row> lockReady(Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return wait
        ? super.lockReady(sql, queueId, bounds, limit, inline, true)
        : sql.list(ReadyRows.FROM_HEAD + "{skipLocked}", Row::read, inline, queueId, limit);
  }

  /** By primary key, a row would be locked even if it has been claimed meanwhile. */
  @Override
  <T> List<T> lockAt(Sql sql, Select<T> select, Map<Spot, List<Long>> ids) throws SQLException {
    String start = "SELECT " + select.columns() + "FROM rm_message FORCE INDEX (by_place) WHERE ";
    var text = new StringJoiner(" OR ", sql.templates().expand(start), " FOR UPDATE SKIP LOCKED");
    List<Object> parameters = new ArrayList<>(select.parameters());
    ids.forEach(
        (spot, here) -> {
          text.add(
              "state = ? AND queue_id = ? AND place = ? AND " + MySqlStatements.idIn(here.size()));
          Collections.addAll(parameters, spot.state(), spot.queueId(), spot.place());
          parameters.addAll(here);
        });
    return sql.query(text.toString(), select.reader(), parameters.toArray());
  }
}
