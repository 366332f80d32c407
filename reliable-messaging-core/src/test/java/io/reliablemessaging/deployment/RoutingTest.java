package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.Map;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Wherever a DataSource routes a transaction, messages go to the store or nowhere. */
class RoutingTest {

  private final ThreadLocal<String> tenant = new ThreadLocal<>();

  @AfterEach
  void forgetTenant() {
    tenant.remove();
  }

  @ParameterizedTest
  @CsvSource({"POSTGRESQL, false", "POSTGRESQL, true", "H2, false"})
  void aSendInAnotherDatabasesTransactionIsRefused(TestStore store, boolean lazy) {
    try (TestDatabase home = withTables(store);
        TestDatabase other = withTables(store)) {
      DataSource routing = routing(home.dataSource(), other.dataSource(), tenant::get);
      try (var shop = new Shop(lazy ? new LazyConnectionDataSourceProxy(routing) : routing)) {
        tenant.set("other");
        assertThatThrownBy(() -> shop.purchase(message -> message))
            .hasStackTraceContaining("another database")
            .hasStackTraceContaining("@ReliableMessagingDataSource");
        assertThat(count(other, "rm_message") + count(other, "purchase")).isZero();
        tenant.remove();
        shop.purchase(message -> message);
        await().until(() -> count(home, "shipment") == 1);
      }
    }
  }

  @Test
  void anAcknowledgementInAnotherDatabasesTransactionIsRefused() {
    try (TestDatabase home = withTables(TestStore.POSTGRESQL);
        TestDatabase other = withTables(TestStore.POSTGRESQL);
        var shop =
            new Shop(
                routing(
                    home.dataSource(),
                    other.dataSource(),
                    () ->
                        Thread.currentThread().getName().contains("Container") ? "other" : null))) {
      shop.purchase(message -> message);
      await().until(() -> !shop.listenerFailures.isEmpty());
      assertThat(shop.listenerFailures.peek()).hasStackTraceContaining("another database");
      assertThat(count(other, "shipment")).isZero();
    }
  }

  @Test
  void anotherDatabaseOnTheSameMariaDbServerSendsToTheStore() {
    try (TestDatabase home = withTables(TestStore.MARIADB);
        TestDatabase other = withTables(TestStore.MARIADB);
        var shop = new Shop(routing(home.dataSource(), other.dataSource(), tenant::get))) {
      tenant.set("other");
      shop.purchase(message -> message);
      await().until(() -> count(home, "shipment") == 1);
      assertThat(count(other, "purchase")).isOne();
      assertThat(count(other, "rm_message")).isZero();
    }
  }

  @Test
  void theProvidersOwnConnectionsInheritNoTenant() {
    try (TestDatabase home = withTables(TestStore.POSTGRESQL);
        TestDatabase other = withTables(TestStore.POSTGRESQL)) {
      var inherited = new InheritableThreadLocal<String>();
      inherited.set("other");
      try (var node =
          ApplicationPoolTest.start(
              routing(home.dataSource(), other.dataSource(), inherited::get))) {
        new JmsTemplate(node).convertAndSend("q", "text");
      } finally {
        inherited.remove();
      }
      assertThat(count(home, "rm_message")).isOne();
    }
  }

  @Test
  void readOnlyTransactionsMayGoToAReplica() {
    try (TestDatabase home = withTables(TestStore.POSTGRESQL);
        TestDatabase replica = withTables(TestStore.POSTGRESQL)) {
      DataSource routing =
          new LazyConnectionDataSourceProxy(
              routing(
                  home.dataSource(),
                  replica.dataSource(),
                  () ->
                      TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                          ? "other"
                          : null));
      try (var shop = new Shop(routing)) {
        var reading = new TransactionTemplate(new JdbcTransactionManager(routing));
        reading.setReadOnly(true);
        reading.executeWithoutResult(
            status -> {
              shop.jdbc.queryForList("SELECT * FROM purchase");
              new JmsTemplate(shop.node).convertAndSend(Shop.QUEUE, "read");
            });
        shop.purchase(message -> message);
        await().until(() -> count(home, "shipment") == 2);
      }
    }
  }

  private static TestDatabase withTables(TestStore store) {
    TestDatabase database = TestDatabase.create(store);
    ApplicationPoolTest.start(database.dataSource()).close();
    Shop.createTables(database.dataSource());
    return database;
  }

  private static DataSource routing(DataSource home, DataSource other, Supplier<String> key) {
    var routing =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return key.get();
          }
        };
    routing.setDefaultTargetDataSource(home);
    routing.setTargetDataSources(Map.of("other", other));
    routing.afterPropertiesSet();
    return routing;
  }

  private static int count(TestDatabase database, String table) {
    return new JdbcTemplate(database.dataSource())
        .queryForObject("SELECT count(*) FROM " + table, int.class);
  }
}
