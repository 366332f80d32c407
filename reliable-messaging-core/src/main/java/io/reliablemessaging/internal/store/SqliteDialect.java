package io.reliablemessaging.internal.store;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The embedded store. One connection writes, so nothing needs a lock and nothing commits late. */
final class SqliteDialect extends Dialect {

  private static final String ROWS = "id IN (SELECT value FROM json_each(?))";
  private static final OneRow ONE_ROW = new OneRow(ROWS, "id = ?");

  private static final String INSERT =
      """
      INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at,
        transferred, expires_at, group_key, dedup_key, dedup_check, correlation_key, messages, id)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
      """;

  private static final String INSERT_DATA = "INSERT INTO rm_message_data VALUES (?, ?)";

  private static final String INSERT_UNBUNDLED =
      "INSERT INTO rm_message (id, size, %1$s) SELECT ?, ?, %1$s FROM rm_message WHERE id = ?"
          .formatted(Bundles.SHARED_COLUMNS);

  /**
   * Guarded by the writing connection. SQLite's own ids are reused when the newest row is deleted,
   * and AUTOINCREMENT writes one more page in every commit.
   */
  private long lastId;

  @Override
  String name() {
    return "embedded";
  }

  @Override
  String scripts() {
    return "sqlite";
  }

  @Override
  Map<String, String> words() {
    return Map.of(
        "keys",
        "(SELECT value AS k FROM json_each(?))",
        "rows",
        ROWS,
        "data",
        "(SELECT data FROM rm_message_data WHERE id = rm_message.id)",
        "dropSmallData",
        "",
        "locator",
        "NULL",
        "forUpdate",
        "",
        "skipLocked",
        "",
        "insertNew",
        "INSERT",
        "ifAbsent",
        "ON CONFLICT DO NOTHING");
  }

  /** SQLite plans with the value of a bare limit, and so compiles the statement at each use. */
  @Override
  String adapt(String template) {
    return template.replace("LIMIT ?", "LIMIT ? + 0");
  }

  @Override
  String fit(String text, @Nullable Object[] parameters) {
    return ONE_ROW.fit(text, parameters);
  }

  @Override
  int bindRows(PreparedStatement statement, int index, List<? extends RowKey> rows)
      throws SQLException {
    if (rows.size() != 1) {
      return super.bindRows(statement, index, rows);
    }
    statement.setLong(index, rows.get(0).id());
    return index + 1;
  }

  @Override
  void bindKeys(PreparedStatement statement, int index, long[] keys) throws SQLException {
    statement.setString(index, Arrays.toString(keys));
  }

  @Override
  long now(Sql sql) {
    return System.currentTimeMillis();
  }

  @Override
  int underSchemaLock(Sql sql, Work<Integer> migration) throws SQLException {
    return migration.run(sql);
  }

  @Override
  long messageTableBytes(Sql sql) throws SQLException {
    return (sql.number("PRAGMA page_count", 0) - sql.number("PRAGMA freelist_count", 0))
        * sql.number("PRAGMA page_size", 0);
  }

  /** Ids must stay above every id that this process has seen, so this precedes any deletion. */
  @Override
  int start(Sql sql) throws SQLException {
    lastId = sql.number("SELECT max(id) FROM rm_message", 0);
    EmbeddedGuard guard = sql.templates().health().guard();
    if (guard != null) {
      guard.start(sql);
    }
    return 0;
  }

  @Override
  @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException {
    long[] owners = Inserts.owners(sql, batch);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    List<@Nullable Object[]> rows = new ArrayList<>(owners.length);
    List<@Nullable Object[]> data = new ArrayList<>(owners.length);
    for (int i = 0; i < owners.length; i++) {
      NewRow row = batch.rows().get(i);
      lastId += row.messages() == 1 ? 1 : row.messages() + 1;
      @Nullable Object[] values = Inserts.values(row, owners[i], batch.now());
      values[values.length - 1] = lastId;
      rows.add(values);
      data.add(new Object[] {lastId, row.data()});
      keys[i] = owners[i] == 0 ? null : new RowKey.Bare(lastId, null);
    }
    sql.batch(INSERT, rows, values -> values);
    sql.batch(INSERT_DATA, data, values -> values);
    return keys;
  }

  @Override
  boolean hasBundles() {
    return true;
  }

  @Override
  void insertUnbundled(Sql sql, RowKey bundle, List<Row> messages) throws SQLException {
    sql.batch(INSERT_UNBUNDLED, messages, one -> new Object[] {one.id(), one.size(), bundle.id()});
    sql.batch(INSERT_DATA, messages, one -> new @Nullable Object[] {one.id(), one.data()});
  }

  @Override
  void insertUnclaimed(Sql sql, List<NewRow> rows, long now) throws SQLException {
    insert(sql, new Inserts.Batch(rows, new boolean[rows.size()], Map.of(), 0, now));
  }
}
