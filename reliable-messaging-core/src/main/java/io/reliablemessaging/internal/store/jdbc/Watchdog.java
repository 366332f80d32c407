package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.jdbc.core.PreparedStatementCallback;

/**
 * Cuts the provider's connections on which a statement is overdue. A socket time-out would not do:
 * it does not cover a write to a server that has frozen.
 */
final class Watchdog {

  private static final Log log = LogFactory.getLog(Watchdog.class);
  private static final long INTERVAL_NANOS = 250_000_000;

  private final Dialect dialect;
  private final Clock clock;
  private final Doze doze;
  private final Set<Watched> inUse = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Watchdog(Dialect dialect, Clock clock, Doze doze) {
    this.dialect = dialect;
    this.clock = clock;
    this.doze = doze;
    look();
  }

  /** Runs on the clock's thread, since it never blocks. */
  private void look() {
    if (!closed || !inUse.isEmpty()) {
      clock.after(doze.isDozing() ? Tuning.PULSE_NANOS : INTERVAL_NANOS, this::look);
      long now = clock.nanos();
      for (Watched link : inUse) {
        if (now - link.deadline > 0) {
          link.cut();
        }
      }
    }
  }

  Watched add(Connection connection, long limitNanos) throws SQLException {
    var link = new Watched(connection, limitNanos);
    inUse.add(link);
    return link;
  }

  void remove(Watched link) {
    inUse.remove(link);
  }

  /** Cuts every connection that is still in use. */
  void close() {
    closed = true;
    inUse.forEach(Watched::cut);
  }

  /** A borrowed connection that is cut when one statement outlasts its limit. */
  final class Watched extends Link {

    private final Connection physical;
    private final long limitNanos;
    private volatile long deadline;

    /** Whether its work has ended well. */
    boolean reusable;

    private Watched(Connection connection, long limitNanos) throws SQLException {
      super(connection);
      this.physical = connection.unwrap(Connection.class);
      this.limitNanos = limitNanos;
      watch();
    }

    void watch() {
      deadline = clock.nanos() + limitNanos;
    }

    @Override
    public long timeoutNanos() {
      return limitNanos - Tuning.TIMEOUT_GRACE.toNanos();
    }

    void rest() {
      deadline = clock.nanos() + Long.MAX_VALUE / 2;
    }

    @Override
    public <T> T prepared(String text, PreparedStatementCallback<T> use) throws SQLException {
      watch();
      return super.prepared(
          text,
          statement -> {
            dialect.limit(statement, timeoutNanos());
            return use.doInPreparedStatement(statement);
          });
    }

    private void cut() {
      rest();
      // A driver may first connect anew to end the statement, on the calling thread.
      Scheduler.start(
          "abort",
          () -> {
            try {
              physical.abort(Runnable::run);
            } catch (SQLException e) {
              log.debug("Could not cut a connection", e);
            }
          });
    }
  }
}
