package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.message.RmTopic;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What a node that is killed or frozen leaves of its subscriptions, client ids and queues. */
@Timeout(90)
class DeadNodeTest {

  private static final Topic NEWS = new RmTopic("news");

  /** Holds one of everything until its input ends. */
  static final class Subscriber {
    public static void main(String[] arguments) throws Exception {
      var dataSource =
          arguments.length == 1
              ? null
              : new DriverManagerDataSource(arguments[1], arguments[2], arguments[3]);
      try (var node =
          new ReliableMessagingConnectionFactory(settings(Path.of(arguments[0])), dataSource)) {
        JMSContext client = connect(node, "client");
        client.setClientID("client");
        client.createDurableConsumer(NEWS, "durable");
        JMSContext plain = connect(node, "plain");
        plain.createConsumer(NEWS);
        plain.createProducer().send(plain.createTemporaryQueue(), "unread");
        connect(node, "shared")
            .createSharedConsumer(NEWS, "shared")
            .setMessageListener(
                message -> System.out.println("heard " + OnEachStore.text(message)));
        plain.createProducer().send(NEWS, "before");
        System.out.println("ready");
        System.in.readAllBytes();
      }
    }

    private static JMSContext connect(ConnectionFactory node, String name) {
      JMSContext context = node.createContext();
      context.setExceptionListener(failure -> System.out.println(name + " failed"));
      return context;
    }
  }

  @ParameterizedTest
  @EnumSource(
      value = TestStore.class,
      names = {"EMBEDDED", "POSTGRESQL", "MARIADB"})
  void onlyTheDurableSubscriptionOutlivesAKilledNode(TestStore store) throws Exception {
    try (TestDatabase database = TestDatabase.create(store);
        ChildJvm child = startSubscriber(database)) {
      child.kill();
      try (var node = startNode(database);
          JMSContext context = node.createContext()) {
        var storage = Engines.of(node).store();
        await()
            .atMost(Duration.ofSeconds(30))
            .untilAsserted(
                () -> {
                  assertThat(subscriptions(node))
                      .singleElement()
                      .asString()
                      .startsWith("subscription:news:client:durable:");
                  assertThat(storage.queues().temporary()).isEmpty();
                  var heads = storage.messages().heads(State.READY, State.CLAIMED);
                  assertThat(heads).as("queues that hold messages").hasSize(1);
                });

        context.setClientID("client");
        assertThat(context.createDurableConsumer(NEWS, "durable").receiveBody(String.class))
            .isEqualTo("before");
      }
    }
  }

  @Test
  void aNodeThatWasJudgedDeadKeepsWhatIsLeftAndReportsWhatIsNot() throws Exception {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var node = startNode(database);
        ChildJvm child = startSubscriber(database);
        JMSContext context = node.createContext();
        JMSContext sharing = node.createContext()) {
      JMSConsumer keepsItAlive = sharing.createSharedConsumer(NEWS, "shared");
      child.freeze();
      await().atMost(Duration.ofSeconds(30)).until(() -> subscriptions(node).size() == 2);
      context.setClientID("client");
      child.thaw();

      child.awaitLine("plain failed");
      await().until(() -> child.lines().contains("client failed"));
      keepsItAlive.close();
      context.createProducer().send(NEWS, "after");
      child.awaitLine("heard after");
      assertThat(child.lines()).doesNotContain("shared failed");
    }
  }

  private static List<String> subscriptions(ReliableMessagingConnectionFactory node) {
    return Engines.of(node).store().queues().subscriptions("news").stream()
        .map(row -> row.name())
        .toList();
  }

  private static ChildJvm startSubscriber(TestDatabase database) {
    String directory = database.directory().toString();
    ChildJvm child =
        database.store() == TestStore.EMBEDDED
            ? ChildJvm.start(Subscriber.class, directory)
            : ChildJvm.start(
                Subscriber.class,
                directory,
                database.url(),
                database.username(),
                database.password());
    child.awaitLine("ready");
    return child;
  }

  private static ReliableMessagingConnectionFactory startNode(TestDatabase database) {
    return new ReliableMessagingConnectionFactory(
        settings(database.directory()), database.storeDataSource());
  }

  private static ReliableMessagingSettings settings(Path directory) {
    ReliableMessagingSettings settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    settings.getStore().setLease(Duration.ofSeconds(2));
    return settings;
  }
}
