package io.reliablemessaging.internal.store;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Duty;
import io.reliablemessaging.internal.background.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.JdbcUtils;

/** The provider's own pool on a database server. No use of it can wait for ever. */
final class PooledConnections implements Connections {

  private static final long CLOSE_MILLIS = 2000;

  /** Work that is under way at shutdown gets this long before its connection is cut. */
  private static final long FINISH_NANOS = 1_000_000_000;

  private static final Log log = LogFactory.getLog(PooledConnections.class);

  /** The server gets this long to report its own time-out before the connection is cut. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final OwnPool source;
  private final HikariDataSource pool;
  private final Templates templates;
  private final Dialect dialect;
  private final Duration timeout;
  private final Duration lease;
  private final boolean ownsSessions;
  private final int sharedConnections;
  private final Semaphore permits;
  private final Set<Watched> inUse = ConcurrentHashMap.newKeySet();
  private final Set<Connection> configured =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private final ScheduledExecutorService watchdog = Threads.scheduler("watchdog", 1);
  private final Kept kept = new Kept();
  private volatile Work<Integer> onNewSession = sql -> 0;
  private volatile boolean closed;

  /**
   * Sessions are not owned behind a pooler such as PgBouncer. Settings are then made anew in each
   * transaction, so that they reach nobody else.
   */
  PooledConnections(
      OwnPool source,
      Templates templates,
      ReliableMessagingSettings.Store settings,
      boolean direct) {
    this.templates = templates;
    this.dialect = templates.dialect();
    this.timeout = settings.getStatementTimeout();
    this.lease = settings.getLease();
    this.ownsSessions = direct;
    this.source = source;
    this.sharedConnections = settings.getMaxConnections() - 1;
    this.permits = new Semaphore(sharedConnections, true);
    this.pool =
        source.start(templates.prefix() + "store", settings.getMaxConnections(), connectionWait());
    Duty.start(watchdog, "Watching connections", Duration.ofMillis(250), this::cutOverdue);
  }

  /** The work runs before a session's first use, outside a transaction. */
  void onNewSession(Work<Integer> work) {
    onNewSession = work;
  }

  private Duration connectionWait() {
    return Duration.ofMillis(Math.max(1000, Math.min(timeout.toMillis(), 10_000)));
  }

