package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.message.RmTopic;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.jms.core.JmsTemplate;

class QueuesTest extends OnEachStore {

  @Test
  void everyMessageTypeReachesAnotherNode() throws Exception {
    JMSContext context = context(node);
    StreamMessage stream = context.createStreamMessage();
    stream.writeLong(7);
    context
        .createProducer()
        .send(queue, "text")
        .send(queue, new byte[] {1, 2})
        .send(queue, Map.<String, Object>of("key", 1.5))
        .send(queue, Duration.ofSeconds(3))
        .send(queue, stream)
        .send(queue, context.createMessage());

    MessageConsumer consumer = session(otherNode).createConsumer(queue);
    assertThat(((TextMessage) next(consumer)).getText()).isEqualTo("text");
    assertThat(next(consumer).getBody(byte[].class)).containsExactly(1, 2);
    assertThat(((MapMessage) next(consumer)).getDouble("key")).isEqualTo(1.5);
    assertThat(((ObjectMessage) next(consumer)).getObject()).isEqualTo(Duration.ofSeconds(3));
    assertThat(((StreamMessage) next(consumer)).readLong()).isEqualTo(7);
    assertThat(next(consumer).getBody(Object.class)).isNull();
  }

  @Test
  void aForeignMessageIsCopiedAndGetsItsSendHeaders() throws Exception {
    TextMessage state = new RmTextMessage();
    TextMessage foreign =
        (TextMessage)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {TextMessage.class},
                (proxy, method, arguments) -> method.invoke(state, arguments));
    foreign.setText("foreign");
    foreign.setIntProperty("size", 3);
    Session session = session(node);
    session.createProducer(queue).send(foreign, DeliveryMode.NON_PERSISTENT, 7, 0);

