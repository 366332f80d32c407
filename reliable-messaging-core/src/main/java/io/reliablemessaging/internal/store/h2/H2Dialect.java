package io.reliablemessaging.internal.store.h2;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.jdbc.ChoosingRows;
import io.reliablemessaging.internal.store.jdbc.Dialect;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Sql;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** H2 2.2 or later, which has SKIP LOCKED. */
public final class H2Dialect extends Dialect {

  /** H2 has no named locks. Nodes in other processes rely on the scripts being repeatable. */
  private static final ReentrantLock SCHEMA_LOCK = new ReentrantLock();

  private static final String ABOUT =
      "SELECT DATABASE_PATH() IS NOT NULL, IS_ADMIN FROM INFORMATION_SCHEMA.USERS"
          + " WHERE UPPER(USER_NAME) = UPPER(CURRENT_USER)";

  private final boolean onFile;

  /** Refuses a user who cannot make commits durable. */
  public static final class Detector implements Dialect.Detector {

    @Override
    public String oldest() {
      return "H2 2.2";
    }

    @Override
    public @Nullable Dialect detect(DatabaseMetaData product) throws SQLException {
      if (!product.getDatabaseProductName().equals("H2")
          || 100 * product.getDatabaseMajorVersion() + product.getDatabaseMinorVersion() < 202) {
        return null;
      }
      try (Statement statement = product.getConnection().createStatement();
          ResultSet row = statement.executeQuery(ABOUT)) {
        row.next();
        if (row.getBoolean(1) && !row.getBoolean(2)) {
          throw new ConfigurationException(
              "H2 loses commits in a crash unless they are synced, which only an admin may ask for.",
              "Connect as an admin of the H2 database, or set rm.store.type=embedded.");
        }
        return new H2Dialect(row.getBoolean(1), product.getConnection().getSchema());
      }
    }
  }

  private H2Dialect(boolean onFile, String schema) {
    super("h2", '"' + schema.replace("\"", "\"\"") + "\".", Set.of(), "org.h2.jdbc.JdbcConnection");
    this.onFile = onFile;
  }

  @Override
  protected JdbcRows rows(Sql sql) {
    return new ChoosingRows(sql);
  }

  /** It mostly runs in the application's own process, where a statement has no round trip. */
  @Override
  protected boolean gainsByWaiting() {
    return false;
  }

  /** A database in memory has no path. */
  @Override
  protected List<String> identity(Sql sql) {
    List<String> path = super.identity(sql);
    return path.isEmpty() ? sql.call(own -> List.of(own.getMetaData().getURL())) : path;
  }

  /** No setting lasts for just one transaction, so a session that others may get is left alone. */
  @Override
  protected void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local) {
    if (!local) {
      long millis = Math.min(statementTimeout.toMillis(), Integer.MAX_VALUE);
      sql.command("SET LOCK_TIMEOUT " + millis);
      sql.command("SET QUERY_TIMEOUT " + Math.max(millis, Tuning.SLOW_WORK.toMillis()));
    }
  }

  @Override
  protected void underSchemaLock(Sql sql, Runnable migration) {
    List<String> usual = sql.strings("undo-settings", sql.statements().channel());
    SCHEMA_LOCK.lock();
    try {
      // Adding a column copies the table, which takes as long as the backlog makes it.
      sql.command("SET QUERY_TIMEOUT 0");
      sql.command("SET LOCK_TIMEOUT 2000");
      migration.run();
      sql.command("COMMIT");
    } finally {
      SCHEMA_LOCK.unlock();
      usual.forEach(sql::command);
    }
  }

  @Override
  protected void keepIdsAhead(Sql sql) {
    long stored = sql.number("last-id", 0);
    if (sql.number("next-id", Long.MAX_VALUE, sql.statements().prefix() + "message") <= stored) {
      String table = sql.statements().table("message");
      sql.command("ALTER TABLE " + table + " ALTER COLUMN id RESTART WITH " + (stored + 1));
    }
  }

  /** H2 writes commits in the background, and a killed process loses them. */
  @Override
  protected boolean needsSync() {
    return onFile;
  }
}
