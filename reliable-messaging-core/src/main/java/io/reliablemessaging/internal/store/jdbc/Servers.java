package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.ShardRoute;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Opens the store in an application's database, or says why it cannot be opened and what to do. */
public final class Servers {

  private static final Log log = LogFactory.getLog(Servers.class);
  private static final String UNSYNCED =
      "The database does not sync its commits, so a crash of its machine can lose messages. Set %s.";

  /** By what their {@code version()} contains. They lack {@code ctid} or {@code SKIP LOCKED}. */
  private static final Map<String, String> IMITATORS =
      Map.of("-YB-", "YugabyteDB", "CockroachDB", "CockroachDB", "-TiDB-", "TiDB");

  private Servers() {}

  public static DurableStore open(
      DataSource dataSource, ReliableMessagingSettings settings, Scheduler scheduler) {
    // A proxy for a lazy bean finds its target now, while this thread may hold Spring's lock.
    OwnPool.hikariBehind(dataSource);
    // The caller's thread may be bound to a tenant or a transaction, and the store is neither's.
    try {
      return CompletableFuture.supplyAsync(
              () -> connect(dataSource, settings, scheduler),
              task -> OwnPool.unboundThread(task).start())
          .join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof ConfigurationException refusal ? refusal : unreachable(e);
    }
  }

  private static DurableStore connect(
      DataSource dataSource, ReliableMessagingSettings settings, Scheduler scheduler) {
    ReliableMessagingSettings.Store store = settings.getStore();
    String systemName = store.isTemporary() ? TemporaryStores.newName() : settings.getSystemName();
    Statements statements;
    boolean direct;
    String url;
    String schema;
    try (Connection connection = dataSource.getConnection()) {
      try {
        statements = new Statements(dialectOf(connection.getMetaData()), systemName);
        var sql = new Sql(new Link(connection), statements);
        if (statements.has("unsynced-commits")) {
          sql.strings("unsynced-commits").forEach(cure -> log.warn(UNSYNCED.formatted(cure)));
        }
        direct = sql.dialect().isDirect(sql);
        url = connection.getMetaData().getURL();
        schema = dataSource instanceof ShardRoute ? JdbcShard.schemaOf(connection) : "";
      } finally {
        // Not every pool ends the transaction of a connection that returns to it.
        if (!connection.getAutoCommit()) {
          connection.rollback();
        }
      }
    } catch (SQLException | Sql.Failure e) {
      throw unreachable(e);
    }
    String withoutCredentials = url.replaceFirst("[?;(].*", "").replaceFirst("//.*@", "//");
    String location = withoutCredentials + ", tables " + statements.prefix() + "*";
    var database = new ServerDatabase(dataSource, statements, store, direct, scheduler);
    Runnable hooked = statements.dialect().gainsByWaiting() ? PoolHook.install(dataSource) : null;
    JdbcShard shard =
        dataSource instanceof ShardRoute route ? new JdbcShard(database, route, schema) : null;
    var opened = new JdbcStore(database, location, store, hooked, shard);
    if (store.isTemporary()) {
      TemporaryStores.standIn(database, settings.getSystemName());
    }
    return opened;
  }

  /** Throws if no detector recognizes the server. */
  private static Dialect dialectOf(DatabaseMetaData product) throws SQLException {
    String imitator = imitator(product);
    var known = new StringJoiner(", ");
    for (Dialect.Detector detector :
        ServiceLoader.load(Dialect.Detector.class, Servers.class.getClassLoader())) {
      Dialect dialect = imitator == null ? detector.detect(product) : null;
      if (dialect != null) {
        return dialect;
      }
      known.add(detector.oldest());
    }
    throw new ConfigurationException(
        imitator != null
            ? "Queues cannot be kept in %s. It speaks %s's protocol, but does not find and lock rows as the queues need."
                .formatted(imitator, product.getDatabaseProductName())
            : "Queues cannot be kept in %s %s."
                .formatted(product.getDatabaseProductName(), product.getDatabaseProductVersion()),
        "Use at least one of %s; or give the queues a DataSource of their own with @ReliableMessagingDataSource; or set rm.store.type=embedded."
            .formatted(known));
  }

  /** The true name of a server that gives its driver the name and version of another. */
  private static @Nullable String imitator(DatabaseMetaData product) throws SQLException {
    if (!Set.of("PostgreSQL", "MySQL", "MariaDB").contains(product.getDatabaseProductName())) {
      return null;
    }
    try (Statement statement = product.getConnection().createStatement();
        ResultSet row = statement.executeQuery("SELECT version()")) {
      String version = row.next() ? String.valueOf(row.getString(1)) : "";
      return IMITATORS.keySet().stream()
          .filter(version::contains)
          .findAny()
          .map(IMITATORS::get)
          .orElse(null);
    }
  }

  private static ConfigurationException unreachable(Exception e) {
    return new ConfigurationException(
        "The database that holds the queues cannot be reached: " + describe(e),
        "Start the database, or correct spring.datasource.url and its user name and password. A"
            + " DataSource that routes needs a QueueShards bean, or a default target that holds the queues.",
        e);
  }

  /** An exception's message, with that of its root cause if it adds something. */
  static String describe(Exception e) {
    Throwable root = NestedExceptionUtils.getMostSpecificCause(e);
    String message = String.valueOf(e.getMessage());
    return message.contains(String.valueOf(root.getMessage()))
        ? message
        : message + " (" + root + ")";
  }
}
