package io.reliablemessaging.internal.store.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.NativeDetector;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/**
 * Puts a {@link CommitHook} around each connection that the application's HikariCP pool opens. It
 * sits inside the pool, so the DataSource and its settings stay as they are, and so does any copy
 * of them.
 */
final class PoolHook extends DelegatingDataSource {

  private PoolHook(DataSource source) {
    super(source);
  }

  /**
   * Hooks the running pool behind a DataSource, for as long as that pool lives. Returns a way to
   * retire the connections that it has opened so far, or null if there is no such pool.
   */
  static synchronized @Nullable Runnable install(DataSource dataSource) {
    HikariDataSource hikari = OwnPool.hikariBehind(dataSource);
    if (hikari == null
        || NativeDetector.inNativeImage()
        || !(hikari.getHikariPoolMXBean() instanceof HikariPool pool)) {
      return null;
    }
    try {
      DataSource source = pool.getUnwrappedDataSource();
      if (!(source instanceof PoolHook)) {
        // HikariCP has no public way to change the source of a pool that has started.
        new DirectFieldAccessor(pool).setPropertyValue("dataSource", new PoolHook(source));
        pool.softEvictConnections();
      }
      return pool::softEvictConnections;
    } catch (RuntimeException e) {
      LogFactory.getLog(PoolHook.class).debug("This version of HikariCP cannot be hooked", e);
      return null;
    }
  }

  @Override
  public Connection getConnection() throws SQLException {
    return CommitHook.around(super.getConnection());
  }

  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    return CommitHook.around(super.getConnection(username, password));
  }
}
