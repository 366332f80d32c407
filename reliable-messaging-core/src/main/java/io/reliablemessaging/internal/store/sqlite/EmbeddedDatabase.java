package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.jdbc.Database;
import io.reliablemessaging.internal.store.jdbc.Link;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.jdbc.Statements;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.PreparedStatementCallback;
import org.springframework.jdbc.support.JdbcUtils;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** One connection that writes, and two that read beside it. */
final class EmbeddedDatabase extends Database {

  private static final Log log = LogFactory.getLog(EmbeddedDatabase.class);

  private static final int READERS = 2;
  static final int PAGE_SIZE = 8192;

  private final String system;
  private final Duration timeout;
  private final EmbeddedDirectory directory;
  private final BlockingQueue<Cached> writer = new ArrayBlockingQueue<>(1, true);
  private final BlockingQueue<Cached> readers;
  private final EmbeddedGuard guard;
  private volatile boolean closed;

  EmbeddedDatabase(
      EmbeddedDirectory directory,
      EmbeddedGuard guard,
      String system,
      Duration timeout,
      Clock clock)
      throws SQLException {
    super(new Statements(new SqliteDialect(guard, clock), system), clock);
    this.guard = guard;
    this.system = system;
    // Waits here are for the provider's own short transactions, not for a statement.
    this.timeout = timeout.compareTo(Tuning.SLOW_WORK) < 0 ? Tuning.SLOW_WORK : timeout;
    this.directory = directory;
    guard.reserve.beforeOpen();
    String url = "jdbc:sqlite:" + directory.files.database().toUri();
    writer.add(open(url, 32 * 1024));
    readers = new ArrayBlockingQueue<>(READERS, true, List.of(open(url, 2048), open(url, 2048)));
  }

  private Cached open(String url, int cacheKibibytes) throws SQLException {
    var config = new SQLiteConfig();
    config.setGetGeneratedKeys(false);
    config.setBusyTimeout((int) Math.min(timeout.toMillis(), Integer.MAX_VALUE));
    Connection connection = config.createConnection(url);
    try (Statement statement = connection.createStatement()) {
      statement.execute("PRAGMA page_size = " + PAGE_SIZE);
      statement.execute("PRAGMA foreign_keys = ON");
      statement.execute("PRAGMA journal_mode = WAL");
      statement.execute("PRAGMA synchronous = FULL");
      // On macOS a plain fsync leaves data in the drive's cache.
      statement.execute("PRAGMA fullfsync = ON");
      statement.execute("PRAGMA cache_size = -" + cacheKibibytes);
      statement.execute("PRAGMA wal_autocheckpoint = " + guard.reserve.logPages());
      statement.execute("PRAGMA journal_size_limit = " + 64 * 1024 * 1024);
      statement.execute("PRAGMA temp_store = MEMORY");
      // Transactions are begun in SQL: the driver loses track when a full disk rolls one back.
      connection.setAutoCommit(false);
      statement.execute("COMMIT");
    } catch (SQLException e) {
      connection.close();
      throw guard.failed(e);
    }
    return new Cached(connection);
  }

  @Override
  protected <T extends @Nullable Object> T onConnection(Mode mode, Function<Sql, T> work) {
    BlockingQueue<Cached> source = mode.reads() ? readers : writer;
    Cached link = closed ? null : take(source);
    if (link == null) {
      throw StoreException.unavailable(
          closed ? "it is closed" : "it was busy for " + timeout.toSeconds() + " s");
    }
    var sql = new Sql(link, statements);
    boolean committing = false;
    boolean committed = false;
    try {
      if (!mode.reads()) {
        guard.beforeWrite(sql);
      }
      link.prepared(mode.reads() ? "BEGIN" : "BEGIN IMMEDIATE", PreparedStatement::executeUpdate);
      T result = work.apply(sql);
      committing = !mode.reads();
      link.prepared("COMMIT", PreparedStatement::executeUpdate);
      committed = true;
      return result;
    } catch (SQLException | Sql.Failure failure) {
      SQLException e = Sql.Failure.causeOf(failure);
      // A commit whose sync failed is in the log all the same, where a restart may find it.
      boolean inDoubt = committing && e.getErrorCode() == SQLiteErrorCode.SQLITE_IOERR.code;
      throw dialect.translate(guard.failed(e), inDoubt);
    } finally {
      if (!committed) {
        link.reset();
      }
      source.add(link);
    }
  }

  /** An interrupt must not fail the neighbours of a group commit, so it is kept for later. */
  private @Nullable Cached take(BlockingQueue<Cached> source) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return source.poll(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  protected Diagnosis.@Nullable Problem problem() {
    return guard.problem();
  }

  @Override
  protected void close() {
    closed = true;
    // The last connection to close folds the write-ahead log into the file.
    closeReaders();
    boolean empty = closeWriter();
    guard.reserve.afterClose();
    if (empty) {
      directory.markEmpty(system);
    }
    directory.unlock();
  }

  /** Returns whether it leaves the store with no undelivered message and no schedule. */
  private boolean closeWriter() {
    Cached link = take(writer);
    if (link == null) {
      return false;
    }
    try {
      return new Sql(link, statements).rows().heads(State.AWAITING, State.CLAIMED).isEmpty();
    } catch (Sql.Failure e) {
      return false;
    } finally {
      JdbcUtils.closeConnection(link.connection());
      writer.add(link);
    }
  }

  /** The closed connections go back, so that whoever waits for one fails at once. */
  private void closeReaders() {
    List<Cached> taken =
        Stream.generate(() -> Optional.ofNullable(take(readers)))
            .limit(READERS)
            .flatMap(Optional::stream)
            .toList();
    taken.forEach(link -> JdbcUtils.closeConnection(link.connection()));
    readers.addAll(taken);
  }

  /** Keeps prepared statements, which the driver does not. */
  private static final class Cached extends Link {

    private final Map<String, PreparedStatement> statements = new HashMap<>();

    Cached(Connection connection) {
      super(connection);
    }

    @Override
    public <T> T prepared(String text, PreparedStatementCallback<T> use) throws SQLException {
      PreparedStatement statement = statements.get(text);
      if (statement == null) {
        // A list is bound as JSON, and a bare LIMIT would be compiled anew for each value.
        String own = text.replace("IN (?)", "IN (SELECT value FROM json_each(?))");
        statement = connection().prepareStatement(own.replace("LIMIT ?", "LIMIT ? + 0"));
        statements.put(text, statement);
      }
      return use.doInPreparedStatement(statement);
    }

    /** Rolls back, and forgets the statements: the driver closes one that fails. */
    void reset() {
      statements.values().forEach(JdbcUtils::closeStatement);
      statements.clear();
      try (Statement statement = connection().createStatement()) {
        statement.execute("ROLLBACK");
      } catch (SQLException e) {
        log.debug("SQLite had already rolled back", e);
      }
    }
  }
}
