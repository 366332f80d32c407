package io.reliablemessaging.deployment;

import static io.reliablemessaging.internal.engine.TestNodes.message;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** The provider's work never makes an application's transaction fail. */
class IsolationTest {

  @ParameterizedTest
  @CsvSource({"POSTGRESQL, SERIALIZABLE", "MARIADB, SERIALIZABLE"})
  void aStrictPoolShipsEachPurchaseOnce(TestStore store, String level) {
    try (TestDatabase database = TestDatabase.create(store)) {
      Shop.createTables(database.dataSource());
      DataSource pool =
          database.dataSource(config -> config.setTransactionIsolation("TRANSACTION_" + level));
      try (var shop = new Shop(pool);
          var other = new Shop(pool);
          var traffic = new Traffic(shop, other)) {
        traffic.awaitMore(300);
        traffic.assertUndisturbed();
      }
    }
  }

  @Tag("soak")
  @ParameterizedTest
  @CsvSource({"POSTGRESQL, REPEATABLE_READ", "H2, REPEATABLE_READ", "H2, SERIALIZABLE"})
  void soDoTheOtherStrictPools(TestStore store, String level) {
    aStrictPoolShipsEachPurchaseOnce(store, level);
  }

  /** With a time-out of zero, any wait for a lock fails the application's transaction. */
  @ParameterizedTest
  @EnumSource
  void noTransactionWaitsForTheProviderOnMariaDb(Deletion deletion) {
    try (TestDatabase database = TestDatabase.create(TestStore.MARIADB)) {
      Shop.createTables(database.dataSource());
      DataSource impatient =
          new DelegatingDataSource(database.dataSource(config -> config.setMaximumPoolSize(12))) {
            @Override
            public Connection getConnection() throws SQLException {
              Connection connection = super.getConnection();
              try (Statement statement = connection.createStatement()) {
                statement.execute("SET innodb_lock_wait_timeout = 0");
              }
              return connection;
            }
          };
      Consumer<ReliableMessagingSettings> deleting =
          settings -> settings.queue(Shop.QUEUE).setDeletion(deletion);
      var numbers = new AtomicInteger();
      try (var shop = new Shop(impatient, deleting);
          var other = new Shop(impatient, deleting);
          var traffic =
              new Traffic(message -> vary(message, numbers.incrementAndGet()), shop, other)) {
        traffic.awaitMore(Integer.getInteger("purchases", 500));
        traffic.assertUndisturbed();
      }
    }
  }

  /** Brings every kind of claim into play. */
  private static Message vary(Message message, int number) throws JMSException {
    switch (number % 10) {
      case 0, 1 -> message.setStringProperty("JMSXGroupID", "group" + number % 3);
      case 2 -> message.setStringProperty("JMS_RM_DeduplicationId", "id" + number);
      case 3 -> message.setLongProperty("AMQ_SCHEDULED_DELAY", 20);
      default -> message.setJMSCorrelationID("correlation" + number);
    }
    return message;
  }
}
