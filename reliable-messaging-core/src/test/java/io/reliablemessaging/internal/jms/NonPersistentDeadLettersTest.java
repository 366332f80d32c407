package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Queue;
import java.util.List;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A message that moves between memory and the store keeps its correlation id and its group. */
@Timeout(60)
class NonPersistentDeadLettersTest {

  private static final long PATIENCE = 10_000;

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#selected")
  void areSelectedByCorrelationIdAndKeepTheirGroupBothWays(TestStore store) {
    try (TestDatabase database = TestDatabase.create(store)) {
      var settings = new ReliableMessagingSettings();
      settings.getStore().setDirectory(database.directory());
      settings.queue("q").setPersistent(false);
      settings.queue("q").setMaxDeliveries(1);
      settings.queue("q").setDeadLetterQueue("dead");
      try (var node =
          new ReliableMessagingConnectionFactory(settings, database.storeDataSource())) {
        try (JMSContext context = node.createContext(JMSContext.SESSION_TRANSACTED)) {
          Queue queue = context.createQueue("q");
          JMSConsumer consumer = context.createConsumer(queue);
          for (String text : List.of("a", "b")) {
            context
                .createProducer()
                .setJMSCorrelationID(text)
                .setProperty("JMSXGroupID", "g")
                .send(queue, text);
            context.commit();
            assertThat(consumer.receiveBody(String.class, PATIENCE)).isEqualTo(text);
            context.rollback();
          }
        }
        assertSelectedAndGrouped(node, "dead");

        await().until(() -> node.getQueueAdmin().describe("dead").status().pending() == 2);
        assertThat(node.getQueueAdmin().redrive("dead", MessageFilter.all())).isEqualTo(2);
        assertSelectedAndGrouped(node, "q");
      }
    }
  }

  private static void assertSelectedAndGrouped(
      ReliableMessagingConnectionFactory node, String name) {
    try (JMSContext context = node.createContext(JMSContext.CLIENT_ACKNOWLEDGE)) {
      Queue queue = context.createQueue(name);
      JMSConsumer selective = context.createConsumer(queue, "JMSCorrelationID = 'a'");
      assertThat(selective.receiveBody(String.class, PATIENCE)).isEqualTo("a");
      assertThat(context.createConsumer(queue).receiveNoWait()).as("next of the group").isNull();
    }
  }
}
