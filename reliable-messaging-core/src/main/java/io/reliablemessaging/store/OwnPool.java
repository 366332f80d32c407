package io.reliablemessaging.store;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.UserCredentialsDataSourceAdapter;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Derives the provider's pool from the application's DataSource. */
final class OwnPool {

  private final HikariConfig config = new HikariConfig();
  private final boolean separate;

  OwnPool(DataSource dataSource) throws SQLException {
    DataSource target = dataSource;
    while (target instanceof DelegatingDataSource delegating
        && !(target instanceof UserCredentialsDataSourceAdapter)
        && delegating.getTargetDataSource() != null) {
      target = delegating.getTargetDataSource();
    }
    if (!(target instanceof AbstractRoutingDataSource)
        && target.isWrapperFor(HikariDataSource.class)) {
      HikariDataSource application = target.unwrap(HikariDataSource.class);
      application.copyStateTo(config);
      if (config.getCredentialsProvider() == null) {
        // Passwords may be rotated while the application runs.
        config.setCredentialsProvider(
            () -> Credentials.of(application.getUsername(), application.getPassword()));
      }
      config.setMetricRegistry(null);
      config.setMetricsTrackerFactory(null);
      config.setHealthCheckRegistry(null);
      config.setScheduledExecutor(null);
      config.setRegisterMbeans(false);
      config.setLeakDetectionThreshold(0);
      separate = true;
    } else {
      config.setDataSource(target);
      separate = target instanceof AbstractDriverBasedDataSource;
    }
  }

  /** False when connections may come from the application's pool, and return to it. */
  boolean isSeparate() {
    return separate;
  }

  /** Behind a pooler no isolation level is set, since it would stay in somebody else's session. */
  HikariDataSource start(String name, int size, Duration wait, boolean direct) {
    config.setPoolName(name);
    config.setMaximumPoolSize(size);
    config.setMinimumIdle(size);
    config.setAutoCommit(true);
    config.setReadOnly(false);
    config.setTransactionIsolation(direct ? "TRANSACTION_READ_COMMITTED" : null);
    config.setConnectionTimeout(wait.toMillis());
    config.setValidationTimeout(Math.min(wait.toMillis(), 2000));
    config.setInitializationFailTimeout(-1);
    return new HikariDataSource(config);
  }
}
