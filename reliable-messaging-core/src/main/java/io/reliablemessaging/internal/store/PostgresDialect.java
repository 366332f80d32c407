package io.reliablemessaging.internal.store;

import io.reliablemessaging.ConfigurationException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * PostgreSQL. A queue's statistics are always wrong, so every statement is written to have one
 * possible plan once sequential scans and sorts are off: rows are found by {@code ctid}, and
 * conditions that must not pick an index are written as {@code column + 0}.
 */
final class PostgresDialect extends Dialect {

  /** The sub-selects hide the arrays' sizes, so one plan serves all. IS TRUE rules out a join. */
  private static final String ROWS =
      "ctid = ANY ((SELECT ?::text[]::tid[])::tid[])"
          + " AND (id IN (SELECT unnest((SELECT ?::bigint[])))) IS TRUE";

  private static final OneRow ONE_ROW = new OneRow(ROWS, "ctid = ?::text::tid AND id + 0 = ?");

  /** {@link Sessions#undo} names the same settings. */
  private static final String CONFIGURE =
      """
      SELECT set_config(name, value, ?) FROM (VALUES
        ('statement_timeout', ?), ('idle_in_transaction_session_timeout', ?),
        ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_sort', 'off'),
        ('jit', 'off'), ('max_parallel_workers_per_gather', '0'),
        ('plan_cache_mode', 'force_generic_plan'),
        ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'))
      ) AS settings (name, value)
      """;

  private static final String HEADS =
      """
      WITH RECURSIVE head AS (
        (SELECT state, queue_id, place FROM rm_message WHERE state BETWEEN ? AND ?
         ORDER BY state, queue_id, place LIMIT 1)
        UNION ALL
        SELECT next.* FROM head, LATERAL (
          (SELECT state, queue_id, place FROM rm_message
           WHERE state = head.state AND queue_id > head.queue_id ORDER BY queue_id, place LIMIT 1)
          UNION ALL
          (SELECT state, queue_id, place FROM rm_message
           WHERE state > head.state AND state <= ? ORDER BY state, queue_id, place LIMIT 1)
          LIMIT 1) next)
      SELECT * FROM head
      """;

  @Override
  String name() {
    return "postgresql";
  }

  @Override
  Map<String, String> words() {
    return Map.of(
        "keys",
        "unnest(?::bigint[]) AS keys (k)",
        "rows",
        ROWS,
        "locator",
        "ctid",
        "forUpdate",
        "FOR UPDATE",
        "skipLocked",
        "FOR UPDATE SKIP LOCKED",
        "insertNew",
        "INSERT",
        "ifAbsent",
        "ON CONFLICT DO NOTHING");
  }

  @Override
  String fit(String text, @Nullable Object[] parameters) {
    return ONE_ROW.fit(text, parameters);
  }

  @Override
  void bindKeys(PreparedStatement statement, int index, long[] keys) throws SQLException {
    statement.setObject(index, keys);
  }

  @Override
  int bindRows(PreparedStatement statement, int index, List<? extends RowKey> rows)
      throws SQLException {
    if (rows.size() == 1) {
      statement.setString(index, rows.get(0).locator());
      statement.setLong(index + 1, rows.get(0).id());
      return index + 2;
    }
    String[] locators = new String[rows.size()];
    Arrays.setAll(locators, i -> rows.get(i).locator());
    statement.setObject(index, locators);
    return super.bindRows(statement, index + 1, rows);
  }

  @Override
  long now(Sql sql) throws SQLException {
    return sql.number("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint", 0);
  }

  @Override
  String qualifier(Connection connection) throws SQLException {
    String schema = connection.getSchema();
    if (schema == null) {
      throw new ConfigurationException(
          "The database user's search_path names no schema that exists.",
          "Create the schema, or correct currentSchema in the JDBC URL.");
    }
    return connection.unwrap(PGConnection.class).escapeIdentifier(schema) + ".";
  }

  @Override
  @Nullable String unsyncedCommitsCure(Sql sql) throws SQLException {
    return sql.list("SHOW fsync", row -> row.getString(1)).contains("off") ? "fsync=on" : null;
  }

