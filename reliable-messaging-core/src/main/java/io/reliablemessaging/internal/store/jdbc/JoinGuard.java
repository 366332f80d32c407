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

  /** Stands for this guard on connections, which may outlive the node. */
  private final Object mark = new Object();

  private final Set<Connection> admitted =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private volatile List<String> identity = List.of();

  JoinGuard(Database database, String location) {
    this.database = database;
    this.location = location;
  }

  @SuppressWarnings("ReferenceEquality")
  void admit(Connection connection, @Nullable CommitHook hook) throws SQLException {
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
      throw new SQLException(
          "the transaction runs in another database than the one that holds the queues (%s), so a send or an acknowledgement cannot be part of it. Route it to that database; or give the queues a DataSource bean of their own with @ReliableMessagingDataSource, so that sends follow the commit and listeners are at least once."
              .formatted(location));
    }
    admitted.add(session);
  }
}
