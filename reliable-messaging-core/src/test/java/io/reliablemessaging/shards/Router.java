package io.reliablemessaging.shards;

import io.reliablemessaging.QueueShards;
import io.reliablemessaging.testing.ThreadShard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** An application's own routing, by a thread-local name. */
final class Router extends ThreadShard implements QueueShards {

  final Map<String, DataSource> targets = new ConcurrentHashMap<>();
  final Set<String> names = ConcurrentHashMap.newKeySet();

  final DataSource routing =
      new AbstractRoutingDataSource() {
        @Override
        protected Object determineCurrentLookupKey() {
          return current();
        }

        @Override
        protected DataSource determineTargetDataSource() {
          return Objects.requireNonNull(targets.get(current()), "no such tenant");
        }
      };

  void add(String name, DataSource target) {
    targets.put(name, target);
    names.add(name);
  }

  /** A schema, or on MariaDB a database, that is reached through a pool which others use too. */
  static DataSource schema(DataSource pool, String schema, boolean catalog) {
    return new DelegatingDataSource(pool) {
      @Override
      public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        if (catalog) {
          connection.setCatalog(schema);
        } else {
          connection.setSchema(schema);
        }
        return connection;
      }
    };
  }

  @Override
  public Collection<String> names() {
    return names;
  }
}
