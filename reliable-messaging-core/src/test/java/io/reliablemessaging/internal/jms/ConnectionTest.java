package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatRuntimeException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ConnectionTest extends OnEachStore {

  @Test
  void nothingIsDeliveredUntilTheConnectionStarts() throws Exception {
    send(queue, "a");
    Connection connection = closeAfterTest(node.createConnection());
    MessageConsumer consumer = connection.createSession().createConsumer(queue);

    assertThat(consumer.receive(50)).isNull();
    connection.start();
    assertThat(text(next(consumer))).isEqualTo("a");
  }

  @Test
  void aLongReceiveWaitsThroughAStopAndAStart() throws Exception {
    Connection connection = connect(node);
    MessageConsumer consumer = connection.createSession().createConsumer(queue);
    CompletableFuture<Message> received = blockedIn(() -> consumer.receive(PATIENCE));
    connection.stop();
    send(queue, "a");

    assertThat(received).isNotDone();
    connection.start();
    assertThat(text(received.get())).isEqualTo("a");
  }

  @Test
  void stoppingCompletesAReceiveThatIsNearlyOver() throws Exception {
    Connection connection = connect(node);
    MessageConsumer consumer = connection.createSession().createConsumer(queue);
    CompletableFuture<Message> received = blockedIn(() -> consumer.receive(1000));
    connection.stop();
    connection.start();
    send(queue, "a");

    assertThat(received.get()).isNull();
    assertThat(text(next(consumer))).isEqualTo("a");
  }

  @Test
  void closingEndsABlockedReceiveWithNull() throws Exception {
    Connection connection = connect(node);
    CompletableFuture<Message> received =
        blockedIn(connection.createSession().createConsumer(queue)::receive);
    connection.close();

    assertThat(received.get()).isNull();
  }

  @Test
  void aClientIdBelongsToOneConnectionAcrossNodes() throws Exception {
    Connection first = closeAfterTest(node.createConnection());
    Connection second = closeAfterTest(otherNode.createConnection());
    first.setClientID(name);

    assertThatThrownBy(() -> second.setClientID(name)).isInstanceOf(InvalidClientIDException.class);
    assertThatThrownBy(() -> second.setClientID("")).isInstanceOf(InvalidClientIDException.class);
    assertThatThrownBy(() -> first.setClientID("another"))
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> connect(node).setClientID("late"))
        .isInstanceOf(IllegalStateException.class);
    first.close();
    second.setClientID(name);
    assertThat(second.getClientID()).isEqualTo(name);
  }

  @Test
  void theCredentialCheckGuardsConnectionsAndContexts() throws Exception {
    node.setCredentialCheck((user, password) -> "app".equals(user) && "secret".equals(password));
    closeAfterTest(() -> node.setCredentialCheck(null));

    assertThatThrownBy(node::createConnection).isInstanceOf(JMSSecurityException.class);
    assertThatThrownBy(() -> node.createContext("app", "wrong"))
        .isInstanceOf(JMSSecurityRuntimeException.class);
    assertThat(closeAfterTest(node.createConnection("app", "secret")).getMetaData().getJMSVersion())
        .isEqualTo("3.1");
  }

  @Test
  void connectionConsumersAreOutOfScope() {
    assertThatThrownBy(() -> connect(node).createConnectionConsumer(queue, null, null, 1))
        .hasMessageContaining("out of scope");
  }

  @Test
  void contextsShareAConnectionUntilTheLastCloses() {
    JMSContext first = context(node);
    first.setClientID(name);
    JMSContext second = first.createContext(JMSContext.AUTO_ACKNOWLEDGE);
    first.close();

    assertThat(second.getClientID()).isEqualTo(name);
    JMSContext third = context(node);
    assertThatThrownBy(() -> third.setClientID(name)).isInstanceOf(JMSRuntimeException.class);
    second.close();
    third.setClientID(name);
  }

  @Test
  void aContextProducerAppliesItsHeadersAndProperties() throws Exception {
    JMSContext context = context(node);
    context
        .createProducer()
        .setProperty("size", 3)
        .setJMSType("order")
        .setJMSCorrelationID("c")
        .setJMSReplyTo(topic)
        .send(queue, "a");

    Message message = context.createConsumer(queue).receive(PATIENCE);
    assertThat(
            List.of(
                message.getObjectProperty("size"),
                message.getJMSType(),
                message.getJMSCorrelationID(),
                message.getJMSReplyTo()))
        .containsExactly(3, "order", "c", topic);
  }

  @Test
  void aBodyOfTheWrongTypeIsDeliveredAgainAsIfNew() throws Exception {
    send(queue, "a", "b");
    JMSConsumer consumer = context(node).createConsumer(queue);

    assertThatThrownBy(() -> consumer.receiveBody(Map.class, PATIENCE))
        .isInstanceOf(MessageFormatRuntimeException.class);
    Message again = consumer.receive(PATIENCE);
    assertThat(text(again)).isEqualTo("a");
    assertThat(again.getJMSRedelivered()).isFalse();
    assertThat(consumer.receiveBody(String.class, PATIENCE)).isEqualTo("b");
  }

  @Test
  void aBodyOfTheWrongTypeCountsAsReceivedWhenTheApplicationAcknowledges() throws Exception {
    send(queue, "a", "b");
    try (JMSContext context = node.createContext(JMSContext.CLIENT_ACKNOWLEDGE)) {
      JMSConsumer consumer = context.createConsumer(queue);
      assertThatThrownBy(() -> consumer.receiveBody(Map.class, PATIENCE))
          .isInstanceOf(MessageFormatRuntimeException.class);
      context.acknowledge();
    }

    assertThat(drain(queue)).containsExactly("b");
  }
}
