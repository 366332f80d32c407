package io.reliablemessaging.internal.store.h2;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.jdbc.Dialect;
import io.reliablemessaging.internal.store.jdbc.HeadProbes;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Link;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.jdbc.Statements;
import io.reliablemessaging.internal.store.rows.Table;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** H2 2.2 or later, which has SKIP LOCKED. */
public final class H2Dialect implements Dialect {

  /** H2 has no named locks. Nodes in other processes rely on the scripts being repeatable. */
  private static final ReentrantLock SCHEMA_LOCK = new ReentrantLock();

  private final boolean onFile;
  private final HeadProbes probes = new HeadProbes();

  /** Refuses a user who cannot make commits durable. */
  public static final class Detector implements Dialect.Detector {

    @Override
    public @Nullable Dialect detect(DatabaseMetaData product) throws SQLException {
      if (!product.getDatabaseProductName().equals("H2")
          || 100 * product.getDatabaseMajorVersion() + product.getDatabaseMinorVersion() < 202) {
        return null;
      }
      var sql =
          new Sql(
              new Link(product.getConnection()), new Statements(new H2Dialect(false), "", "rm"));
      boolean onFile = !sql.strings("identity").isEmpty();
      if (onFile && sql.strings("admin").isEmpty()) {
        throw new ConfigurationException(
            "H2 loses commits in a crash unless they are synced, which only an admin may ask for.",
            "Connect as an admin of the H2 database, or set rm.store.type=embedded.");
      }
      return new H2Dialect(onFile);
    }
  }

  private H2Dialect(boolean onFile) {
    this.onFile = onFile;
  }

  @Override
  public String name() {
    return "h2";
  }

  @Override
  public Set<Table.Trait> traits() {
    return Set.of();
  }

  @Override
  public JdbcRows rows(Sql sql) {
    return new H2Rows(sql, probes);
  }

  @Override
  public Object array(long[] numbers) {
    return Arrays.stream(numbers).boxed().toArray(Long[]::new);
  }

  @Override
  public String qualifier(Connection connection) throws SQLException {
    return '"' + connection.getSchema().replace("\"", "\"\"") + "\".";
  }

  @Override
  public List<String> driverTypes() {
    return List.of("org.h2.jdbc.JdbcConnection");
  }

  @Override
  public long now(Sql sql) {
    return sql.list("now", row -> row.getObject(1, OffsetDateTime.class))
        .get(0)
        .toInstant()
        .toEpochMilli();
  }

  /** No setting lasts for just one transaction, so a session that others may get is left alone. */
  @Override
  public void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local) {
    if (!local) {
      long millis = Math.min(statementTimeout.toMillis(), Integer.MAX_VALUE);
      sql.command("SET LOCK_TIMEOUT " + millis);
      sql.command("SET QUERY_TIMEOUT " + Math.max(millis, Tuning.SLOW_WORK.toMillis()));
    }
  }

  @Override
  public void underSchemaLock(Sql sql, Runnable migration) {
    SCHEMA_LOCK.lock();
    try {
      migration.run();
      sql.act(Connection::commit);
    } finally {
      SCHEMA_LOCK.unlock();
    }
  }

  @Override
  public void keepIdsAhead(Sql sql) {
    long stored = sql.number("last-id", 0);
    if (sql.number("next-id", Long.MAX_VALUE, sql.statements().prefix() + "message") <= stored) {
      sql.command(
          "ALTER TABLE "
              + sql.statements().table("message")
              + " ALTER COLUMN id RESTART WITH "
              + (stored + 1));
    }
  }

  @Override
  public boolean hasSlowInsert(Sql sql) {
    return sql.number(
            "count-slow-statements", 0, "INSERT INTO " + sql.statements().table("message"))
        > 0;
  }

  /** H2 writes commits in the background, and a killed process loses them. */
  @Override
  public boolean needsSync() {
    return onFile;
  }
}
