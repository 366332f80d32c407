package io.reliablemessaging.internal.store;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.QueueShards;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcUtils;

/** The application's DataSource as it is inside one shard, from whichever thread it is used. */
public final class ShardRoute extends AbstractDataSource {

  private final String name;
  private final QueueShards shards;
  private final DataSource routing;
  private final Predicate<String> listed;
  private volatile boolean sharesSessions = true;
  private volatile boolean doubted;
  private volatile boolean moved;

  /** {@code listed} tells whether the application has a shard of some name now. */
  public ShardRoute(String name, QueueShards shards, DataSource routing, Predicate<String> listed) {
    this.name = name;
    this.shards = shards;
    this.listed = listed;
    // A lazy connection would be routed at its first use, outside the shard.
    DataSource eager = routing;
    while (eager instanceof LazyConnectionDataSourceProxy lazy
        && lazy.getTargetDataSource() != null) {
      eager = lazy.getTargetDataSource();
    }
    this.routing = eager;
  }

  public String name() {
    return name;
  }

  public boolean isListed(String shard) {
    return listed.test(shard);
  }

  /** Work whose exception, if any, passes the application's {@code runIn} unchanged. */
  public interface Work<E extends Exception> {
    void run() throws E;
  }

  /** Runs work on this thread, inside the shard. */
  @SuppressWarnings("unchecked")
  public <E extends Exception> void run(Work<E> work) throws E {
    var call =
        new Runnable() {
          boolean ran;
          @Nullable Throwable thrown;

          @Override
          public void run() {
            ran = true;
            try {
              work.run();
            } catch (Throwable e) {
              thrown = e;
            }
          }
        };
    shards.runIn(name, call);
    if (call.thrown instanceof Error error) {
      throw error;
    }
    if (call.thrown != null) {
      throw (E) call.thrown;
    }
    if (!call.ran) {
      throw new IllegalStateException(
          "QueueShards.runIn returned for shard '%s' before it ran its work. Run the work on the calling thread."
              .formatted(name));
    }
  }

  private interface Query<T> {
    T run() throws SQLException;
  }

  private <T> T ask(Query<T> query) throws SQLException {
    List<T> answer = new ArrayList<>(1);
    try {
      run(() -> answer.add(query.run()));
    } catch (RuntimeException e) {
      throw new SQLTransientConnectionException(
          "Shard '%s' has no route: %s".formatted(name, e), e);
    }
    return answer.get(0);
  }

  @Override
  public Connection getConnection() throws SQLException {
    return ask(
        () -> {
          Connection connection = routing.getConnection();
          try {
            // Any other lazy wrapper must connect now too.
            connection.getMetaData();
            return connection;
          } catch (SQLException | RuntimeException e) {
            JdbcUtils.closeConnection(connection);
            throw e;
          }
        });
  }

  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    throw new SQLFeatureNotSupportedException();
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    return ask(() -> routing.unwrap(type));
  }

  @Override
  public boolean isWrapperFor(Class<?> type) throws SQLException {
    return ask(() -> routing.isWrapperFor(type));
  }

  /** The pool that the shard is routed to now, or null if that does not show. */
  public @Nullable HikariDataSource pool() {
    try {
      return isWrapperFor(HikariDataSource.class) ? unwrap(HikariDataSource.class) : null;
    } catch (SQLException e) {
      return null;
    }
  }

  /** Whether a database session that served this shard may serve another one next. */
  public boolean sharesSessions() {
    return sharesSessions;
  }

  public void setSharesSessions(boolean sharesSessions) {
    this.sharesSessions = sharesSessions;
  }

  /** A transaction was not where the store is. Either it is at fault, or the shard has moved. */
  public void doubt() {
    doubted = true;
  }

  public boolean takeDoubt() {
    boolean was = doubted;
    doubted = false;
    return was;
  }

  /** The route leads to another store than the one that was opened. */
  public void setMoved() {
    moved = true;
  }

  public boolean isMoved() {
    return moved;
  }
}
