package io.reliablemessaging.internal.store.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import io.reliablemessaging.internal.store.ShardRoute;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.util.ClassUtils;

/**
 * Derives the provider's pool from the application's DataSource. A plain HikariCP pool is copied.
 * Anything else may prepare its connections in ways of its own, so they are borrowed and kept.
 */
final class OwnPool {

  /** These add nothing to a connection. */
  private static final Set<Class<?>> TRANSPARENT =
      Set.of(
          DelegatingDataSource.class,
          LazyConnectionDataSourceProxy.class,
          TransactionAwareDataSourceProxy.class);

  final HikariDataSource pool;
  private final HikariConfig config = new HikariConfig();
  private final int size;
  private @Nullable Lender lender;
  private @Nullable HikariDataSource lending;

  /** Starts the pool. Behind a pooler a connection is not {@code direct}. */
  OwnPool(DataSource dataSource, Statements statements, boolean direct, int size, long waitMillis) {
    this.size = size;
    DataSource target = dataSource;
    boolean shard = dataSource instanceof ShardRoute;
    while (target instanceof DelegatingDataSource delegating
        && TRANSPARENT.contains(declarer(target, "getConnection"))
        && delegating.getTargetDataSource() != null
        && declarer(target, "getTargetDataSource") == DelegatingDataSource.class) {
      target = delegating.getTargetDataSource();
    }
    if (target instanceof HikariDataSource application
        && declarer(target, "getConnection") == HikariDataSource.class) {
      copy(application);
    } else {
      lender = new Lender(target, statements, direct);
      config.setDataSource(lender);
      // A replacement would have to be waited for while listeners exhaust the application's pool.
      config.setMaxLifetime(0);
      lending = shard ? null : hikariBehind(target);
    }
    config.setThreadFactory(OwnPool::unboundThread);
    config.setPoolName(statements.prefix() + "store");
    config.setMaximumPoolSize(size);
    config.setMinimumIdle(shard ? 0 : size);
    if (shard) {
      config.setScheduledExecutor(Housekeeping.THREADS);
    }
    config.setAutoCommit(true);
    config.setReadOnly(false);
    // Behind a pooler the level would stay in somebody else's session.
    config.setTransactionIsolation(direct ? "TRANSACTION_READ_COMMITTED" : null);
    config.setConnectionTimeout(waitMillis);
    config.setValidationTimeout(Math.min(waitMillis, 2000));
    config.setInitializationFailTimeout(-1);
    if (lending != null) {
      // The application keeps all the connections that it has sized its pool for.
      lending.setMaximumPoolSize(lending.getMaximumPoolSize() + size);
    }
    // HikariCP sets this for the whole JVM.
    int loginTimeout = DriverManager.getLoginTimeout();
    try {
      pool = new HikariDataSource(config);
    } finally {
      DriverManager.setLoginTimeout(loginTimeout);
    }
  }

  /** Each pool would otherwise have a thread of its own. */
  private static final class Housekeeping {

    static final ScheduledThreadPoolExecutor THREADS =
        new ScheduledThreadPoolExecutor(2, OwnPool::unboundThread);

    static {
      THREADS.setRemoveOnCancelPolicy(true);
      THREADS.setKeepAliveTime(1, TimeUnit.MINUTES);
      THREADS.allowCoreThreadTimeOut(true);
    }
  }

  private static Class<?> declarer(DataSource dataSource, String method) {
    return ClassUtils.getMethod(dataSource.getClass(), method, new Class<?>[0]).getDeclaringClass();
  }

  private void copy(HikariDataSource application) {
    application.copyStateTo(config);
    if (config.getCredentialsProvider() == null) {
      // Passwords may be rotated while the application runs.
      config.setCredentialsProvider(
          declarer(application, "getCredentials") == HikariConfig.class
              ? () -> Credentials.of(application.getUsername(), application.getPassword())
              : application::getCredentials);
    }
    if (application.getDataSource() != null) {
      config.setDataSource(
          new DelegatingDataSource(application.getDataSource()) {
            @Override
            public void setLoginTimeout(int seconds) {
              // The application's pool has set its own.
            }
          });
    }
    // Each of these setters throws while the other's value is set, even when it is given null.
    if (config.getMetricsTrackerFactory() != null) {
      config.setMetricsTrackerFactory(null);
    } else {
      config.setMetricRegistry(null);
    }
    config.setHealthCheckRegistry(null);
    config.setScheduledExecutor(null);
    config.setRegisterMbeans(false);
    config.setLeakDetectionThreshold(0);
  }

  static @Nullable HikariDataSource hikariBehind(DataSource dataSource) {
    try {
      return dataSource.isWrapperFor(HikariDataSource.class)
          ? dataSource.unwrap(HikariDataSource.class)
          : null;
    } catch (SQLException | RuntimeException e) {
      return null;
    }
  }

  /** A thread that inherits no tenant, nor anything else that a DataSource may route by. */
  static Thread unboundThread(Runnable task) {
    var thread = new Thread(null, task, "rm-connect", 0, false);
    thread.setDaemon(true);
    return thread;
  }

  boolean borrows() {
    return lender != null;
  }

  /** Closes the pool, and gives back what it has borrowed. */
  void stop() {
    if (lending != null) {
      lending.setMaximumPoolSize(Math.max(1, lending.getMaximumPoolSize() - size));
      lending = null;
    }
    pool.close();
    if (lender != null) {
      lender.close();
    }
  }
}
