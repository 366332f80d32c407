package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import jakarta.jms.JMSContext;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.springframework.jms.core.JmsTemplate;

class ChangedKindTest {

  @TempDir private Path directory;

  @Test
  void messagesFollowTheirQueueIntoTransferAndBack() {
    try (var far =
        new WebApp(
            WebApplicationType.SERVLET,
            List.of(),
            "rm.transfer.tokens=token",
            "rm.queues.orders.accept-transfers=true")) {
      try (var local =
              start(settings -> settings.getDefaults().getRetry().setDelay(Duration.ofHours(1)));
          JMSContext jms = local.createContext(JMSContext.SESSION_TRANSACTED)) {
        var orders = jms.createQueue("orders");
        jms.createProducer().send(orders, "1").send(orders, "2");
        jms.createProducer().setProperty("JMSXGroupID", "g").send(orders, "3").send(orders, "4");
        jms.createProducer().setProperty("JMSXGroupID", "g").send(orders, "5");
        jms.commit();
        // The first of the group ends up waiting for a retry, and the rest of it behind that.
        var consumer = jms.createConsumer(orders, "JMSXGroupID = 'g'");
        for (int i = 0; i < 3; i++) {
          assertThat(consumer.receiveBody(String.class, 10_000)).isEqualTo("3");
          jms.rollback();
        }
      }
      try (var forwarding = start(settings -> forward(settings, far.url(), "token"))) {
        JmsTemplate receiving = far.jms();
        receiving.setReceiveTimeout(10_000);
        assertThat(Stream.generate(() -> receiving.receiveAndConvert("orders")).limit(5))
            .containsExactlyInAnyOrder("1", "2", "3", "4", "5");
        // What the target has but has not confirmed would also come back to the local queue.
        await().until(() -> forwarding.getQueueAdmin().describe("orders").status().inFlight() == 0);
      }
      try (var refused = start(settings -> forward(settings, far.url(), "wrong"))) {
        new JmsTemplate(refused).convertAndSend("orders", "stays");
      }
    }
    try (var local = start(settings -> {})) {
      var receiving = new JmsTemplate(local);
      receiving.setReceiveTimeout(10_000);
      assertThat(receiving.receiveAndConvert("orders")).isEqualTo("stays");
    }
  }

  private static void forward(ReliableMessagingSettings settings, String url, String token) {
    QueueSettings orders = settings.queue("orders");
    orders.setKind(QueueKind.TRANSFER);
    orders.getTarget().setUrl(url);
    orders.getTarget().setToken(token);
  }

  private ReliableMessagingConnectionFactory start(Consumer<ReliableMessagingSettings> given) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    given.accept(settings);
    return new ReliableMessagingConnectionFactory(settings);
  }
}
