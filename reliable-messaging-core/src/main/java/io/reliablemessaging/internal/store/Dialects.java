package io.reliablemessaging.internal.store;

import io.reliablemessaging.ConfigurationException;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;

/** Picks the dialect of a database, and never guesses. */
final class Dialects {

  private Dialects() {}

  static Dialect of(DatabaseMetaData product) throws SQLException {
    String name = product.getDatabaseProductName();
    if (name.equals("PostgreSQL") && product.getDatabaseMajorVersion() >= 14) {
      return new PostgresDialect();
    }
    if (name.equals("MariaDB") || name.equals("MySQL")) {
      MySqlServer server = MySqlServer.of(product);
      if (server.skipsLockedRows()) {
        return new MySqlDialect(server);
      }
    }
    int major = product.getDatabaseMajorVersion();
    // SKIP LOCKED came with 2.2.
    if (name.equals("H2")
        && (major > 2 || (major == 2 && product.getDatabaseMinorVersion() >= 2))) {
      return H2Dialect.of(product.getConnection());
    }
    throw new ConfigurationException(
        "Queues cannot be kept in " + name + " " + product.getDatabaseProductVersion() + ".",
        "Use at least PostgreSQL 14, MariaDB 10.6, MySQL 8 or H2 2.2; or give the queues a"
            + " DataSource of their own with @ReliableMessagingDataSource; or set"
            + " rm.store.type=embedded.");
  }
}
