package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.ShardRoute;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.jdbc.Watchdog.Watched;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.JdbcUtils;

/** A database that is reached through the provider's own pool. No use of it can wait for ever. */
final class ServerDatabase extends Database {

  private final OwnPool source;
  private final boolean shard;
  private final Doze doze;
  private final LeanConnection lean;

  private final Duration timeout;
  private final Duration lease;
  private final boolean ownsSessions;
  private final int sharedConnections;
  private final Semaphore permits;
  private final Watchdog watchdog;
  private final Set<Connection> configured =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  final Reserved reserved = new Reserved();
  private volatile boolean closed;

  /**
   * Sessions are not owned behind a pooler. Settings are then made anew in each transaction, so
   * that they reach nobody else.
   */
  ServerDatabase(
      DataSource dataSource,
      Statements statements,
      ReliableMessagingSettings.Store settings,
      boolean direct,
      Scheduler scheduler) {
    super(statements, scheduler.clock());
    this.timeout = settings.getStatementTimeout();
    this.lease = settings.getLease();
    this.ownsSessions = direct;

    this.sharedConnections = settings.getMaxConnections() - 1;
    this.permits = new Semaphore(sharedConnections, true);
    long waitMillis = Math.max(1000, Math.min(timeout.toMillis(), 10_000));
    this.source = new OwnPool(dataSource, statements, direct, sharedConnections + 1, waitMillis);
    this.shard = dataSource instanceof ShardRoute;
    this.doze = scheduler.doze();
    this.lean = new LeanConnection(source.pool, doze);
    this.watchdog = new Watchdog(dialect, clock, doze);
  }

