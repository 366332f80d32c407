package io.reliablemessaging.internal.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Keeps joined work out of other databases, where a DataSource may route a transaction and no node
 * would ever read. A session stays in its database, so each is asked once.
 */
final class JoinGuard {

  private final Database database;
  private final Set<Connection> admitted =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private volatile String place = "";

  JoinGuard(Database database) {
    this.database = database;
  }

  /** Asks the provider's own connections where the store is. */
  void locate() {
    place = database.read(sql -> Sessions.place(sql.connection(), sql.dialect()));
  }

  void admit(Connection connection) throws SQLException {
    Connection session = Sessions.physical(connection);
    if (admitted.contains(session)) {
      return;
    }
    String found = Sessions.place(connection, database.templates().dialect());
    if (!found.equals(place)) {
      // The store may have restarted or failed over. The first try can meet a dead connection.
      try {
        locate();
      } catch (StoreException e) {
        locate();
      }
    }
    if (!found.equals(place)) {
      throw new SQLException(
          ("the transaction runs in another database than the one that holds the queues (%s), so a"
                  + " send or an acknowledgement cannot be part of it. Route it to that database;"
                  + " or give the queues a DataSource bean of their own with"
                  + " @ReliableMessagingDataSource, so that sends follow the commit and listeners"
                  + " are at least once.")
              .formatted(database.location()));
    }
    admitted.add(session);
  }
}