  /** A pooler answers the handshake itself, with a process id of its own making. */
  @Override
  boolean isDirect(Sql sql) throws SQLException {
    return sql.number("SELECT pg_backend_pid()", 0)
        == sql.connection().unwrap(PGConnection.class).getBackendPID();
  }

  /** A node that is suspended inside a transaction loses its locks when it loses its lease. */
  @Override
  void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local)
      throws SQLException {
    Object[] values = {local, millis(statementTimeout), millis(lease)};
    sql.prepared(
        local ? "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;" + CONFIGURE : CONFIGURE,
        statement -> {
          sql.bind(statement, values);
          return statement.execute();
        });
  }

  private static String millis(Duration duration) {
    return Long.toString(Math.min(duration.toMillis(), Integer.MAX_VALUE));
  }

  @Override
  Sql joined(Connection connection, Templates templates) {
    return new PostgresJoinedSql(connection, templates);
  }

  @Override
  int underSchemaLock(Sql sql, Work<Integer> migration) throws SQLException {
    sql.list("SELECT pg_advisory_xact_lock(?)", row -> 0, Keys.of(sql.templates().prefix()));
    return migration.run(sql);
  }

  @Override
  long messageTableBytes(Sql sql) throws SQLException {
    return sql.number(
        "SELECT pg_table_size(?::regclass)", -1, sql.templates().expand("rm_message"));
  }

  @Override
  boolean listen(Sql sql) throws SQLException {
    return sql.prepared(
        "LISTEN " + sql.templates().prefix() + "wake", statement -> !statement.execute());
  }

  @Override
  List<String> awaitWakeUps(Sql sql, long millis) throws SQLException {
    PGNotification[] received =
        sql.connection().unwrap(PGConnection.class).getNotifications((int) Math.max(1, millis));
    return Arrays.stream(received).map(PGNotification::getParameter).toList();
  }

  @Override
  void wakeUp(Sql sql, String prefix, String payload) throws SQLException {
    sql.list("SELECT pg_notify(?, ?)", row -> 0, prefix + "wake", payload);
  }

  @Override
  boolean insertsInOneStatement() {
    return true;
  }

  @Override
  @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException {
    return PostgresInserts.insert(sql, batch);
  }

  @Override
  boolean hasBundles() {
    return true;
  }

  @Override
  void insertUnbundled(Sql sql, RowKey bundle, List<Row> messages) throws SQLException {
    PostgresInserts.insertUnbundled(sql, bundle, messages);
  }

  @Override
  boolean needsLowerBounds() {
    return true;
  }

  /**
   * Whoever drew an id up to the one seen already had a transaction id. A snapshot lists only the
   * open transactions below the newest finished one, so one is finished first.
   */
  @Override
  Set<Long> openTransactions(Database database, long queueId, long seenId) {
    database.statement(sql -> sql.list("SELECT pg_current_xact_id()", row -> 0));
    return Set.copyOf(
        database.read(
            sql ->
                sql.list(
                    "SELECT pg_snapshot_xip(pg_current_snapshot())::text::bigint",
                    row -> row.getLong(1))));
  }

  @Override
  List<Row> lockReady(Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return PostgresClaims.lockReady(sql, queueId, bounds, limit, inline, wait);
  }

  @Override
  @Nullable List<Row> lockInTurn(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return PostgresClaims.lockInTurn(sql, queueId, bounds, limit, inline, wait);
  }

  @Override
  List<? extends RowKey> claim(Sql sql, List<Row> rows, long owner, long now) throws SQLException {
    Map<Long, RowKey> moved = new HashMap<>(2 * rows.size());
    for (RowKey key :
        sql.list(
            ReadyRows.CLAIM + "RETURNING id, ctid",
            RowKey.Bare::read,
            owner,
            now,
            new Sql.RowSet(rows))) {
      moved.put(key.id(), key);
    }
    return rows.stream().map(row -> Objects.requireNonNull(moved.get(row.id()))).toList();
  }

  @Override
  List<Heads.Head> heads(Sql sql, State first, State last) throws SQLException {
    return sql.list(HEADS, Heads.Head::read, first.code(), last.code(), last.code());
  }
}