  @Override
  public <T extends @Nullable Object> T use(Mode mode, Work<T> work) {
    boolean interrupted = Thread.interrupted();
    try {
      if (!permits.tryAcquire(timeout.plus(GRACE).toNanos(), TimeUnit.NANOSECONDS)) {
        throw StoreException.unavailable(
            "all of rm.store.max-connections stayed busy for rm.store.statement-timeout");
      }
      try {
        return borrowAndRun(mode, work);
      } finally {
        permits.release();
      }
    } catch (InterruptedException e) {
      interrupted = true;
      throw StoreException.unavailable("the wait for a connection was interrupted");
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private <T extends @Nullable Object> T borrowAndRun(Mode mode, Work<T> work) {
    Duration limit =
        mode.isPatient() && timeout.compareTo(Database.PATIENCE) < 0 ? Database.PATIENCE : timeout;
    boolean local = !ownsSessions || !limit.equals(timeout);
    boolean explicit = local || !(mode == Mode.STATEMENT || mode.reads());
    Watched sql = null;
    boolean committing = false;
    try {
      sql = borrow(limit);
      Connection connection = sql.connection();
      if (ownsSessions && configured.add(connection.unwrap(Connection.class))) {
        configure(sql);
        onNewSession.run(sql);
      }
      connection.setAutoCommit(!explicit);
      if (local) {
        dialect.configure(sql, limit, lease, true);
      }
      committing = !explicit;
      T result = work.run(sql);
      if (explicit) {
        committing = true;
        sql.watch();
        connection.commit();
      }
      if (!mode.reads()) {
        dialect.sync(sql);
      }
      return result;
    } catch (SQLException e) {
      boolean lost = StoreException.isConnectionFailure(e);
      if (lost && sql != null && pool.isRunning()) {
        // Its siblings are likely dead too, and each would fail one more caller.
        pool.getHikariPoolMXBean().softEvictConnections();
      }
      boolean inDoubt = lost || (explicit ? !isRollback(e) : dialect.mayFollowCommit(e));
      throw new StoreException(e, committing && inDoubt && !mode.reads());
    } finally {
      if (sql != null) {
        release(sql);
      }
    }
  }

  /** A COMMIT that fails in any other way may have taken effect. 40003 says as much. */
  private static boolean isRollback(SQLException e) {
    String state = e.getSQLState();
    return state != null && state.startsWith("40") && !state.equals("40003");
  }

  private void configure(Watched sql) throws SQLException {
    try {
      // The pool runs the application's connection-init-sql after it has set the level.
      sql.connection().setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      dialect.configure(sql, timeout, lease, false);
    } catch (SQLException e) {
      pool.evictConnection(sql.connection());
      throw e;
    }
  }

  private Watched borrow(Duration limit) throws SQLException {
    if (closed) {
      throw new SQLTransientConnectionException("it is closed");
    }
    var sql = new Watched(pool.getConnection(), templates, limit.plus(GRACE).toNanos());
    inUse.add(sql);
    try {
      dialect.limitSilence(sql.connection(), limit.plus(GRACE));
    } catch (SQLException e) {
      release(sql);
      throw e;
    }
    return sql;
  }

  /** The pool rolls back what is uncommitted, under the watchdog's eye. */
  private void release(Watched sql) {
    sql.watch();
    JdbcUtils.closeConnection(sql.connection());
    inUse.remove(sql);
  }

  /** A socket time-out would not do: it does not cover a write to a server that has frozen. */
  private void cutOverdue() {
    long now = System.nanoTime();
    for (Watched sql : inUse) {
      if (now - sql.deadline > 0) {
        sql.cut();
      }
    }
  }

  @Override
  public NodeConnection nodeConnection() {
    return kept;
  }

  @Override
  public void close() {
    closed = true;
    watchdog.shutdownNow();
    long deadline = System.nanoTime() + FINISH_NANOS;
    while ((permits.availablePermits() < sharedConnections || kept.running)
        && deadline - System.nanoTime() > 0) {
      LockSupport.parkNanos(1_000_000);
    }
    if (source.borrows()) {
      kept.giveBack(deadline);
    }
    inUse.forEach(Watched::cut);
    // The pool waits for a connection that is being opened, which a silent database never ends.
    try {
      Threads.start("pool-shutdown", () -> source.stop(pool)).join(CLOSE_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** A borrowed connection that is cut when one statement outlasts its limit. */
  private static final class Watched extends Sql {

    private final Connection physical;
    private final long limitNanos;
    private volatile long deadline;

    Watched(Connection connection, Templates templates, long limitNanos) throws SQLException {
      super(connection, templates);
      this.physical = connection.unwrap(Connection.class);
      this.limitNanos = limitNanos;
      watch();
    }

    void watch() {
      deadline = System.nanoTime() + limitNanos;
    }

    @Override
    long timeoutNanos() {
      return limitNanos - GRACE.toNanos();
    }

    void rest() {
      deadline = System.nanoTime() + Long.MAX_VALUE / 2;
    }

    @Override
    <T> T prepared(String text, Use<T> use) throws SQLException {
      watch();
      return super.prepared(
          text,
          statement -> {
            dialect().limit(statement, timeoutNanos());
            return use.on(statement);
          });
    }

    void cut() {
      rest();
      // MariaDB's driver first connects anew to end the statement, on the calling thread.
      Threads.start(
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

  /** Held between uses by the heartbeat's thread, and replaced after any failure. */
  private final class Kept implements NodeConnection {

    private final ReentrantLock held = new ReentrantLock();
    private @Nullable Watched sql;
    private volatile boolean listening;
    private volatile boolean running;

    @Override
    public <T extends @Nullable Object> T run(Work<T> work) {
      running = true;
      try {
        return hold(work);
      } finally {
        running = false;
      }
    }

    private <T extends @Nullable Object> T hold(Work<T> work) {
      held.lock();
      try {
        if (sql == null || closed) {
          sql = borrow(lease.dividedBy(3).minus(GRACE).plusMillis(500));
          if (ownsSessions) {
            dialect.configure(sql, timeout, lease, false);
          }
          listening = ownsSessions && dialect.listen(sql);
        }
        sql.watch();
        T result = work.run(sql);
        sql.rest();
        return result;
      } catch (SQLException e) {
        listening = false;
        // A closing pool ends the connection itself, and would report a returned one as broken.
        if (sql != null && !closed) {
          pool.evictConnection(sql.connection());
          release(sql);
          sql = null;
        }
        throw new StoreException(e, false);
      } finally {
        held.unlock();
      }
    }

    /** Spares a connection of the application's from being cut, once its wait for wake-ups ends. */
    void giveBack(long deadline) {
      try {
        if (held.tryLock(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
          Watched idle = sql;
          sql = null;
          held.unlock();
          if (idle != null) {
            release(idle);
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }

    @Override
    public List<String> awaitWakeUps(long millis) {
      if (listening) {
        return hold(own -> dialect.awaitWakeUps(own, millis));
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
      return List.of();
    }

    @Override
    public boolean isListening() {
      return listening;
    }
  }
}
