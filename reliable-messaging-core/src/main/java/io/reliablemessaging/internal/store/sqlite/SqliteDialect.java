package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.store.StoreException.Kind;
import io.reliablemessaging.internal.store.jdbc.Dialect;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/** SQLite. It has no clock of its own, and this process gives out the ids. */
final class SqliteDialect extends Dialect {

  final EmbeddedGuard guard;
  private final Clock clock;

  /**
   * SQLite's own ids are reused when the newest row is deleted, and AUTOINCREMENT writes one more
   * page in every commit.
   */
  final AtomicLong lastId = new AtomicLong();

  SqliteDialect(EmbeddedGuard guard, Clock clock) {
    super("embedded", "", EnumSet.of(Trait.EXCLUSIVE, Trait.BUNDLES));
    this.guard = guard;
    this.clock = clock;
  }

  @Override
  protected JdbcRows rows(Sql sql) {
    return new SqliteRows(sql, this);
  }

  /** JSON. */
  @Override
  protected Object array(long[] numbers) {
    return Arrays.toString(numbers);
  }

  @Override
  protected long now(Sql sql) {
    return clock.millis();
  }

  /** Ids must stay above every id that this process has seen, so this precedes any deletion. */
  @Override
  protected void keepIdsAhead(Sql sql) {
    lastId.set(sql.number("last-id", 0));
    guard.start(sql);
  }

  @Override
  protected boolean isDuplicateKey(SQLException failure) {
    return failure.getErrorCode() == SQLiteErrorCode.SQLITE_CONSTRAINT.code;
  }

  @Override
  protected @Nullable Kind kindOf(SQLException failure) {
    return failure.getErrorCode() == SQLiteErrorCode.SQLITE_FULL.code || guard.failedSends(failure)
        ? Kind.FULL
        : null;
  }
}
