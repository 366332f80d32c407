package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.internal.message.JmsAction;
import io.reliablemessaging.internal.message.RmQueue;
import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.TopicSession;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SessionModesTest extends OnEachStore {

  @ParameterizedTest
  @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE})
  void receivingAcknowledges(int mode) throws Exception {
    send(queue, "a", "b");
    try (Session session = connect(otherNode).createSession(mode)) {
      assertThat(text(next(session.createConsumer(queue)))).isEqualTo("a");
    }

    assertThat(drain(queue)).containsExactly("b");
  }

  @Test
  void acknowledgingOneMessageCoversAllThatTheSessionReceived() throws Exception {
    send(queue, "a", "b", "c");
    try (Session session = connect(node).createSession(Session.CLIENT_ACKNOWLEDGE)) {
      MessageConsumer consumer = session.createConsumer(queue);
      Message first = next(consumer);
      next(consumer);
      first.acknowledge();
      next(consumer);
    }

    assertThat(drain(queue)).containsExactly("c");
  }

  @ParameterizedTest
  @ValueSource(ints = {Session.CLIENT_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
  void unacknowledgedMessagesComeBackInOrderMarkedRedelivered(int mode) throws Exception {
    send(queue, "a", "b", "c");
    Session session = connect(node).createSession(mode);
    MessageConsumer consumer = session.createConsumer(queue);
    texts(consumer, 2);
    if (session.getTransacted()) {
      session.rollback();
    } else {
      session.recover();
    }

    List<String> seen = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      Message message = next(consumer);
      seen.add(
          text(message)
              + " "
              + message.getJMSRedelivered()
              + " "
              + message.getIntProperty("JMSXDeliveryCount"));
    }
    assertThat(seen).containsExactly("a true 2", "b true 2", "c false 1");
  }

  @Test
  void aTransactionCommitsItsSendsAndReceivesTogether() throws Exception {
    Queue out = new RmQueue(name + ".out");
    send(queue, "in");
    Session session = connect(node).createSession(true, Session.AUTO_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(queue);
    MessageProducer producer = session.createProducer(out);
    next(consumer);
    producer.send(session.createTextMessage("rolled back"));
    session.rollback();
    next(consumer);
    producer.send(session.createTextMessage("committed"));
    consumer.close();
    assertThat(drain(out)).isEmpty();
    session.commit();
    producer.send(session.createTextMessage("closed"));
    session.close();

    assertThat(drain(out)).containsExactly("committed");
    assertThat(drain(queue)).isEmpty();
  }

  @Test
  void callsThatDoNotFitTheModeAreRefused() throws Exception {
    Connection connection = connect(node);

    assertThatThrownBy(connection.createSession()::commit)
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(connection.createSession()::rollback)
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(connection.createSession(Session.SESSION_TRANSACTED)::recover)
        .isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> connection.createSession(99)).hasMessageContaining("session mode 99");
    assertThatThrownBy(() -> node.createContext(99)).isInstanceOf(JMSRuntimeException.class);
  }

  @Test
  void aSessionOfOneDomainRefusesTheOther() throws Exception {
    QueueSession queues = closeAfterTest(node.createQueueConnection()).createQueueSession(false, 0);
    TopicSession topics = closeAfterTest(node.createTopicConnection()).createTopicSession(false, 0);

    assertThat(
            List.<JmsAction>of(
                () -> queues.createTopic(name),
                queues::createTemporaryTopic,
                () -> queues.createDurableSubscriber(topic, "s"),
                () -> queues.createSharedConsumer(topic, "s"),
                () -> queues.createSharedDurableConsumer(topic, "s"),
                () -> queues.unsubscribe("s"),
                () -> topics.createQueue(name),
                topics::createTemporaryQueue,
                () -> topics.createBrowser(queue)))
        .allSatisfy(
            call -> assertThatThrownBy(call::run).isInstanceOf(IllegalStateException.class));
  }

  @Test
  void aCommitThatAnotherThreadsCloseOvertakesIsReportedAsRolledBack() throws Exception {
    var session = (RmSession) connect(node).createSession(Session.SESSION_TRANSACTED);
    session.createProducer(queue).send(session.createTextMessage("dropped"));
    // The session has been found open by then.
    session.work.close();

    assertThatThrownBy(session::commit).isInstanceOf(TransactionRolledBackException.class);
    assertThat(drain(queue)).isEmpty();
  }
}
