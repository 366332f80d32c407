package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.ReliableMessagingSettings.Store;
import io.reliablemessaging.internal.store.DryRunStore;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Fault;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.QueueStore;
import io.reliablemessaging.internal.store.ShardStore;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.rows.RowStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A store in an SQL database. */
public final class JdbcStore implements DurableStore {

  private static final Log log = LogFactory.getLog(JdbcStore.class);

  private final Database database;
  private final RowStore messages;
  private final JoinGuard joinGuard;
  private final @Nullable JdbcShard shard;
  private final String location;
  private final boolean temporary;
  private final List<String> tables;
  private final @Nullable Runnable retireUnhooked;
  private final AtomicBoolean retiredUnhooked = new AtomicBoolean();
  private volatile boolean unwritable;

  /**
   * Prepares the tables, and closes the database if that fails.
   *
   * @param retireUnhooked what {@link PoolHook#install} gave
   */
  public JdbcStore(
      Database database, String location, Store settings, @Nullable Runnable retireUnhooked) {
    this(database, location, settings, retireUnhooked, null);
  }

  JdbcStore(
      Database database,
      String location,
      Store settings,
      @Nullable Runnable retireUnhooked,
      @Nullable JdbcShard shard) {
    this.shard = shard;
    this.retireUnhooked = retireUnhooked;
    this.database = database;
    this.messages = new RowStore(database, database, database.clock, settings.getPollInterval());
    this.joinGuard = new JoinGuard(database, location, shard);
    this.location = location;
    this.tables = Schema.tables(database.statements);
    // An embedded store goes with its directory, and nobody else can create its tables.
    this.temporary = settings.isTemporary() && !messages.isExclusive();
    boolean migrate =
        settings.isTemporary()
            || messages.isExclusive()
            || settings.getInitializeSchema() == Store.InitializeSchema.ALWAYS;
    try {
      Schema.prepare(database, location, migrate);
      database.ids.keepAhead(database);
      database.read(database::readTime);
      database.lookForOlderNodes();
      if (shard != null) {
        shard.takeName();
      }
      if (temporary) {
        TemporaryStores.dropAbandoned(database);
      }
    } catch (RuntimeException e) {
      database.close();
      throw e instanceof StoreException
          ? new ConfigurationException(
              "The tables in " + location + " cannot be prepared: " + Servers.describe(e),
              e.getCause() instanceof SQLTransientConnectionException
                  ? "Check that the database is up, and that it and the application's pool have"
                      + " room for rm.store.max-connections more connections."
                  : "Let this user create and use them, or have them created from the shipped SQL"
                      + " and set rm.store.initialize-schema=never.",
              e)
          : e;
    }
  }

  @Override
  public String type() {
    return database.dialect.name;
  }

  @Override
  public String location() {
    return location;
  }

  @Override
  public MessageStore messages() {
    return messages;
  }

  @Override
  public QueueStore queues() {
    return new JdbcQueues(database);
  }

  @Override
  public NodeStore nodes() {
    return new JdbcNodes(database, null);
  }

  @Override
  public TransferStore transfers() {
    return new JdbcTransfers(database, messages);
  }

  @Override
  public DryRunStore dryRuns() {
    return new JdbcDryRuns(database);
  }

  @Override
  public Joined join(Connection connection) {
    try {
      CommitHook hook = CommitHook.of(connection);
      if (hook == null && retireUnhooked != null && !retiredUnhooked.getAndSet(true)) {
        // The pool may have been opening this connection while it was hooked.
        retireUnhooked.run();
      }
      joinGuard.admit(connection, hook);
      return new JdbcJoined(database, messages, connection, hook);
    } catch (SQLException | Sql.Failure e) {
      throw database.dialect.translate(Sql.Failure.causeOf(e), false);
    }
  }

  @Override
  public boolean joinsAtCommit() {
    return retireUnhooked != null;
  }

  @Override
  public void syncJoinedCommit() {
    if (database.dialect.needsSync()) {
      // Every write of the provider's own ends with a sync, even an empty one.
      database.statement(sql -> 0);
    }
  }

  @Override
  public long check() {
    if (messages.isExclusive()) {
      // The store checks its files and its disk before each transaction, and may else have none.
      return database.transaction(sql -> sql.number("revision", Long.MAX_VALUE));
    }
    database.lookForOlderNodes();
    return database.ids.watch(database);
  }

  @Override
  public long epoch() {
    return database.epoch();
  }

  @Override
  public void beginEpoch() {
    database.ids.epoch.incrementAndGet();
  }

  @Override
  public Diagnosis.@Nullable Problem fault() {
    probe();
    Diagnosis.Problem refusal = database.problem();
    if (refusal != null || unwritable) {
      // This fault explains a failed send, and clears itself, so the mark of a full disk can go.
      database.appended();
      return refusal != null
          ? refusal
          : Fault.STORE_UNWRITABLE.problem(
              null,
              "The store is read-only, or lacks a table or a privilege. The log has the cause.");
    }
    return database.wasFullLately()
        ? Fault.DISK_FULL.problem(
            null,
            "The store could not write the last send. Free space on its disk, or raise its quota.")
        : null;
  }

  private void probe() {
    try {
      // One table at a time, so that this cannot deadlock with whoever locks several.
      database.statement(
          sql -> {
            tables.forEach(table -> sql.command("SELECT 1 FROM " + table + " WHERE 1 = 0"));
            return sql.update("probe-write");
          });
      unwritable = false;
    } catch (StoreException e) {
      if (e.isTimeout()
          || (e.isUnavailable() && !(messages.isExclusive() && e.isOutcomeUnknown()))) {
        throw e;
      }
      if (!unwritable) {
        log.warn("The store " + location + " cannot be written: " + e.getMessage());
      }
      unwritable = true;
    }
  }

  @Override
  public List<Snapshot> snapshots() {
    Sql.Reader<Snapshot> reader =
        row -> new Snapshot(row.getString(1), row.getString(2), row.getLong(3));
    return database.statements.has("snapshots")
        ? database.read(sql -> sql.list("snapshots", reader))
        : List.of();
  }

  @Override
  public ShardStore shard() {
    return Objects.requireNonNull(shard);
  }

  @Override
  public void dropIfTemporary() {
    if (temporary) {
      TemporaryStores.drop(database, database.statements);
    }
  }

  @Override
  public void close() {
    database.close();
  }
}
