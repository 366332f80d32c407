package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps joined work out of other databases, where a DataSource may route a transaction and no node
 * would ever read. A session stays in its database, so each is asked once.
 */
final class JoinGuard {

  private final Database database;
  private final String location;
  private final @Nullable JdbcShard shard;

  /** Stands for this guard on connections, which may outlive the node. */
  private final Object mark = new Object();

  private final Set<Connection> admitted =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private volatile List<String> identity = List.of();

  JoinGuard(Database database, String location, @Nullable JdbcShard shard) {
    this.shard = shard;
    this.database = database;
    this.location = location;
  }

  @SuppressWarnings("ReferenceEquality")
  void admit(Connection connection, @Nullable CommitHook hook) throws SQLException {
    if (shard != null && shard.route().sharesSessions()) {
      checkSchema(connection);
    }
    if (hook == null) {
      check(connection, database.dialect.physical(connection));
    } else if (hook.admitted != mark) {
      Connection session = database.dialect.physical(hook.driver());
      check(connection, session);
      // A wrapper inside the pool may switch sessions.
      hook.admitted = session == hook.driver() ? mark : null;
    }
  }

  private void check(Connection connection, Connection session) throws SQLException {
    if (admitted.contains(session)) {
      return;
    }
    List<String> found =
        database.dialect.identity(new Sql(new Link(connection), database.statements));
    if (!found.equals(identity)) {
      // The store may have restarted or failed over. The first try can meet a dead connection.
      try {
        identity = database.read(database.dialect::identity);
      } catch (StoreException e) {
        identity = database.read(database.dialect::identity);
      }
    }
    if (!found.equals(identity)) {
      throw shard != null
          ? notInShard(shard)
          : new SQLException(
              "the transaction runs in another database than the one that holds the queues (%s), so a send or an acknowledgement cannot be part of it. Route it to that database; or, to keep queues in each database, declare a QueueShards bean; or give the queues a DataSource bean of their own with @ReliableMessagingDataSource, so that sends follow the commit and listeners are at least once."
                  .formatted(location));
    }
    if (shard != null && !shard.route().sharesSessions()) {
      checkSchema(connection);
    }
    admitted.add(session);
  }

  /** Unlike its database, a session's schema can change, so a shared session is asked each time. */
  private void checkSchema(Connection connection) throws SQLException {
    if (shard != null && !JdbcShard.schemaOf(connection).equals(shard.schema())) {
      throw notInShard(shard);
    }
  }

  private SQLException notInShard(JdbcShard current) {
    current.route().doubt();
    return new SQLException(
        "the transaction runs in another database or schema than that of shard '%s' (%s), so a send or an acknowledgement cannot be part of it. Choose the shard before the transaction begins, and keep it until that has ended."
            .formatted(current.route().name(), location));
  }
}
