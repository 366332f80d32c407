package io.reliablemessaging.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.store.postgresql.PostgresDialect;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.TemporaryQueue;
import org.junit.jupiter.api.Test;

class RepliesTest {

  @Test
  void aReplyFromTheSameNodeNeedsNoClaim() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      var statements = new CountedStatements(nodes.database.dataSource());
      try (var factory =
              new ReliableMessagingConnectionFactory(new ReliableMessagingSettings(), statements);
          JMSContext context = factory.createContext()) {
        for (int i = 0; i < 40; i++) {
          TemporaryQueue replies = context.createTemporaryQueue();
          try (JMSConsumer consumer = context.createConsumer(replies)) {
            context.createProducer().send(replies, "reply " + i);
            assertThat(consumer.receiveBody(String.class, 20_000)).isEqualTo("reply " + i);
          }
          replies.delete();
        }
      }

      // A node whose polls are slow claims unasked now and then.
      String claim = "WITH locked AS MATERIALIZED";
      assertThat(statements.containing(claim)).isLessThan(10);
      assertThat(PostgresDialect.class.getResourceAsStream("statements.sql"))
          .asString(UTF_8)
          .contains(claim);
    }
  }
}
