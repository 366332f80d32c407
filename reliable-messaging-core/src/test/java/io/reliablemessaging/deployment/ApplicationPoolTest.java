package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jms.core.JmsTemplate;

/** The provider gets connections as the application does, and leaves its pool as it was. */
class ApplicationPoolTest {

  private static final int SIZE = 5;

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, tomcat", "POSTGRESQL, dbcp", "POSTGRESQL, hikari",
    "MARIADB, tomcat", "MARIADB, hikari", "H2, tomcat"
  })
  void everyConnectionReturnsAsItWas(TestStore store, String kind) throws Exception {
    try (TestDatabase database = TestDatabase.create(store);
        AutoCloseable closing = pool(database, kind)) {
      DataSource pool = prepared((DataSource) closing, "SELECT 1");
      Set<String> before = states(pool, store);
      int loginTimeout = kind.equals("dbcp") ? 0 : pool.getLoginTimeout();
      try (var node = start(kind.equals("hikari") ? pool : (DataSource) closing)) {
        assertRoundTrip(node);
      }
      assertThat(states(pool, store)).isEqualTo(before);
      assertThat(kind.equals("dbcp") ? 0 : pool.getLoginTimeout()).isEqualTo(loginTimeout);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"tomcat", "dbcp", "hikari"})
  void aConnectionThatBrokeDoesNotReachTheApplication(String kind) throws Exception {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        AutoCloseable closing = pool(database, kind)) {
      DataSource pool = prepared((DataSource) closing, "SELECT 1");
      var admin = new JdbcTemplate(database.dataSource(config -> config.setMaximumPoolSize(1)));
      String others =
          " FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
      try (var node = start(pool)) {
        // The application holds the one connection that the provider has left it.
        try (Connection held = pool.getConnection()) {
          await().until(() -> admin.queryForObject("SELECT count(*)" + others, int.class) == SIZE);
          int pid = on(held).queryForObject("SELECT pg_backend_pid()", int.class);
          admin.queryForList("SELECT pg_terminate_backend(pid)" + others + " AND pid <> " + pid);
        }
        await()
            .ignoreExceptions()
            .untilAsserted(() -> new JmsTemplate(node).convertAndSend("q", "x"));
      }
      assertThat(states(pool, TestStore.POSTGRESQL)).hasSize(1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"tomcat", "dbcp"})
  void aNodeOnAnotherPoolIsWokenByItsPeers(String kind) throws Exception {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    settings.getStore().setPollInterval(Duration.ofHours(1));
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        AutoCloseable pool = pool(database, kind);
        var sender = start(database.dataSource());
        var node = new ReliableMessagingConnectionFactory(settings, (DataSource) pool);
        JMSContext context = node.createContext()) {
      Diagnosis diagnosis = node.getQueueAdmin().diagnose();
      assertThat(diagnosis.wakeUps()).isEqualTo("notifications");
      assertThat(diagnosis.problems()).isEmpty();

      JMSConsumer consumer = context.createConsumer(context.createQueue("q"));
      assertThat(consumer.receive(200)).isNull();
      await()
          .until(
              () -> {
                new JmsTemplate(sender).convertAndSend("q", "text");
                return consumer.receive(200) != null;
              });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"delegating", "subclass", "proxy", "lazy"})
  void theSchemaThatTheDataSourceSetsHoldsTheTables(String kind) throws Exception {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var subclass =
            new HikariDataSource() {
              @Override
              public Connection getConnection() throws SQLException {
                Connection connection = super.getConnection();
                connection.setSchema("app");
                return connection;
              }
            }) {
      var admin = new JdbcTemplate(database.dataSource());
      admin.execute("CREATE SCHEMA app");
      subclass.setJdbcUrl(database.url());
      subclass.setUsername(database.username());
      subclass.setPassword(database.password());
      DataSource delegating = prepared(database.dataSource(config -> {}), "SET search_path = app");
      InvocationHandler forward = (proxy, method, values) -> method.invoke(delegating, values);
      Class<?>[] type = {DataSource.class};
      DataSource dataSource =
          switch (kind) {
            case "subclass" -> subclass;
            case "proxy" ->
                (DataSource) Proxy.newProxyInstance(getClass().getClassLoader(), type, forward);
            case "lazy" -> new LazyConnectionDataSourceProxy(delegating);
            default -> delegating;
          };
      try (var node = start(dataSource)) {
        assertRoundTrip(node);
      }
      assertThat(
              admin.queryForList(
                  "SELECT schemaname FROM pg_tables WHERE tablename = 'rm_message'", String.class))
          .containsExactly("app");
    }
  }

  @Test
  void theRoleThatTheDataSourceSetsHoldsWhileItsSmallPoolIsExhausted() throws Exception {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL)) {
      var admin = new JdbcTemplate(database.dataSource());
      String role = "role" + UUID.randomUUID().toString().substring(0, 8);
      admin.execute("CREATE ROLE %1$s; GRANT ALL ON SCHEMA public TO %1$s".formatted(role));
      HikariDataSource small = database.dataSource(config -> config.setMaximumPoolSize(1));
      try (var node = start(prepared(small, "SET ROLE " + role));
          Connection held = small.getConnection()) {
        assertRoundTrip(node);
        assertThat(
                on(held)
                    .queryForObject(
                        "SELECT tableowner FROM pg_tables WHERE tablename = 'rm_message'",
                        String.class))
            .isEqualTo(role);
      }
      assertThat(small.getMaximumPoolSize()).isOne();
    }
  }

  @Test
  void springsOwnWrappersCostThePoolNothing() throws Exception {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL)) {
      HikariDataSource pool = database.dataSource();
      int loginTimeout = pool.getLoginTimeout();
      try (var node =
          start(new TransactionAwareDataSourceProxy(new LazyConnectionDataSourceProxy(pool)))) {
        assertRoundTrip(node);
        assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
        assertThat(pool.getLoginTimeout()).isEqualTo(loginTimeout);
      }
    }
  }

  static ReliableMessagingConnectionFactory start(DataSource dataSource) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    return new ReliableMessagingConnectionFactory(settings, dataSource);
  }

  private static void assertRoundTrip(ReliableMessagingConnectionFactory node) {
    var jms = new JmsTemplate(node);
    jms.setReceiveTimeout(20_000);
    jms.convertAndSend("q", "text");
    assertThat(jms.receiveAndConvert("q")).isEqualTo("text");
  }

  private static DataSource prepared(DataSource pool, String preparation) {
    return new DelegatingDataSource(pool) {
      @Override
      public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        try (Statement statement = connection.createStatement()) {
          statement.execute(preparation);
        }
        return connection;
      }
    };
  }

  /** None of these pools tests a connection before it lends it. */
  private static AutoCloseable pool(TestDatabase database, String kind) throws SQLException {
    if (kind.equals("hikari")) {
      return database.dataSource(config -> config.setMaximumPoolSize(SIZE));
    }
    if (kind.equals("dbcp")) {
      var pool = new BasicDataSource();
      pool.setUrl(database.url());
      pool.setUsername(database.username());
      pool.setPassword(database.password());
      pool.setMaxTotal(SIZE);
      pool.setTestOnBorrow(false);
      pool.setMaxWait(Duration.ofSeconds(10));
      return pool;
    }
    class Tomcat extends org.apache.tomcat.jdbc.pool.DataSource implements AutoCloseable {}
    var pool = new Tomcat();
    pool.setDriverClassName(java.sql.DriverManager.getDriver(database.url()).getClass().getName());
    pool.setUrl(database.url());
    pool.setUsername(database.username());
    pool.setPassword(database.password());
    pool.setInitialSize(0);
    pool.setMinIdle(0);
    pool.setMaxActive(SIZE);
    pool.setMaxIdle(SIZE);
    pool.setDefaultAutoCommit(false);
    pool.setDefaultTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    return pool;
  }

  /** Borrows the whole pool. */
  private static Set<String> states(DataSource pool, TestStore store) throws SQLException {
    String session =
        switch (store) {
          case POSTGRESQL ->
              "SELECT name, setting FROM pg_settings WHERE source = 'session'"
                  + " AND name NOT LIKE 'transaction%' UNION SELECT pg_listening_channels(), '' ORDER BY 1";
          case MARIADB -> "SHOW VARIABLES LIKE '%timeout'";
          default ->
              "SELECT LOCK_TIMEOUT(), SETTING_VALUE FROM INFORMATION_SCHEMA.SETTINGS"
                  + " WHERE SETTING_NAME = 'QUERY_TIMEOUT'";
        };
    Set<String> states = new HashSet<>();
    List<Connection> all = new ArrayList<>();
    while (all.size() < SIZE) {
      Connection one = pool.getConnection();
      all.add(one);
      states.add(
          List.of(
                  one.getAutoCommit(),
                  one.isReadOnly(),
                  one.getTransactionIsolation(),
                  one.getNetworkTimeout(),
                  on(one).queryForList(session))
              .toString());
    }
    for (Connection one : all) {
      if (!one.getAutoCommit()) {
        one.rollback();
      }
      one.close();
    }
    return states;
  }

  private static JdbcTemplate on(Connection connection) {
    return new JdbcTemplate(new SingleConnectionDataSource(connection, true));
  }
}
