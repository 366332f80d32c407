package io.reliablemessaging.internal.store;

import io.reliablemessaging.ReliableMessagingSettings.Store;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.JdbcUtils;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** SQLite: one connection that writes and, on a file, two that read beside it. */
final class EmbeddedConnections implements Connections {

  private static final Log log = LogFactory.getLog(EmbeddedConnections.class);

  private static final int READERS = 2;
  static final int PAGE_SIZE = 8192;

  private final Templates templates;
  private final Duration timeout;
  private final Runnable afterClose;
  private final BlockingQueue<Cached> writer = new ArrayBlockingQueue<>(1, true);
  private final BlockingQueue<Cached> readers;
  private final @Nullable EmbeddedGuard guard;
  private volatile boolean closed;

  /** A null file is a database in memory. */
  EmbeddedConnections(@Nullable Path file, Templates templates, Store settings, Runnable afterClose)
      throws SQLException {
    this.templates = templates;
    Duration timeout = settings.getStatementTimeout();
    // Waits here are for the provider's own short transactions, not for a statement.
    this.timeout = timeout.compareTo(Database.PATIENCE) < 0 ? Database.PATIENCE : timeout;
    this.afterClose = afterClose;
    if (file == null) {
      guard = null;
      writer.add(open("jdbc:sqlite::memory:", 0));
      readers = writer;
    } else {
      guard =
          new EmbeddedGuard(
              new EmbeddedFiles(Objects.requireNonNull(file.getParent())), settings.isTemporary());
      templates.health().guardWith(guard);
      guard.reserve().beforeOpen();
      String url = "jdbc:sqlite:" + file.toUri();
      writer.add(open(url, 32 * 1024));
      readers = new ArrayBlockingQueue<>(READERS, true, List.of(open(url, 2048), open(url, 2048)));
    }
  }

  private Cached open(String url, int cacheKibibytes) throws SQLException {
    var config = new SQLiteConfig();
    config.setGetGeneratedKeys(false);
    config.setBusyTimeout((int) Math.min(timeout.toMillis(), Integer.MAX_VALUE));
    Connection connection = config.createConnection(url);
    try (Statement statement = connection.createStatement()) {
      statement.execute("PRAGMA page_size = " + PAGE_SIZE);
      statement.execute("PRAGMA foreign_keys = ON");
      if (guard != null) {
        statement.execute("PRAGMA journal_mode = WAL");
        statement.execute("PRAGMA synchronous = FULL");
        // On macOS a plain fsync leaves data in the drive's cache.
        statement.execute("PRAGMA fullfsync = ON");
        statement.execute("PRAGMA cache_size = -" + cacheKibibytes);
        statement.execute("PRAGMA wal_autocheckpoint = " + guard.reserve().logPages());
        statement.execute("PRAGMA journal_size_limit = " + 64 * 1024 * 1024);
      }
      statement.execute("PRAGMA temp_store = MEMORY");
      // Transactions are begun in SQL: the driver loses track when a full disk rolls one back.
      connection.setAutoCommit(false);
      statement.execute("COMMIT");
    } catch (SQLException e) {
      connection.close();
      throw explained(e);
    }
    return new Cached(connection, templates);
  }

  @Override
  public <T extends @Nullable Object> T use(Mode mode, Work<T> work) {
    BlockingQueue<Cached> source = mode.reads() ? readers : writer;
    Cached sql = closed ? null : take(source);
    if (sql == null) {
      throw StoreException.unavailable(
          closed ? "it is closed" : "it was busy for " + timeout.toSeconds() + " s");
    }
    boolean committing = false;
    boolean committed = false;
    try {
      if (guard != null && !mode.reads()) {
        guard.beforeWrite(sql);
      }
      sql.update(mode.reads() ? "BEGIN" : "BEGIN IMMEDIATE");
      T result = work.run(sql);
      committing = !mode.reads();
      sql.update("COMMIT");
      committed = true;
      return result;
    } catch (SQLException e) {
      if (guard != null && !mode.reads() && guard.failedSends(e)) {
        templates.health().wasFull();
      }
      // A commit whose sync failed is in the log all the same, where a restart may find it.
      throw new StoreException(
          explained(e), committing && e.getErrorCode() == SQLiteErrorCode.SQLITE_IOERR.code);
    } finally {
      if (!committed) {
        sql.reset();
      }
      source.add(sql);
    }
  }

  private SQLException explained(SQLException failure) {
    return guard == null ? failure : guard.failed(failure);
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
  public @Nullable NodeConnection nodeConnection() {
    return null;
  }

  @Override
  public void close() {
    closed = true;
    // The last connection to close folds the write-ahead log into the file.
    if (readers != writer) {
      closeAll(readers, READERS);
    }
    closeAll(writer, 1);
    if (guard != null) {
      guard.reserve().afterClose();
    }
    afterClose.run();
  }

  /** The closed connections go back, so that whoever waits for one fails at once. */
  private void closeAll(BlockingQueue<Cached> source, int count) {
    List<Cached> taken =
        Stream.generate(() -> Optional.ofNullable(take(source)))
            .limit(count)
            .flatMap(Optional::stream)
            .toList();
    taken.forEach(sql -> JdbcUtils.closeConnection(sql.connection()));
    source.addAll(taken);
  }

  /** Keeps prepared statements, which the driver does not. */
  private static final class Cached extends Sql {

    private final Map<String, PreparedStatement> statements = new HashMap<>();

    Cached(Connection connection, Templates templates) {
      super(connection, templates);
    }

    @Override
    <T> T prepared(String text, Use<T> use) throws SQLException {
      PreparedStatement statement = statements.get(text);
      if (statement == null) {
        statement = connection().prepareStatement(text);
        statements.put(text, statement);
      }
      return use.on(statement);
    }

    /** Rolls back, and forgets the statements: the driver closes one that fails. */
    void reset() {
      for (PreparedStatement statement : statements.values()) {
        JdbcUtils.closeStatement(statement);
      }
      statements.clear();
      try (Statement statement = connection().createStatement()) {
        statement.execute("ROLLBACK");
      } catch (SQLException e) {
        log.debug("SQLite had already rolled back", e);
      }
    }
  }
}
