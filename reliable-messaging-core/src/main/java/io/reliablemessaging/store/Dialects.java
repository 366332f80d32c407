package io.reliablemessaging.store;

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
    if (name.equals("H2")) {
      return H2Dialect.of(product.getConnection());
    }
    throw new ConfigurationException(
        "Queues cannot be kept in " + name + " " + product.getDatabaseProductVersion() + ".",
        "Use PostgreSQL 14 or later, MariaDB 10.6 or later, MySQL 8 or H2; or give the queues a"
            + " DataSource of their own with @ReliableMessagingDataSource; or set"
            + " rm.store.type=embedded.");
  }
}
