package io.reliablemessaging.internal.store.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.background.Tuning;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * The one connection of a shard that is lean. It stays out of the pool, which would test it with a
 * round trip before each use, and its users take turns, or the pool would open more.
 */
final class LeanConnection {

  private final HikariDataSource pool;
  private final Doze doze;
  private final ReentrantLock turn = new ReentrantLock();
  private final AtomicReference<@Nullable Connection> kept = new AtomicReference<>();

  LeanConnection(HikariDataSource pool, Doze doze) {
    this.pool = pool;
    this.doze = doze;
  }

  /** Returns whether {@link #endTurn} is due. Slow work holds up the heartbeat only briefly. */
  boolean awaitTurn() throws InterruptedException {
    return doze.isLean() && turn.tryLock(Tuning.LEAN_WAIT_NANOS, TimeUnit.NANOSECONDS);
  }

  void endTurn() {
    turn.unlock();
  }

  Connection take() throws SQLException {
    Connection connection = kept.get() == null ? null : kept.getAndSet(null);
    return connection != null ? connection : pool.getConnection();
  }

  /** Returns false if the connection, which has no open transaction, must go back to the pool. */
  boolean keep(Connection connection) {
    return doze.isLean()
        && pool.isRunning()
        && pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == 0
        && kept.compareAndSet(null, connection);
  }

  void giveBack() {
    JdbcUtils.closeConnection(kept.getAndSet(null));
  }

  /** Closes the pool's idle connections, but never its last. */
  void shrink() throws SQLException {
    HikariPoolMXBean counts = pool.getHikariPoolMXBean();
    while (doze.isLean() && counts.getTotalConnections() > 1 && counts.getIdleConnections() > 0) {
      pool.evictConnection(pool.getConnection());
    }
  }
}
