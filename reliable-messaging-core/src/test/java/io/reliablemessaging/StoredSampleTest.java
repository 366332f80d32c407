package io.reliablemessaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.EnumSource.Mode;

/**
 * Opens stores that version 1 of the schema and the encoding wrote. That version is released, so
 * neither the samples nor these expectations may change. {@code -DwriteSamples} shows how they were
 * made, and is for making those of a new version.
 */
class StoredSampleTest {

  private static final String QUEUE = "bestellungen.größe";
  private static final List<String> BUNDLED = List.of("one", "two", "three");

  private static ReliableMessagingConnectionFactory open(
      TestDatabase database, ReliableMessagingSettings settings) {
    settings.getStore().setDirectory(database.directory());
    return new ReliableMessagingConnectionFactory(settings, database.storeDataSource());
  }

  @BeforeAll
  static void writeSamplesIfAsked() throws Exception {
    if (Boolean.getBoolean("writeSamples")) {
      for (TestStore store : TestStore.values()) {
        try (TestDatabase database = TestDatabase.create(store)) {
          fill(database);
          new StoredSample(store).save(database);
        }
      }
    }
  }

  private static void fill(TestDatabase database) throws Exception {
    var settings = new ReliableMessagingSettings();
    settings.queue(QUEUE).setRetrieval(Retrieval.SERIAL);
    settings.queue("failing").setMaxDeliveries(1);
    settings.queue("once").setDeduplicationWindow(Duration.ofDays(36_500));
    try (var factory = open(database, settings);
        JMSContext jms = factory.createContext(JMSContext.CLIENT_ACKNOWLEDGE)) {
      var queue = jms.createQueue(QUEUE);
      jms.createProducer()
          .setJMSCorrelationID("c-1")
          .setJMSReplyTo(jms.createTopic("replies"))
          .setProperty("JMSXGroupID", "g")
          .setProperty("amount", 12.5)
          .send(queue, "Grüße \uD83D\uDCE8");
      jms.createProducer().send(queue, new byte[] {0, -1, 7});
      jms.createProducer().send(queue, Map.<String, Object>of("n", 1L, "b", true));
      StreamMessage stream = jms.createStreamMessage();
      stream.writeChar('x');
      stream.writeFloat(1.5f);
      jms.createProducer().send(queue, stream);
      jms.createProducer().send(queue, new ArrayList<>(List.of(1, 2)));
      jms.createProducer().setPriority(9).send(queue, "urgent");
      jms.createProducer()
          .setDeliveryDelay(Duration.ofDays(36_500).toMillis())
          .send(queue, "later");

      jms.createProducer()
          .setProperty("JMS_RM_DeduplicationId", "d")
          .send(jms.createQueue("once"), "first");
      jms.createConsumer(jms.createQueue("once")).receive().acknowledge();
      jms.createProducer().send(jms.createQueue("failing"), "dead");
      jms.createConsumer(jms.createQueue("failing")).receive();
      jms.recover();
      jms.createSharedDurableConsumer(jms.createTopic("news"), "reader", "kept = TRUE").close();
      jms.createProducer().setProperty("kept", true).send(jms.createTopic("news"), "old news");
      try (JMSContext batch = jms.createContext(JMSContext.SESSION_TRANSACTED)) {
        BUNDLED.forEach(text -> batch.createProducer().send(batch.createQueue("bundled"), text));
        batch.commit();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = "EMBEDDED", mode = Mode.EXCLUDE)
  void version1OfTheSchemaIsThatOfItsSample(TestStore store) throws Exception {
    var sample = new StoredSample(store);
    assertThat(new String(sample.content(), UTF_8).startsWith(sample.schema()))
        .as("V1.sql is released and must not change; put the change in a new version's script")
        .isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void version1OpensWhole(TestStore store) throws Exception {
    try (TestDatabase database = TestDatabase.create(store)) {
      new StoredSample(store).restore(database);
      findEveryMessage(database);
    }
  }

  private static void findEveryMessage(TestDatabase database) throws Exception {
    try (var factory = open(database, new ReliableMessagingSettings());
        JMSContext jms = factory.createContext()) {
      assertThat(Engines.of(factory).queue(QUEUE).isSerial()).isTrue();
      JMSConsumer consumer = jms.createConsumer(jms.createQueue(QUEUE));
      assertThat(consumer.receiveBodyNoWait(String.class)).isEqualTo("urgent");
      TextMessage text = (TextMessage) consumer.receiveNoWait();
      assertThat(text.getText()).isEqualTo("Grüße \uD83D\uDCE8");
      assertThat(text.getJMSCorrelationID()).isEqualTo("c-1");
      assertThat(text.getJMSReplyTo()).isEqualTo(jms.createTopic("replies"));
      assertThat(text.getObjectProperty("amount")).isEqualTo(12.5);
      assertThat(((BytesMessage) consumer.receiveNoWait()).getBody(byte[].class))
          .containsExactly(0, -1, 7);
      assertThat((Object) consumer.receiveBodyNoWait(Map.class))
          .isEqualTo(Map.of("n", 1L, "b", true));
      StreamMessage stream = (StreamMessage) consumer.receiveNoWait();
      assertThat(List.of(stream.readObject(), stream.readObject())).containsExactly('x', 1.5f);
      assertThat((Object) consumer.receiveBodyNoWait(ArrayList.class)).isEqualTo(List.of(1, 2));
      assertThat(consumer.receiveNoWait()).isNull();
      factory.getQueueAdmin().release(QUEUE, MessageFilter.all().in(MessageState.DELAYED));
      assertThat(consumer.receiveBody(String.class, 10_000)).isEqualTo("later");

      Message dead = jms.createConsumer(jms.createQueue("DLQ")).receiveNoWait();
      assertThat(dead.getBody(String.class)).isEqualTo("dead");
      assertThat(dead.getStringProperty("JMS_RM_OriginalQueue")).isEqualTo("failing");
      assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("max-deliveries");

      jms.createProducer()
          .setProperty("JMS_RM_DeduplicationId", "d")
          .send(jms.createQueue("once"), "second");
      assertThat(jms.createConsumer(jms.createQueue("once")).receiveNoWait()).isNull();

      JMSConsumer reader =
          jms.createSharedDurableConsumer(jms.createTopic("news"), "reader", "kept = TRUE");
      assertThat(reader.receiveBodyNoWait(String.class)).isEqualTo("old news");
      JMSConsumer bundled = jms.createConsumer(jms.createQueue("bundled"));
      BUNDLED.forEach(body -> assertThat(bundled.receiveBodyNoWait(String.class)).isEqualTo(body));
    }
  }
}
