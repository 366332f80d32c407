package io.reliablemessaging.boot.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.QueueTester;
import io.reliablemessaging.UnknownQueueException;
import jakarta.jms.JMSContext;
import jakarta.jms.Topic;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsTemplate;

/** The first test is the example in docs/testing-applications.md. */
@SpringBootTest(
    classes = QueueTesterTest.Shop.class,
    properties = "rm.topics.declared.max-deliveries=3")
class QueueTesterTest {

  @Autowired JmsTemplate jms;
  @Autowired QueueTester queues;
  @Autowired Shop shop;

  @EnableAutoConfiguration
  static class Shop {
    final List<String> reminded = new CopyOnWriteArrayList<>();
    @Autowired JmsClient jms;

    @JmsListener(destination = "orders")
    void ship(String order) {
      jms.destination("invoices").send("Invoice for " + order);
      jms.destination("reminders").withDeliveryDelay(Duration.ofDays(14).toMillis()).send(order);
    }

    @JmsListener(destination = "reminders")
    void remind(String order) {
      reminded.add(order);
    }
  }

  @BeforeEach
  void startClean() {
    queues.reset();
  }

  @Test
  void anOrderIsInvoicedAtOnceAndRemindedOfLater() {
    jms.convertAndSend("orders", "order 17");
    queues.awaitIdle();

    assertThat(queues.sent("invoices", String.class)).containsExactly("Invoice for order 17");
    assertThat(shop.reminded).isEmpty();

    queues.makeDue("reminders");
    queues.awaitIdle("reminders");

    assertThat(shop.reminded).containsExactly("order 17");
  }

  @Test
  void aQueueThatStaysBusyFailsTheTestAndSaysWhy() {
    jms.convertAndSend("unread", "text");

    assertThatThrownBy(() -> queues.awaitIdle(Duration.ofMillis(50), "unread"))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("'unread' has 1 pending, 0 in flight and 0 consumer(s)");
    assertThatThrownBy(() -> queues.awaitIdle("misspelt"))
        .isInstanceOf(UnknownQueueException.class);

    queues.reset();
    queues.awaitIdle("unread");
    assertThat(queues.sent("unread")).isEmpty();
  }

  @Test
  void onlyANameThatNobodyUsesIsAnError() {
    try (JMSContext context = jms.getConnectionFactory().createContext()) {
      context.createProducer().send(context.createTopic("unheard"), "text");
    }

    assertThat(List.of("unheard", "declared", "orders", "DLQ")).flatMap(queues::sent).isEmpty();
    assertThatThrownBy(() -> queues.sent("misspelt")).isInstanceOf(UnknownQueueException.class);
  }

  @Test
  void aPublicationIsShownOnceAndARolledBackSendNotAtAll() {
    try (JMSContext context =
        jms.getConnectionFactory().createContext(JMSContext.SESSION_TRANSACTED)) {
      Topic topic = context.createTopic("prices");
      context.createConsumer(topic);
      context.createConsumer(topic);
      context.createProducer().send(topic, "dropped");
      context.rollback();
      context.createProducer().send(topic, "kept");
      context.commit();
    }

    assertThat(queues.sent("prices"))
        .map(message -> message.getBody(String.class))
        .containsExactly("kept");
  }
}
