package io.reliablemessaging.deployment;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

class H2DurabilityTest {

  /** Halts at once after a send of its own, or one in the application's transaction. */
  static class Halting {

    public static void main(String[] arguments) {
      var dataSource = new DriverManagerDataSource(arguments[0], arguments[1], arguments[2]);
      var jms =
          new JmsTemplate(
              new ReliableMessagingConnectionFactory(new ReliableMessagingSettings(), dataSource));
      var transaction = new TransactionTemplate(new JdbcTransactionManager(dataSource));
      for (int i = 0; i < 20; i++) {
        if (Boolean.parseBoolean(arguments[3])) {
          transaction.executeWithoutResult(status -> jms.convertAndSend("q", "text"));
        } else {
          jms.convertAndSend("q", "text");
        }
      }
      Runtime.getRuntime().halt(0);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConfirmedSendOutlivesTheProcess(boolean joined) {
    try (var nodes = new TestNodes(TestStore.H2)) {
      TestDatabase database = nodes.database;
      try (ChildJvm child =
          ChildJvm.start(
              Halting.class,
              database.url(),
              database.username(),
              database.password(),
              "" + joined)) {
        assertThat(child.awaitExit()).as("%s", child.lines()).isZero();
      }
      assertThat(count(nodes.start(), "q", State.READY)).isEqualTo(20);
    }
  }
}
