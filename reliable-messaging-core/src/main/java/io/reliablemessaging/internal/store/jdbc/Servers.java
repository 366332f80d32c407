package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.store.DurableStore;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;

/** Opens the store in an application's database, or says why it cannot be opened and what to do. */
public final class Servers {

  private record Found(OwnPool source, Statements statements, boolean direct, String location) {}

  private Servers() {}

  public static DurableStore open(
      DataSource dataSource, ReliableMessagingSettings settings, Scheduler scheduler) {
    ReliableMessagingSettings.Store store = settings.getStore();
    String systemName =
        store.isTemporary()
            ? "rmtest" + HexFormat.of().toHexDigits(new SecureRandom().nextLong())
            : settings.getSystemName();
    Found found;
    Connections connections;
    try {
      // A proxy for a lazy bean finds its target now, while this thread may hold Spring's lock.
      OwnPool.hikariBehind(dataSource);
      // The caller's thread may be bound to a tenant or a transaction, and the store is neither's.
      found =
          CompletableFuture.supplyAsync(
                  () -> probe(dataSource, systemName), task -> OwnPool.unboundThread(task).start())
              .join();
      connections =
          new PooledConnections(found.source, found.statements, store, found.direct, scheduler);
    } catch (RuntimeException e) {
      throw e.getCause() instanceof ConfigurationException refusal ? refusal : unreachable(e);
    }
    return new JdbcStore(connections, found.statements, found.location, store, scheduler.clock());
  }

  private static Found probe(DataSource dataSource, String systemName) {
    try (Connection connection = dataSource.getConnection()) {
      try {
        DatabaseMetaData product = connection.getMetaData();
        Dialect dialect = dialectOf(product);
        var statements = new Statements(dialect, dialect.qualifier(connection), systemName);
        var sql = new Sql(new Link(connection), statements);
        for (String cure :
            statements.has("unsynced-commits")
                ? sql.strings("unsynced-commits")
                : List.<String>of()) {
          LogFactory.getLog(Servers.class)
              .warn(
                  "The database does not sync its commits, so a crash of its machine can lose messages. Set "
                      + cure
                      + ".");
        }
        boolean direct = dialect.isDirect(sql);
        String withoutCredentials =
            product.getURL().replaceFirst("[?;(].*", "").replaceFirst("//.*@", "//");
        return new Found(
            new OwnPool(dataSource, statements, direct),
            statements,
            direct,
            withoutCredentials + ", tables " + statements.prefix() + "*");
      } finally {
        // Not every pool ends the transaction of a connection that returns to it.
        if (!connection.getAutoCommit()) {
          connection.rollback();
        }
      }
    } catch (SQLException | Sql.Failure e) {
      throw unreachable(e);
    }
  }

  /** Never guesses. */
  private static Dialect dialectOf(DatabaseMetaData product) throws SQLException {
    for (Dialect.Detector detector :
        ServiceLoader.load(Dialect.Detector.class, Servers.class.getClassLoader())) {
      Dialect dialect = detector.detect(product);
      if (dialect != null) {
        return dialect;
      }
    }
    throw new ConfigurationException(
        "Queues cannot be kept in %s %s."
            .formatted(product.getDatabaseProductName(), product.getDatabaseProductVersion()),
        "Use at least PostgreSQL 14, MariaDB 10.6, MySQL 8 or H2 2.2; or give the queues a"
            + " DataSource of their own with @ReliableMessagingDataSource; or set"
            + " rm.store.type=embedded.");
  }

  private static ConfigurationException unreachable(Exception e) {
    return new ConfigurationException(
        "The database that holds the queues cannot be reached: " + Errors.describe(e),
        "Start the database, or correct spring.datasource.url and its user name and password. A"
            + " DataSource that routes needs a default target, which then holds the queues.",
        e);
  }
}