  @Override
  protected <T extends @Nullable Object> T onConnection(Mode mode, Function<Sql, T> work) {
    boolean interrupted = Thread.interrupted();
    try {
      if (!permits.tryAcquire(timeout.plus(Tuning.TIMEOUT_GRACE).toNanos(), TimeUnit.NANOSECONDS)) {
        throw StoreException.unavailable(
            "all of rm.store.max-connections stayed busy for rm.store.statement-timeout");
      }
      boolean inTurn = false;
      try {
        inTurn = lean.awaitTurn();
        return borrowAndRun(mode, work);
      } finally {
        if (inTurn) {
          lean.endTurn();
        }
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

  private <T extends @Nullable Object> T borrowAndRun(Mode mode, Function<Sql, T> work) {
    Duration limit =
        mode.isSlow() && timeout.compareTo(Tuning.SLOW_WORK) < 0 ? Tuning.SLOW_WORK : timeout;
    limit = mode == Mode.MIGRATION ? Tuning.MIGRATION : limit;
    boolean local = !ownsSessions || !limit.equals(timeout);
    boolean explicit = local || !(mode == Mode.STATEMENT || mode.reads());
    Watched link = null;
    boolean committing = false;
    try {
      link = borrow(limit);
      Connection connection = link.connection();
      var sql = new Sql(link, statements);
      if (ownsSessions && configured.add(connection.unwrap(Connection.class))) {
        configure(sql);
        ids.checkNewSession(sql);
      }
      connection.setAutoCommit(!explicit);
      if (local) {
        dialect.configure(sql, limit, lease, true);
      }
      committing = !explicit;
      T result = work.apply(sql);
      if (explicit) {
        committing = true;
        link.watch();
        connection.commit();
      }
      if (!mode.reads() && dialect.needsSync()) {
        sync(sql);
      }
      link.reusable = true;
      return result;
    } catch (SQLException | Sql.Failure failure) {
      SQLException e = Sql.Failure.causeOf(failure);
      boolean lost = dialect.endsConnection(e);
      if (lost && link != null && source.pool.isRunning()) {
        // Its siblings are likely dead too, and each would fail one more caller.
        source.pool.getHikariPoolMXBean().softEvictConnections();
      }
      boolean inDoubt = lost || (explicit ? !isRollback(e) : dialect.mayFollowCommit(e));
      throw dialect.translate(e, committing && inDoubt && !mode.reads());
    } finally {
      if (link != null) {
        release(link);
      }
    }
  }

  /** A COMMIT that fails in any other way may have taken effect. 40003 says as much. */
  private static boolean isRollback(SQLException e) {
    String state = e.getSQLState();
    return state != null && state.startsWith("40") && !state.equals("40003");
  }

  private static void sync(Sql sql) throws SQLException {
    try {
      sql.update("sync");
    } catch (Sql.Failure e) {
      // The work has committed, so it must not be repeated.
      throw new SQLRecoverableException(
          "A commit could not be synced: " + e.cause.getMessage(), e.cause);
    }
  }

  private void configure(Sql sql) throws SQLException {
    try {
      // The pool runs the application's connection-init-sql after it has set the level.
      sql.link().connection().setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      dialect.configure(sql, timeout, lease, false);
    } catch (SQLException | Sql.Failure e) {
      source.pool.evictConnection(sql.link().connection());
      throw e;
    }
  }

  private Watched borrow(Duration limit) throws SQLException {
    if (closed) {
      throw new SQLTransientConnectionException("it is closed");
    }
    Watched link = watchdog.add(lean.take(), limit.plus(Tuning.TIMEOUT_GRACE).toNanos());
    try {
      dialect.limitSilence(link.connection(), limit.plus(Tuning.TIMEOUT_GRACE));
    } catch (SQLException e) {
      release(link);
      throw e;
    }
    return link;
  }

  /** The pool rolls back what is uncommitted, under the watchdog's eye. */
  private void release(Watched link) {
    link.watch();
    if (!link.reusable || closed || !lean.keep(link.connection())) {
      JdbcUtils.closeConnection(link.connection());
    }
    watchdog.remove(link);
  }

  /** For a shard that is lean. */
  void shrink() {
    reserved.drop();
    try {
      lean.shrink();
    } catch (SQLException e) {
      throw dialect.translate(e, false);
    }
  }

  @Override
  protected void close() {
    closed = true;

    long deadline = clock.nanos() + Tuning.FINISH_NANOS;
    while ((permits.availablePermits() < sharedConnections || reserved.running)
        && deadline - clock.nanos() > 0) {
      LockSupport.parkNanos(1_000_000);
    }
    lean.giveBack();
    if (source.borrows()) {
      reserved.giveBack(deadline);
    }
    watchdog.close();
    // The pool waits for a connection that is being opened, which a silent database never ends.
    try {
      Scheduler.start("pool-shutdown", source::stop).join(Tuning.TIMEOUT_GRACE.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * The connection on which one thread renews the node's lease and listens for wake-ups. Nothing
   * else can take it, and it is replaced after any failure.
   */
  final class Reserved {

    private final ReentrantLock held = new ReentrantLock();
    private volatile @Nullable Watched link;
    private volatile boolean listening;
    private volatile boolean running;

    /** A shard reserves no connection while it is lean, nor the only one that it has. */
    boolean isLent() {
      return shard
          && !closed
          && (doze.isLean()
              || (link == null && source.pool.getHikariPoolMXBean().getTotalConnections() < 2));
    }

    boolean isListening() {
      return listening || (ownsSessions && isLent() && statements.has("wake-up"));
    }

    /** Closes it, which also ends its listening. */
    void drop() {
      if (held.tryLock()) {
        try {
          if (link != null) {
            listening = false;
            source.pool.evictConnection(link.connection());
            release(link);
            link = null;
          }
        } finally {
          held.unlock();
        }
      }
    }

    /** Runs statements that each commit by themselves. */
    <T extends @Nullable Object> T run(Function<Sql, T> work) {
      if (isLent()) {
        return ServerDatabase.this.run(Mode.STATEMENT, work);
      }
      running = true;
      try {
        return hold(work);
      } finally {
        running = false;
      }
    }

    private <T extends @Nullable Object> T hold(Function<Sql, T> work) {
      held.lock();
      try {
        if (link == null || closed) {
          link = borrow(lease.dividedBy(3).minus(Tuning.TIMEOUT_GRACE).plusMillis(500));
          if (ownsSessions) {
            var sql = new Sql(link, statements);
            dialect.configure(sql, timeout, lease, false);
            listening = dialect.listen(sql);
          }
        }
        link.watch();
        T result = work.apply(new Sql(link, statements));
        link.rest();
        return result;
      } catch (SQLException | Sql.Failure e) {
        listening = false;
        // A closing pool ends the connection itself, and would report a returned one as broken.
        if (link != null && !closed) {
          source.pool.evictConnection(link.connection());
          release(link);
          link = null;
        }
        throw dialect.translate(Sql.Failure.causeOf(e), false);
      } finally {
        held.unlock();
      }
    }

    /** Spares a connection of the application's from being cut, once its wait for wake-ups ends. */
    void giveBack(long deadline) {
      try {
        if (held.tryLock(deadline - clock.nanos(), TimeUnit.NANOSECONDS)) {
          Watched idle = link;
          link = null;
          held.unlock();
          if (idle != null) {
            release(idle);
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }

    /** Returns their payloads. */
    List<String> awaitWakeUps(long millis) {
      if (listening && !isLent()) {
        return hold(own -> dialect.awaitWakeUps(own, millis));
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
      return List.of();
    }
  }
}
