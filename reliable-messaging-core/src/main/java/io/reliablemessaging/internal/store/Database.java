package io.reliablemessaging.internal.store;

import io.reliablemessaging.internal.store.Connections.Mode;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One open store: runs {@link Work} on the provider's connections or on the application's. */
public final class Database implements AutoCloseable {

  /** The least time-out for work that cannot be cut into chunks, such as counts and migrations. */
  static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Connections connections;
  private final Templates templates;
  private final String location;
  private final DatabaseClock clock = new DatabaseClock();
  private final boolean dropOnClose;
  private final IdSequence ids = new IdSequence();
  private final JoinGuard joinGuard = new JoinGuard(this);

  Database(Connections connections, Templates templates, String location, boolean dropOnClose) {
    this.connections = connections;
    this.templates = templates;
    this.location = location;
    this.dropOnClose = dropOnClose;
    if (connections instanceof PooledConnections pool) {
      // After a cut-over, new sessions are the first sign of the other server.
      pool.onNewSession(ids::recheck);
    }
  }

  /** The kind of store, as the endpoint names it. */
  public String type() {
    return templates.dialect().name();
  }

  /** Where the store is, without credentials. */
  public String location() {
    return location;
  }

  /** Whether this process alone can use the store, through one writing connection. */
  public boolean isExclusive() {
    return connections.nodeConnection() == null;
  }

  public @Nullable NodeConnection nodeConnection() {
    return connections.nodeConnection();
  }

  public DatabaseClock clock() {
    return clock;
  }

  /** Milliseconds since the epoch on the database's clock. */
  public long now() {
    return clock.now();
  }

  /** Commits the work as a whole. Calls must not nest: connections are few. */
  public <T extends @Nullable Object> T transaction(Work<T> work) {
    return connections.use(Mode.TRANSACTION, work);
  }

  /** For writes that need not commit together. */
  public <T extends @Nullable Object> T statement(Work<T> work) {
    return connections.use(Mode.STATEMENT, work);
  }

  public <T extends @Nullable Object> T read(Work<T> work) {
    return connections.use(Mode.READ, work);
  }

  /** A read that may find nothing. */
  @FunctionalInterface
  public interface LookUp<T> {
    @Nullable T run(Sql sql) throws SQLException;
  }

  public <T> @Nullable T lookUp(LookUp<T> lookUp) {
    return read(sql -> Optional.ofNullable(lookUp.run(sql))).orElse(null);
  }

  /** For reads whose cost follows the backlog, which a short statement time-out must not starve. */
  public <T extends @Nullable Object> T readPatiently(Work<T> work) {
    return connections.use(Mode.PATIENT_READ, work);
  }

  /** For background work that must get done even under a short statement time-out. */
  public <T extends @Nullable Object> T transactionPatiently(Work<T> work) {
    return connections.use(Mode.PATIENT_TRANSACTION, work);
  }

  /** Runs work in the application's open transaction, and leaves that to end it. */
  public <T extends @Nullable Object> T on(Connection connection, Work<T> work) {
    try {
      joinGuard.admit(connection);
      return work.run(templates.dialect().joined(connection, templates));
    } catch (SQLException e) {
      throw new StoreException(e, false);
    }
  }

  /** Advances the id sequence if it is behind the stored messages. */
  public void keepIdsAhead() {
    ids.keepAhead(this);
  }

  /** Ids may be given out again from now on, so cursors start afresh. */
  public void forgetIds() {
    ids.beginEpoch();
  }

  /** Changes when the store was emptied, or its id sequence went back. */
  public long epoch() {
    return ids.epoch();
  }

  /** Makes a commit of the application's durable, where the database does not do so itself. */
  public void syncJoinedCommit() {
    if (templates.dialect().needsSync()) {
      statement(sql -> 0);
    }
  }

  /** Whether {@link Inserts#insert} is one statement, and so needs no transaction around it. */
  public boolean insertsInOneStatement() {
    return templates.dialect().insertsInOneStatement();
  }

  /** Whether {@link Inserts#insert} takes {@link Bundles}. */
  public boolean hasBundles() {
    return templates.dialect().hasBundles();
  }

  Templates templates() {
    return templates;
  }

  /** Drops the tables of a temporary store. */
  public void dropIfTemporary() {
    if (dropOnClose) {
      Schema.drop(this);
    }
  }

  @Override
  public void close() {
    connections.close();
  }
}
