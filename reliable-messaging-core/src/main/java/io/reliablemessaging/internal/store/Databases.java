package io.reliablemessaging.internal.store;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ReliableMessagingSettings.Store;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Opens a store, or says why it cannot be opened and what to do. */
public final class Databases {

  private static final Log log = LogFactory.getLog(Databases.class);

  private Databases() {}

  public static Database embedded(ReliableMessagingSettings settings) {
    Store store = settings.getStore();
    var directory = EmbeddedDirectory.lock(store.getDirectory(), store.isTemporary());
    return sqlite(directory.database(), settings, directory::unlock);
  }

  /** The store of non-persistent queues. */
  public static Database inMemory(ReliableMessagingSettings settings) {
    return sqlite(null, settings, () -> {});
  }

  private static Database sqlite(
      @Nullable Path file, ReliableMessagingSettings settings, Runnable afterClose) {
    var templates = new Templates(new SqliteDialect(), "", settings.getSystemName());
    Connections connections;
    try {
      connections = new EmbeddedConnections(file, templates, settings.getStore(), afterClose);
    } catch (SQLException e) {
      afterClose.run();
      throw new ConfigurationException(
          "The embedded store " + file + " cannot be opened: " + e.getMessage(),
          "Check that rm.store.directory is writable, has room, and holds a store of this product.",
          e);
    }
    String location = file == null ? "memory" : file.toString();
    // Nobody else can create the tables of an embedded store.
    return prepare(new Database(connections, templates, location, false), true);
  }

  public static Database on(DataSource dataSource, ReliableMessagingSettings settings) {
    Store store = settings.getStore();
    String systemName =
        store.isTemporary()
            ? "rmtest" + HexFormat.of().toHexDigits(new SecureRandom().nextLong())
            : settings.getSystemName();
    Database database;
    try {
      // A proxy for a lazy bean finds its target now, while this thread may hold Spring's lock.
      OwnPool.hikariBehind(dataSource);
      // The caller's thread may be bound to a tenant or a transaction, and the store is neither's.
      Found found =
          CompletableFuture.supplyAsync(
                  () -> probe(dataSource, systemName), task -> OwnPool.unboundThread(task).start())
              .join();
      var connections = new PooledConnections(found.source, found.templates, store, found.direct);
      database = new Database(connections, found.templates, found.location, store.isTemporary());
    } catch (CompletionException e) {
      throw e.getCause() instanceof ConfigurationException refusal ? refusal : unreachable(e);
    } catch (RuntimeException e) {
      throw unreachable(e);
    }
    return prepare(
        database,
        store.isTemporary() || store.getInitializeSchema() == Store.InitializeSchema.ALWAYS);
  }

  private record Found(OwnPool source, Templates templates, boolean direct, String location) {}

  private static Found probe(DataSource dataSource, String systemName) {
    try (Connection connection = dataSource.getConnection()) {
      try {
        DatabaseMetaData product = connection.getMetaData();
        Dialect dialect = Dialects.of(product);
        var templates = new Templates(dialect, dialect.qualifier(connection), systemName);
        var sql = new Sql(connection, templates);
        warnOfUnsyncedCommits(sql);
        boolean direct = dialect.isDirect(sql);
        return new Found(
            new OwnPool(dataSource, templates, direct),
            templates,
            direct,
            withoutCredentials(product.getURL()) + ", tables " + templates.prefix() + "*");
      } finally {
        // Not every pool ends the transaction of a connection that returns to it.
        if (!connection.getAutoCommit()) {
          connection.rollback();
        }
      }
    } catch (SQLException e) {
      throw unreachable(e);
    }
  }

  private static ConfigurationException unreachable(Exception e) {
    return new ConfigurationException(
        "The database that holds the queues cannot be reached: " + describe(e),
        "Start the database, or correct spring.datasource.url and its user name and password. A"
            + " DataSource that routes needs a default target, which then holds the queues.",
        e);
  }

  private static void warnOfUnsyncedCommits(Sql sql) throws SQLException {
    String cure = sql.dialect().unsyncedCommitsCure(sql);
    if (cure != null) {
      log.warn(
          "The database does not sync its commits, so a crash of its machine can lose messages. Set "
              + cure
              + ".");
    }
  }

  /** Messages in an embedded store would be stranded if a database quietly took its place. */
  public static void requireEmptyEmbeddedStore(ReliableMessagingSettings settings) {
    if (!EmbeddedDirectory.holdsStore(settings.getStore().getDirectory())) {
      return;
    }
    try (Database embedded = embedded(settings)) {
      if (embedded.read(Usages::hasUndelivered)) {
        throw new ConfigurationException(
            "The application has a DataSource, but the embedded store "
                + embedded.location()
                + " still holds messages that would never be delivered.",
            "Set rm.store.type=embedded until they are consumed, or rm.store.type=datasource to"
                + " leave them behind.");
      }
    }
  }

  private static Database prepare(Database database, boolean migrate) {
    try {
      Schema.prepare(database, migrate);
      database.read(database.templates().dialect()::start);
      database.keepIdsAhead();
      database.read(database.clock()::synchronize);
      return database;
    } catch (StoreException e) {
      database.close();
      throw new ConfigurationException(
          "The tables in " + database.location() + " cannot be prepared: " + describe(e),
          "Let this user create and use them, or have them created from the shipped SQL and set"
              + " rm.store.initialize-schema=never.",
          e);
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
  }

  private static String describe(Exception e) {
    Throwable root = NestedExceptionUtils.getMostSpecificCause(e);
    String message = String.valueOf(e.getMessage());
    return message.contains(String.valueOf(root.getMessage()))
        ? message
        : message + " (" + root + ")";
  }

  private static String withoutCredentials(String url) {
    return url.replaceFirst("[?;(].*", "").replaceFirst("//.*@", "//");
  }
}
