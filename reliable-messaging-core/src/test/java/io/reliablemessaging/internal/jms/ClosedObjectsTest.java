package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueReceiver;
import jakarta.jms.QueueSender;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSession;
import jakarta.jms.TopicSubscriber;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls every method of each interface on a closed object. */
class ClosedObjectsTest extends OnEachStore {

  @Test
  void aClosedConnectionRefusesEverything() throws Exception {
    Connection connection = connect(node);
    connection.close();

    assertRefuses(connection, QueueConnection.class, TopicConnection.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"itself", "session", "connection"})
  void whatASessionMadeRefusesEverythingOnceClosedThrough(String closer) throws Exception {
    Connection connection = connect(node);
    Session session = connection.createSession();
    MessageProducer producer = session.createProducer(queue);
    MessageConsumer consumer = session.createConsumer(queue);
    QueueBrowser browser = session.createBrowser(queue);
    switch (closer) {
      case "connection" -> connection.close();
      case "session" -> session.close();
      default -> {
        producer.close();
        consumer.close();
        browser.close();
      }
    }

    assertRefuses(producer, QueueSender.class, TopicPublisher.class);
    assertRefuses(consumer, QueueReceiver.class, TopicSubscriber.class);
    assertRefuses(browser, QueueBrowser.class);
    if (!closer.equals("itself")) {
      assertRefuses(session, QueueSession.class, TopicSession.class);
    }
  }

  @Test
  void aClosedContextAndItsConsumerRefuseEverything() throws Exception {
    JMSContext context = context(node);
    JMSConsumer consumer = context.createConsumer(queue);
    JMSProducer producer = context.createProducer();
    context.close();

    assertRefuses(context, JMSContext.class);
    assertRefuses(consumer, JMSConsumer.class);
    assertThatThrownBy(() -> producer.send(queue, "late"))
        .isInstanceOf(IllegalStateRuntimeException.class);
  }

  @Test
  void aMessageOfAClosedSessionCannotBeAcknowledged() throws Exception {
    send(queue, "a");
    Session session = connect(node).createSession(Session.CLIENT_ACKNOWLEDGE);
    Message message = next(session.createConsumer(queue));
    session.close();

    assertThatThrownBy(message::acknowledge).isInstanceOf(IllegalStateException.class);
    assertThat(drain(queue)).containsExactly("a");
  }

  @Test
  void closingAFactoryClosesItsConnectionsAndReturnsTheirMessages() throws Exception {
    assumeTrue(store != TestStore.EMBEDDED, "needs a second node");
    send(queue, "a");
    ReliableMessagingConnectionFactory leaving = startNode();
    Connection idle = leaving.createConnection();
    Session session = connect(leaving).createSession(Session.SESSION_TRANSACTED);
    next(session.createConsumer(queue));
    leaving.close();

    assertThatThrownBy(leaving::createConnection).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(idle::createSession).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(session::commit).isInstanceOf(IllegalStateException.class);
    assertThat(drain(queue)).containsExactly("a");
  }

  private static void assertRefuses(AutoCloseable closed, Class<?>... interfaces) throws Exception {
    for (Class<?> type : interfaces) {
      for (Method method : type.getMethods()) {
        if (!Set.of("close", "run").contains(method.getName())) {
          Object[] arguments =
              Arrays.stream(method.getParameterTypes())
                  .map(parameter -> Array.get(Array.newInstance(parameter, 1), 0))
                  .toArray();
          assertThatThrownBy(() -> method.invoke(closed, arguments), "%s", method)
              .cause()
              .isInstanceOfAny(IllegalStateException.class, IllegalStateRuntimeException.class);
        }
      }
    }
    closed.close();
  }
}
