package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TemporaryDestinationsTest extends OnEachStore {

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReplyCrossesNodes(boolean toTopic) throws Exception {
    JMSContext server = context(otherNode);
    server
        .createConsumer(queue)
        .setMessageListener(
            request ->
                server
                    .createProducer()
                    .send(Unchecked.get(request::getJMSReplyTo), "re: " + text(request)));
    JMSContext client = context(node);
    Destination replies = toTopic ? client.createTemporaryTopic() : client.createTemporaryQueue();
    JMSConsumer consumer = client.createConsumer(replies);
    client.createProducer().setJMSReplyTo(replies).send(queue, "hello");

    assertThat(consumer.receiveBody(String.class, PATIENCE)).isEqualTo("re: hello");
  }

  @Test
  void theShortestFirstReceiveFindsWhatAnotherNodeHasSent() throws Exception {
    JMSContext client = context(node);
    JMSContext server = context(otherNode);
    for (int i = 0; i < 20; i++) {
      Destination replies = client.createTemporaryQueue();
      server.createProducer().send(replies, "reply " + i);

      assertThat(client.createConsumer(replies).receiveBody(String.class, 1))
          .isEqualTo("reply " + i);
    }
  }

  @Test
  void oneCommitAcknowledgesTheRepliesOfSeveralQueues() throws Exception {
    Connection connection = connect(node);
    connection.start();
    Session session = connection.createSession(Session.SESSION_TRANSACTED);
    List<TemporaryQueue> queues =
        List.of(session.createTemporaryQueue(), session.createTemporaryQueue());
    for (TemporaryQueue replies : queues) {
      send(replies, "reply");
      try (MessageConsumer consumer = session.createConsumer(replies)) {
        assertThat(text(consumer.receive(PATIENCE))).isEqualTo("reply");
      }
    }

    session.commit();
    session.close();

    for (TemporaryQueue replies : queues) {
      assertThat(connection.createSession().createConsumer(replies).receiveNoWait()).isNull();
    }
  }

  @Test
  void onlyItsOwnConnectionConsumesATemporaryDestination() throws Exception {
    Session owner = session(node);
    Session stranger = session(node);

    for (Destination destination :
        List.of(owner.createTemporaryQueue(), owner.createTemporaryTopic())) {
      assertThatThrownBy(() -> stranger.createConsumer(destination))
          .isInstanceOf(InvalidDestinationException.class);
    }
    assertThatThrownBy(() -> owner.createSharedDurableConsumer(owner.createTemporaryTopic(), name))
        .isInstanceOf(InvalidDestinationException.class);
  }

  @Test
  void aTemporaryQueueCanBeDeletedOnceItHasNoConsumer() throws Exception {
    Session session = session(node);
    TemporaryQueue temporary = session.createTemporaryQueue();
    MessageConsumer consumer = session.createConsumer(temporary);

    assertThatThrownBy(temporary::delete).isInstanceOf(IllegalStateException.class);
    consumer.close();
    temporary.delete();
    assertThatThrownBy(() -> session.createConsumer(temporary))
        .isInstanceOf(InvalidDestinationException.class);
  }

  @Test
  void aTemporaryQueueEndsWithItsConnection() throws Exception {
    Connection connection = connect(otherNode);
    TemporaryQueue temporary = connection.createSession().createTemporaryQueue();
    connection.close();

    assertThatThrownBy(() -> send(temporary, "late"))
        .isInstanceOf(InvalidDestinationRuntimeException.class);
  }
}
