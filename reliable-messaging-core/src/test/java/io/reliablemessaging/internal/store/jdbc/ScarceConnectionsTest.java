package io.reliablemessaging.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.QueueShards;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.store.ShardRoute;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.ThreadShard;
import io.reliablemessaging.testing.Unchecked;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** The application's pool has fewer connections than the stores that open through it need. */
class ScarceConnectionsTest {

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final class Tenants extends ThreadShard implements QueueShards {

    @Override
    public List<String> names() {
      return List.of("a", "b", "c", "d", "e", "f");
    }
  }

  @Test
  void shardsThatAskAPoolOfOneTogetherAllGetAConnection() throws SQLException {
    var tenants = new Tenants();
    var first = new AtomicBoolean(true);
    var proceed = new CompletableFuture<Void>();
    List<Lender> lenders = new ArrayList<>();
    try (var database = TestDatabase.create(TestStore.POSTGRESQL);
        var pool = new HikariDataSource()) {
      pool.setDataSource(
          new DelegatingDataSource(database.dataSource(own -> own.setMaximumPoolSize(10))) {
            @Override
            public Connection getConnection() throws SQLException {
              if (!first.getAndSet(false)) {
                proceed.join();
              }
              return super.getConnection();
            }
          });
      pool.setMaximumPoolSize(1);
      pool.setMinimumIdle(0);
      pool.setInitializationFailTimeout(-1);
      try (Connection busy = pool.getConnection()) {
        var statements = new Statements(dialectOf(busy), "rm");
        List<CompletableFuture<Connection>> loans = new ArrayList<>();
        for (String name : tenants.names()) {
          var lender =
              new Lender(new ShardRoute(name, tenants, pool, any -> true), statements, true);
          lenders.add(lender);
          loans.add(
              CompletableFuture.supplyAsync(
                  () -> Unchecked.call(lender::getConnection), task -> new Thread(task).start()));
        }
        await()
            .atMost(PATIENCE)
            .until(() -> pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == loans.size());
        proceed.complete(null);

        loans.forEach(loan -> assertThat(loan).succeedsWithin(PATIENCE));
      } finally {
        proceed.complete(null);
        lenders.forEach(Lender::close);
      }
      assertThat(pool.getMaximumPoolSize()).isEqualTo(1);
    }
  }

  @Test
  void aStoreThatGetsNoConnectionAdvisesMoreConnectionsAndNotMoreRights() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    settings.getStore().setStatementTimeout(Duration.ofSeconds(1));
    var first = new AtomicBoolean(true);
    try (var database = TestDatabase.create(TestStore.POSTGRESQL)) {
      var exhausted =
          new DelegatingDataSource(database.dataSource()) {
            @Override
            public Connection getConnection() throws SQLException {
              if (!first.getAndSet(false)) {
                throw new SQLException("The pool is exhausted");
              }
              return super.getConnection();
            }
          };

      assertThatThrownBy(() -> new ReliableMessagingConnectionFactory(settings, exhausted).close())
          .hasMessageContaining("room for rm.store.max-connections")
          .hasMessageNotContaining("Let this user");
    }
  }

  private static Dialect dialectOf(Connection connection) throws SQLException {
    for (Dialect.Detector detector : ServiceLoader.load(Dialect.Detector.class)) {
      Dialect dialect = detector.detect(connection.getMetaData());
      if (dialect != null) {
        return dialect;
      }
    }
    throw new AssertionError("No dialect");
  }
}
