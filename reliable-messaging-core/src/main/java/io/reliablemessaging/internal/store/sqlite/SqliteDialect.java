package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.jdbc.Dialect;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/** SQLite. It has no clock of its own, and this process gives out the ids. */
final class SqliteDialect implements Dialect {

  private static final Set<Trait> TRAITS = EnumSet.of(Trait.EXCLUSIVE, Trait.BUNDLES);

  private final EmbeddedGuard guard;
  private final Clock clock;

  /**
   * SQLite's own ids are reused when the newest row is deleted, and AUTOINCREMENT writes one more
   * page in every commit.
   */
  private final AtomicLong lastId = new AtomicLong();

  SqliteDialect(EmbeddedGuard guard, Clock clock) {
    this.guard = guard;
    this.clock = clock;
  }

  @Override
  public String name() {
    return "embedded";
  }

  @Override
  public String scripts() {
    return "sqlite";
  }

  @Override
  public Set<Trait> traits() {
    return TRAITS;
  }

  @Override
  public JdbcRows rows(Sql sql) {
    return new SqliteRows(sql, lastId, guard);
  }

  @Override
  public long now(Sql sql) {
    return clock.millis();
  }

  @Override
  public void underSchemaLock(Sql sql, Runnable migration) {
    migration.run();
  }

  /** Ids must stay above every id that this process has seen, so this precedes any deletion. */
  @Override
  public void keepIdsAhead(Sql sql) {
    lastId.set(sql.number("last-id", 0));
    sql.act(connection -> guard.start(sql));
  }

  @Override
  public boolean isDuplicateKey(SQLException failure) {
    return failure.getErrorCode() == SQLiteErrorCode.SQLITE_CONSTRAINT.code;
  }

  @Override
  public StoreException.@Nullable Kind kindOf(SQLException failure) {
    return failure.getErrorCode() == SQLiteErrorCode.SQLITE_FULL.code || guard.failedSends(failure)
        ? StoreException.Kind.FULL
        : null;
  }
}
