package io.reliablemessaging.internal.store;

import io.reliablemessaging.ConfigurationException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.Statement;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** H2, in memory or on a file. */
final class H2Dialect extends ChoosingDialect {

  /** H2 has no named locks. Nodes in other processes rely on the scripts being repeatable. */
  private static final ReentrantLock SCHEMA_LOCK = new ReentrantLock();

  private final boolean onFile;

  private H2Dialect(boolean onFile) {
    this.onFile = onFile;
  }

  static H2Dialect of(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery(
                """
                SELECT DATABASE_PATH() IS NOT NULL, IS_ADMIN FROM INFORMATION_SCHEMA.USERS
                WHERE UPPER(USER_NAME) = UPPER(CURRENT_USER)
                """)) {
      row.next();
      if (row.getBoolean(1) && !row.getBoolean(2)) {
        throw new ConfigurationException(
            "H2 loses commits in a crash unless they are synced, which only an admin may ask for.",
            "Connect as an admin of the H2 database, or set rm.store.type=embedded.");
      }
      return new H2Dialect(row.getBoolean(1));
    }
  }

  @Override
  String name() {
    return "h2";
  }

  @Override
  Map<String, String> words() {
    return PartialIndexes.generated(
        Map.of(
            "keys", "TABLE(k bigint = ?)",
            "rows", "id = ANY(?)",
            "locator", "NULL",
            "forUpdate", "FOR UPDATE",
            "skipLocked", "FOR UPDATE SKIP LOCKED",
            "insertNew", "INSERT",
            "ifAbsent", ""));
  }

  @Override
  void bindKeys(PreparedStatement statement, int index, long[] keys) throws SQLException {
    statement.setObject(index, Arrays.stream(keys).boxed().toArray(Long[]::new));
  }

  @Override
  long now(Sql sql) throws SQLException {
    return sql.list("SELECT CURRENT_TIMESTAMP(9)", row -> row.getObject(1, OffsetDateTime.class))
        .get(0)
        .toInstant()
        .toEpochMilli();
  }

  @Override
  String qualifier(Connection connection) throws SQLException {
    return '"' + connection.getSchema().replace("\"", "\"\"") + "\".";
  }

  /** No setting lasts for just one transaction, so a session that others may get is left alone. */
  @Override
  void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local)
      throws SQLException {
    if (!local) {
      long millis = Math.min(statementTimeout.toMillis(), Integer.MAX_VALUE);
      sql.update("SET LOCK_TIMEOUT ?", millis);
      sql.update("SET QUERY_TIMEOUT ?", Math.max(millis, Database.PATIENCE.toMillis()));
    }
  }

  @Override
  boolean hasSlowInsert(Sql sql) throws SQLException {
    return sql.number(
            """
            SELECT count(*) FROM INFORMATION_SCHEMA.SESSIONS
            WHERE EXECUTING_STATEMENT_START < DATEADD(SECOND, -1, CURRENT_TIMESTAMP)
              AND LOCATE(?, EXECUTING_STATEMENT) > 0
            """,
            0,
            sql.templates().expand("INSERT INTO rm_message"))
        > 0;
  }

  @Override
  boolean needsSync() {
    return onFile;
  }

  /** H2 writes commits in the background, and a killed process loses them. */
  @Override
  void sync(Sql sql) throws SQLException {
    try {
      if (onFile) {
        sql.update("CHECKPOINT SYNC");
      }
    } catch (SQLException e) {
      // The work has committed, so it must not be repeated.
      throw new SQLRecoverableException("A commit could not be synced: " + e.getMessage(), e);
    }
  }

  @Override
  int underSchemaLock(Sql sql, Work<Integer> migration) throws SQLException {
    SCHEMA_LOCK.lock();
    try {
      int version = migration.run(sql);
      sql.connection().commit();
      return version;
    } finally {
      SCHEMA_LOCK.unlock();
    }
  }

  @Override
  @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException {
    long[] owners = Inserts.owners(sql, batch);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    return sql.run(
        "SELECT id FROM FINAL TABLE (" + Inserts.INSERT + ")",
        statement -> {
          for (int i = 0; i < owners.length; i++) {
            sql.bind(statement, Inserts.values(batch.rows().get(i), owners[i], batch.now()));
            try (ResultSet inserted = statement.executeQuery()) {
              inserted.next();
              keys[i] = owners[i] == 0 ? null : new RowKey.Bare(inserted.getLong(1), null);
            }
          }
          return keys;
        });
  }

  @Override
  <T> List<T> lockAt(Sql sql, Select<T> select, Map<Spot, List<Long>> ids) throws SQLException {
    String template =
        "SELECT "
            + select.columns()
            + """
            FROM rm_message WHERE {rows} AND state + 0 = ? AND queue_id + 0 = ? AND place + 0 = ?
            {skipLocked}
            """;
    List<T> locked = new ArrayList<>();
    for (Map.Entry<Spot, List<Long>> here : ids.entrySet()) {
      Spot spot = here.getKey();
      List<Object> parameters = new ArrayList<>(select.parameters());
      Collections.addAll(
          parameters, Sql.KeySet.of(here.getValue()), spot.state(), spot.queueId(), spot.place());
      locked.addAll(sql.list(template, select.reader(), parameters.toArray()));
    }
    return locked;
  }
}