    Message received = next(session.createConsumer(queue));
    assertThat(text(received)).isEqualTo("foreign");
    assertThat(received.getIntProperty("size")).isEqualTo(3);
    assertThat(foreign.getJMSMessageID()).isEqualTo(received.getJMSMessageID());
    assertThat(foreign.getJMSPriority()).isEqualTo(7);
  }

  @Test
  void higherPrioritiesGoFirst() throws Exception {
    JMSProducer producer = context(node).createProducer();
    producer
        .setPriority(1)
        .send(queue, "low")
        .setPriority(9)
        .send(queue, "high")
        .send(queue, "high too");
    producer.setPriority(4).send(queue, "usual");

    assertThat(texts(session(otherNode).createConsumer(queue), 4))
        .containsExactly("high", "high too", "usual", "low");
  }

  @Test
  void aDelayedMessageWaitsForItsTimeWithoutHoldingUpOthers() throws Exception {
    context(node)
        .createProducer()
        .setDeliveryDelay(3_600_000)
        .send(queue, "much later")
        .setDeliveryDelay(300)
        .send(queue, "later");

    Message message = next(session(otherNode).createConsumer(queue));
    assertThat(text(message)).isEqualTo("later");
    assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(message.getJMSDeliveryTime());
  }

  @Test
  void anExpiredMessageGoesToTheDeadLetterQueueInstead() throws Exception {
    JMSContext context = context(node);
    Message message = context.createTextMessage("stale");
    context.createProducer().setTimeToLive(1).send(queue, message);
    await().until(() -> System.currentTimeMillis() > message.getJMSExpiration() + 100);

    assertThat(drain(queue)).isEmpty();
    Message dead = next(session(node).createConsumer(new RmQueue("DLQ")));
    assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("expired");
    assertThat(dead.getStringProperty("JMS_RM_OriginalQueue")).isEqualTo(name);
  }

  @Test
  void aBrowserShowsMatchingMessagesAndConsumesNone() throws Exception {
    sendNumbered(5);

    List<String> seen = new ArrayList<>();
    Enumeration<?> messages = session(otherNode).createBrowser(queue, "n > 2").getEnumeration();
    messages.asIterator().forEachRemaining(message -> seen.add(text((Message) message)));
    assertThat(seen).containsExactly("3", "4");
    assertThat(drain(queue)).containsExactly(numbers(5));
  }

  @Test
  void aSelectiveConsumerFindsItsMessageBehindManyAndHoardsNone() throws Exception {
    sendNumbered(1500);
    MessageConsumer selective = session(otherNode).createConsumer(queue, "n = 1499");

    assertThat(text(next(selective))).isEqualTo("1499");
    blockedIn(selective::receive);
    MessageConsumer plain =
        connect(node).createSession(Session.DUPS_OK_ACKNOWLEDGE).createConsumer(queue);
    assertThat(texts(plain, 1499)).containsExactly(numbers(1499));
  }

  @Test
  void selectiveListenersDoNotStarveEachOther() throws Exception {
    List<String> low = new CopyOnWriteArrayList<>();
    List<String> high = new CopyOnWriteArrayList<>();
    session(node).createConsumer(queue, "n < 30").setMessageListener(m -> low.add(text(m)));
    session(node).createConsumer(queue, "n >= 290").setMessageListener(m -> high.add(text(m)));
    sendNumbered(300);

    await().until(() -> low.size() == 30 && high.size() == 10);
    assertThat(low).containsExactly(numbers(30));
    assertThat(high).startsWith("290").endsWith("299");
  }

  @Test
  void oneTemplateReceiveLeavesTheRestFreeAndUncounted() throws Exception {
    sendNumbered(2000);
    JmsTemplate template = new JmsTemplate(node);
    template.setReceiveTimeout(PATIENCE);

    assertThat(template.receiveAndConvert(name)).isEqualTo("0");
    MessageConsumer rest =
        connect(otherNode).createSession(Session.CLIENT_ACKNOWLEDGE).createConsumer(queue);
    for (int n = 1; n < 2000; n++) {
      Message message = next(rest);
      assertThat(text(message)).isEqualTo(Integer.toString(n));
      assertThat(message.getIntProperty("JMSXDeliveryCount")).isEqualTo(1);
    }
  }

  @Test
  void badArgumentsAreRefusedWithTheSpecifiedExceptions() throws Exception {
    Session session = session(node);
    Message message = session.createMessage();
    MessageProducer fixed = session.createProducer(queue);
    MessageProducer free = session.createProducer(null);

    assertThatThrownBy(() -> fixed.send(queue, message))
        .isInstanceOf(UnsupportedOperationException.class);
    assertThatThrownBy(() -> free.send(message)).isInstanceOf(UnsupportedOperationException.class);
    assertThatThrownBy(() -> free.send(null, message))
        .isInstanceOf(InvalidDestinationException.class);
    assertThatThrownBy(() -> fixed.send(null)).isInstanceOf(MessageFormatException.class);
    assertThatThrownBy(() -> fixed.send(message, null))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> fixed.setPriority(10)).isInstanceOf(JMSException.class);
    assertThatThrownBy(() -> fixed.setDeliveryMode(0)).isInstanceOf(JMSException.class);
    assertThatThrownBy(() -> session.createConsumer(null))
        .isInstanceOf(InvalidDestinationException.class);
    assertThatThrownBy(() -> session.createConsumer(queue, "a ="))
        .isInstanceOf(InvalidSelectorException.class);
    assertThatThrownBy(() -> session.createTopic("prices.>"))
        .isInstanceOf(InvalidDestinationException.class);
    assertThatThrownBy(() -> free.send(new RmTopic("prices.>"), message))
        .isInstanceOf(InvalidDestinationException.class);
  }

  private void sendNumbered(int count) {
    try (JMSContext context = node.createContext(JMSContext.SESSION_TRANSACTED)) {
      for (int n = 0; n < count; n++) {
        context.createProducer().setProperty("n", n).send(queue, Integer.toString(n));
      }
      context.commit();
    }
  }
}
