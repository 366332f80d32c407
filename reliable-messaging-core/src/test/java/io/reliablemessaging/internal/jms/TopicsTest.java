package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.message.RmTopic;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class TopicsTest extends OnEachStore {

  static List<TestStore> stores() {
    return List.of(TestStore.values());
  }

  @Test
  void eachSubscriberGetsWhatIsPublishedAfterItSubscribed() throws Exception {
    send(topic, "too early");
    MessageConsumer here = session(node).createConsumer(topic);
    send(topic, "a");
    MessageConsumer there = session(otherNode).createConsumer(topic);
    send(topic, "b", "end");

    assertThat(textsUntilEnd(here)).containsExactly("a", "b");
    assertThat(textsUntilEnd(there)).containsExactly("b");
    assertThat(drain(queue)).as("the queue of the same name").isEmpty();
  }

  @Test
  void aNewSubscriberIsNeverMissedByABusyPublisherOnAnotherNode() throws Exception {
    AtomicBoolean publishing = new AtomicBoolean(true);
    CompletableFuture<Void> background =
        CompletableFuture.runAsync(
            () -> {
              while (publishing.get()) {
                send(topic, "matches no selector");
              }
            });
    closeAfterTest(
        () -> {
          publishing.set(false);
          background.get();
        });
    Session session = session(otherNode);
    JMSProducer producer = context(node).createProducer();
    for (int n = 0; n < 10; n++) {
      try (MessageConsumer consumer = session.createConsumer(topic, "n = " + n)) {
        producer.setProperty("n", n).send(topic, "for you");
        assertThat(next(consumer).getIntProperty("n")).isEqualTo(n);
      }
    }
  }

  @Test
  void noLocalIgnoresOnlyItsOwnConnection() throws Exception {
    Connection connection = connect(otherNode);
    MessageConsumer consumer = connection.createSession().createConsumer(topic, null, true);
    Session sibling = connection.createSession();
    sibling.createProducer(topic).send(sibling.createTextMessage("local"));
    send(topic, "remote", "end");

    assertThat(textsUntilEnd(consumer)).containsExactly("remote");
  }

  @Test
  void aDurableSubscriptionKeepsMessagesAndMovesBetweenNodes() throws Exception {
    try (JMSContext context = node.createContext()) {
      context.setClientID(name);
      context.createDurableConsumer(topic, "s", null, true);
    }
    try (JMSContext sameClient = otherNode.createContext()) {
      sameClient.setClientID(name);
      sameClient.createProducer().send(topic, "local");
    }
    send(topic, "kept", "end");

    assertThat(textsUntilEnd(client(otherNode).createDurableConsumer(topic, "s", null, true)))
        .containsExactly("kept");
  }

  @Test
  void changingADurableSubscriptionStartsItAfresh() throws Exception {
    Session session = client(node);
    session.createDurableConsumer(topic, "s", "1 = 1", false).close();
    send(topic, "old");
    MessageConsumer changed = session.createDurableConsumer(topic, "s");
    send(topic, "new", "end");

    assertThat(textsUntilEnd(changed)).containsExactly("new");
  }

  @Test
  void anUnsharedDurableSubscriptionNeedsAClientIdAndHasOneConsumer() throws Exception {
    assertThatThrownBy(() -> session(node).createDurableConsumer(topic, "s"))
        .isInstanceOf(IllegalStateException.class);
    Session session = client(node);
    MessageConsumer only = session.createDurableConsumer(topic, "s");

    assertThatThrownBy(() -> session.createDurableConsumer(topic, "s"))
        .hasMessageContaining("already has a consumer");
    only.close();
    assertThatThrownBy(() -> session.createSharedDurableConsumer(topic, "s"))
        .hasMessageContaining("unshared");
  }

  @Test
  void unsubscribingNeedsEveryNodeToLetGoAndDropsTheMessages() throws Exception {
    MessageConsumer remote = session(otherNode).createSharedDurableConsumer(topic, name);
    Session session = session(node);
    send(topic, "dropped");

    assertThatThrownBy(() -> session.unsubscribe(name)).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> session.createSharedDurableConsumer(topic, name, "a = 1"))
        .isInstanceOf(IllegalStateException.class);
    remote.close();
    session.unsubscribe(name);
    assertThatThrownBy(() -> session.unsubscribe(name))
        .isInstanceOf(InvalidDestinationException.class);
    MessageConsumer fresh = session.createSharedDurableConsumer(topic, name);
    send(topic, "end");
    assertThat(textsUntilEnd(fresh)).isEmpty();
  }

  @Test
  void aSharedSubscriptionDividesMessagesAndEndsWithItsLastConsumer() throws Exception {
    MessageConsumer here = session(node).createSharedConsumer(topic, name);
    MessageConsumer there = session(otherNode).createSharedConsumer(topic, name);
    send(topic, "a", "b", "unread");

    assertThat(text(next(here))).isEqualTo("a");
    here.close();
    assertThat(text(next(there))).isEqualTo("b");
    there.close();
    MessageConsumer later = session(node).createSharedConsumer(topic, name);
    send(topic, "end");
    assertThat(textsUntilEnd(later)).isEmpty();
  }

  @Test
  void nodesThatSubscribeAtOnceShareOneSubscription() throws Exception {
    List<String> heard = new CopyOnWriteArrayList<>();
    Stream.of(context(node), context(otherNode), context(node), context(otherNode))
        .map(
            context ->
                CompletableFuture.runAsync(
                    () ->
                        context
                            .createSharedConsumer(topic, name)
                            .setMessageListener(m -> heard.add(text(m))),
                    task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
    send(topic, numbers(20));

    await().untilAsserted(() -> assertThat(heard).containsExactlyInAnyOrder(numbers(20)));
    assertThat(subscriptions()).isEqualTo(1);
  }

  @Test
  void namesAreKeptApartByClientIdAndDurability() throws Exception {
    List<MessageConsumer> consumers =
        List.of(
            session(node).createSharedConsumer(topic, name),
            session(node).createSharedDurableConsumer(topic, name),
            client(node).createSharedDurableConsumer(topic, name));
    send(topic, "a");

    for (MessageConsumer consumer : consumers) {
      assertThat(text(next(consumer))).isEqualTo("a");
    }
  }

  @Test
  void aTransactionCanCommitAfterItsSubscriberClosed() throws Exception {
    Session session = connect(node).createSession(Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(topic);
    send(topic, "a");
    session.createProducer(queue).send(next(consumer));
    consumer.close();
    session.commit();

    assertThat(drain(queue)).containsExactly("a");
    assertThat(subscriptions()).isZero();
  }

  @Test
  void aPublishCommitsAndRollsBackWithTheDatabaseTransaction() throws Exception {
    assumeTrue(store != TestStore.EMBEDDED, "needs the application's database");
    MessageConsumer here = session(node).createConsumer(topic);
    MessageConsumer there = session(otherNode).createConsumer(topic);
    TransactionTemplate transaction =
        new TransactionTemplate(new DataSourceTransactionManager(database.dataSource()));
    transaction.executeWithoutResult(
        status -> {
          send(topic, "rolled back");
          status.setRollbackOnly();
        });
    transaction.executeWithoutResult(status -> send(topic, "committed", "end"));

    assertThat(textsUntilEnd(here)).containsExactly("committed");
    assertThat(textsUntilEnd(there)).containsExactly("committed");
  }

  @Test
  void deletingASubscriptionClosesItsConnectionAndTellsTheExceptionListener() throws Exception {
    Connection connection = connect(otherNode);
    CompletableFuture<JMSException> reported = new CompletableFuture<>();
    connection.setExceptionListener(reported::complete);
    MessageConsumer consumer = connection.createSession().createSharedDurableConsumer(topic, name);
    Engines.of(node).catalog().delete(subscriptionQueues().get(0));

    assertThat(reported.get()).hasMessageContaining("was deleted");
    assertThatThrownBy(consumer::receive).isInstanceOf(IllegalStateException.class);
    MessageConsumer again = session(otherNode).createSharedDurableConsumer(topic, name);
    send(topic, "a");
    assertThat(text(next(again))).isEqualTo("a");
  }

  private Session client(ConnectionFactory factory) throws JMSException {
    Connection connection = closeAfterTest(factory.createConnection());
    connection.setClientID(name);
    connection.start();
    return connection.createSession();
  }

  private int subscriptions() throws JMSException {
    return subscriptionQueues().size();
  }

  private List<QueueEntry> subscriptionQueues() throws JMSException {
    return Topics.of(((RmConnection) connect(node)).node.shards.current())
        .routes()
        .match((RmTopic) topic, new RmTextMessage(), null);
  }
}
