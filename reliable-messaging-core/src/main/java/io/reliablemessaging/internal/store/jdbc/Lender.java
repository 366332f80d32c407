package io.reliablemessaging.internal.store.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import io.reliablemessaging.internal.store.ShardRoute;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/** The application's DataSource as the provider's pool sees it: a source of loans. */
final class Lender extends AbstractDataSource {

  private static final Log log = LogFactory.getLog(Lender.class);
  private static final int RETURN_MILLIS = 2000;

  private final DataSource application;
  private final Statements statements;
  private final boolean direct;
  private final Set<Loan> loans = ConcurrentHashMap.newKeySet();
  private volatile List<String> identity = List.of();
  private volatile boolean closed;

  /** A shard's pool, which is larger by one for each loan. Other pools are enlarged once. */
  private final @Nullable HikariDataSource shardPool;

  Lender(DataSource application, Statements statements, boolean direct) {
    this.application = application;
    this.shardPool = application instanceof ShardRoute route ? route.pool() : null;
    this.statements = statements;
    this.direct = direct;
  }

  /** One thread at a time asks. */
  @Override
  public Connection getConnection() throws SQLException {
    resize(1);
    try {
      return borrow();
    } catch (SQLException | RuntimeException e) {
      resize(-1);
      throw e;
    }
  }

  private void resize(int by) {
    if (shardPool != null) {
      synchronized (Lender.class) {
        shardPool.setMaximumPoolSize(Math.max(1, shardPool.getMaximumPoolSize() + by));
      }
    }
  }

  /**
   * HikariCP queues only as many requests to connect as its first size, and drops the rest. Their
   * threads wait for a connection to come back, which a loan does not, so it asks again for them.
   */
  private void askForThoseWaiting() {
    if (shardPool != null && shardPool.getHikariPoolMXBean() instanceof HikariPool pool) {
      pool.addBagItem(pool.getThreadsAwaitingConnection());
    }
  }

  private Connection borrow() throws SQLException {
    Connection lent = application.getConnection();
    Loan loan;
    try {
      askForThoseWaiting();
      var sql = new Sql(new Link(lent), statements);
      List<String> found = sql.dialect().identity(sql);
      if (application instanceof ShardRoute route && !found.equals(identity)) {
        requireShard(route, sql);
      }
      // The store only moves, as in a failover, once every connection to its old place has ended.
      if (direct && !loans.isEmpty() && !found.equals(identity)) {
        throw new SQLTransientConnectionException(
            "The DataSource leads to another database than the one that holds the queues. Declare a QueueShards bean, or give the queues a DataSource of their own with @ReliableMessagingDataSource.");
      }
      identity = found;
      loan = new Loan(sql);
    } catch (SQLException | RuntimeException e) {
      JdbcUtils.closeConnection(lent);
      if (e instanceof Sql.Failure failure) {
        throw failure.cause;
      }
      throw e;
    }
    loans.add(loan);
    if (closed) {
      loan.giveBack(true);
    }
    Class<?>[] types = {Connection.class};
    return (Connection) Proxy.newProxyInstance(Lender.class.getClassLoader(), types, loan);
  }

  /** A router may fall back to another shard's database, whose messages are not this shard's. */
  private void requireShard(ShardRoute route, Sql sql) throws SQLException {
    if (identity.isEmpty()) {
      return;
    }
    route.doubt();
    boolean same = false;
    try {
      same = JdbcShard.name(sql).equals(route.name());
    } catch (Sql.Failure e) {
      if (sql.dialect().endsConnection(e.cause)) {
        throw e;
      }
    }
    if (!same) {
      route.setMoved();
      throw new SQLTransientConnectionException(
          "Shard '%s' is now routed to another store".formatted(route.name()));
    }
  }

