package io.reliablemessaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.engine.Engines;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens an embedded store that version 1 of the schema and the encoding wrote. Once that version is
 * released, neither the sample nor these expectations may change. Until then {@link #main} writes
 * the sample anew, to the file that it is given.
 */
class StoredSampleTest {

  private static final String QUEUE = "bestellungen.größe";

  private static ReliableMessagingSettings settings(Path directory) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    return settings;
  }

  public static void main(String[] arguments) throws Exception {
    Path directory = Files.createTempDirectory("sample");
    ReliableMessagingSettings settings = settings(directory);
    settings.queue(QUEUE).setRetrieval(Retrieval.SERIAL);
    settings.queue("failing").setMaxDeliveries(1);
    settings.queue("once").setDeduplicationWindow(Duration.ofDays(36_500));
    try (var factory = new ReliableMessagingConnectionFactory(settings);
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
    }
    try (OutputStream sample = new GZIPOutputStream(Files.newOutputStream(Path.of(arguments[0])))) {
      Files.copy(directory.resolve("store.db"), sample);
    }
  }

  @Test
  void version1OpensWhole(@TempDir Path directory) throws Exception {
    try (InputStream sample =
        new GZIPInputStream(getClass().getResourceAsStream("store-v1.db.gz"))) {
      Files.copy(sample, directory.resolve("store.db"));
    }
    try (var factory = new ReliableMessagingConnectionFactory(settings(directory));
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

      Message dead = jms.createConsumer(jms.createQueue("DLQ")).receiveNoWait();
      assertThat(dead.getStringProperty("JMS_RM_OriginalQueue")).isEqualTo("failing");
      assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("max-deliveries");

      jms.createProducer()
          .setProperty("JMS_RM_DeduplicationId", "d")
          .send(jms.createQueue("once"), "second");
      assertThat(jms.createConsumer(jms.createQueue("once")).receiveNoWait()).isNull();

      JMSConsumer reader =
          jms.createSharedDurableConsumer(jms.createTopic("news"), "reader", "kept = TRUE");
      assertThat(reader.receiveBodyNoWait(String.class)).isEqualTo("old news");
    }
  }
}