  /** A pool that closes forgets a connection that it is just opening. */
  void close() {
    closed = true;
    loans.forEach(loan -> loan.giveBack(true));
  }

  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    throw new SQLFeatureNotSupportedException();
  }

  /** The provider's pool sets this, and the application's would take it for its longest wait. */
  @Override
  public void setLoginTimeout(int seconds) {}

  /** How long the provider's pool, as it closes, waits for a connection that is being borrowed. */
  @Override
  public int getLoginTimeout() {
    return 1;
  }

  /**
   * A connection that the application's DataSource has prepared. It goes back exactly as it came,
   * or closed and marked as broken.
   */
  private final class Loan implements InvocationHandler {

    private final Connection lent;
    private final Connection physical;
    private final boolean autoCommit;
    private final boolean readOnly;
    private final int isolation;
    private final int networkTimeout;
    private final List<String> undo;

    private final AtomicBoolean returned = new AtomicBoolean();

    Loan(Sql sql) throws SQLException {
      this.lent = sql.link().connection();

      physical = sql.dialect().physical(lent);
      autoCommit = lent.getAutoCommit();
      // This commits what the DataSource has prepared, which a rollback would undo.
      lent.setAutoCommit(true);
      readOnly = lent.isReadOnly();
      isolation = lent.getTransactionIsolation();
      networkTimeout = lent.getNetworkTimeout();
      // Behind a pooler the provider makes no session settings.
      undo = direct ? sql.strings("undo-settings", sql.statements().channel()) : List.of();
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Object invoke(Object proxy, Method method, Object[] values) throws Throwable {
      String name = method.getName();
      if (name.equals("equals")) {
        return proxy == values[0];
      } else if (name.equals("close") || name.equals("abort")) {
        giveBack(name.equals("close"));
        return null;
      } else if (name.equals("unwrap") && values[0] == Connection.class) {
        return proxy;
      } else if (returned.get() && name.equals("isClosed")) {
        return true;
      } else if (returned.get() && method.getDeclaringClass() != Object.class) {
        throw new SQLException("The connection is closed", "08003");
      }
      try {
        return method.invoke(lent, values);
      } catch (InvocationTargetException e) {
        throw e.getTargetException();
      }
    }

    void giveBack(boolean mayReuse) {
      if (returned.compareAndSet(false, true)) {
        // First, or the pool would replace the connection.
        resize(-1);
        try {
          if (!mayReuse || !restore()) {
            discard();
          } else if (shardPool != null) {
            // Or each idle shard would leave connections open there.
            shardPool.evictConnection(lent);
          }
        } finally {
          JdbcUtils.closeConnection(lent);
          loans.remove(this);
        }
      }
    }

    private boolean restore() {
      try {
        lent.setNetworkTimeout(Runnable::run, RETURN_MILLIS);
        if (!lent.getAutoCommit()) {
          lent.rollback();
          lent.setAutoCommit(true);
        }
        if (lent.getTransactionIsolation() != isolation) {
          lent.setTransactionIsolation(isolation);
        }
        try (Statement statement = lent.createStatement()) {
          for (String one : undo) {
            statement.execute(one);
          }
        }
        lent.setReadOnly(readOnly);
        lent.setAutoCommit(autoCommit);
        lent.setNetworkTimeout(Runnable::run, networkTimeout);
        return true;
      } catch (SQLException e) {
        log.debug("A borrowed connection could not be restored, and is closed", e);
        return false;
      }
    }

    /** A pool that does not test its connections must be shown that this one is dead. */
    private void discard() {
      try {
        physical.abort(Runnable::run);
        physical.close();
        // HikariCP learns it from this failure, and DBCP asks by itself.
        lent.createStatement().close();
      } catch (SQLException expected) {
        // The connection is closed.
      }
      try {
        Class<?> tomcat = Class.forName("org.apache.tomcat.jdbc.pool.PooledConnection");
        tomcat.getMethod("setDiscarded", boolean.class).invoke(lent.unwrap(tomcat), true);
      } catch (ReflectiveOperationException | SQLException | RuntimeException e) {
        // The pool is not Tomcat's, which has to be told.
      }
    }
  }
}
