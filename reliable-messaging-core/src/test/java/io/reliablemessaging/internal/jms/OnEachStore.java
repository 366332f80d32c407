package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.message.JmsAction;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTopic;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Destination;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs a test class on each store. On a database, {@link #node} and {@link #otherNode} are two
 * nodes; the embedded store has only one, so there they are the same.
 */
@ParameterizedClass
@MethodSource("stores")
@Timeout(60)
abstract class OnEachStore {

  static final long PATIENCE = 20_000;
  private static final AtomicInteger names = new AtomicInteger();

  static TestDatabase database;
  static ReliableMessagingConnectionFactory node;
  static ReliableMessagingConnectionFactory otherNode;

  @Parameter TestStore store;

  final String name = "destination" + names.incrementAndGet();
  final Queue queue = new RmQueue(name);
  final Topic topic = new RmTopic(name);
  private final List<AutoCloseable> opened = new ArrayList<>();

  /** A class that tests SQL of its own hides this with all stores. */
  static List<TestStore> stores() {
    return TestStore.selected().toList();
  }

  @BeforeParameterizedClassInvocation
  static void startNodes(TestStore store) {
    database = TestDatabase.create(store);
    node = startNode();
    otherNode = store == TestStore.EMBEDDED ? node : startNode();
  }

  static ReliableMessagingConnectionFactory startNode() {
    ReliableMessagingSettings settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database.directory());
    settings.getStore().setLease(Duration.ofSeconds(5));
    settings.getStore().setPollInterval(Duration.ofMillis(20));
    return new ReliableMessagingConnectionFactory(settings, database.storeDataSource());
  }

  @AfterParameterizedClassInvocation
  static void stopNodes() {
    // Null when the store is not installed.
    if (database != null) {
      otherNode.close();
      node.close();
      database.close();
      database = null;
    }
  }

  @AfterEach
  void closeWhatTheTestOpened() throws Exception {
    Collections.reverse(opened);
    for (AutoCloseable resource : opened) {
      resource.close();
    }
  }

  <T extends AutoCloseable> T closeAfterTest(T resource) {
    opened.add(resource);
    return resource;
  }

  Connection connect(ConnectionFactory factory) throws JMSException {
    Connection connection = closeAfterTest(factory.createConnection());
    connection.start();
    return connection;
  }

  Session session(ConnectionFactory factory) throws JMSException {
    return connect(factory).createSession();
  }

  JMSContext context(ConnectionFactory factory) {
    return closeAfterTest(factory.createContext());
  }

  static void send(Destination destination, String... texts) {
    try (JMSContext context = node.createContext()) {
      for (String text : texts) {
        context.createProducer().send(destination, text);
      }
    }
  }

  static Message next(MessageConsumer consumer) throws JMSException {
    Message message = consumer.receive(PATIENCE);
    assertThat(message).as("the next message").isNotNull();
    return message;
  }

  static List<String> texts(MessageConsumer consumer, int count) throws JMSException {
    List<String> texts = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      texts.add(text(next(consumer)));
    }
    return texts;
  }

  static String text(Message message) {
    return Unchecked.get(() -> message.getBody(String.class));
  }

  /** Everything that is left on a queue, read up to a marker so that nothing need time out. */
  List<String> drain(Queue from) throws JMSException {
    send(from, "end");
    try (Connection connection = connect(node)) {
      return textsUntilEnd(connection.createSession().createConsumer(from));
    }
  }

  static List<String> textsUntilEnd(MessageConsumer consumer) throws JMSException {
    List<String> texts = new ArrayList<>();
    for (String text = text(next(consumer)); !text.equals("end"); text = text(next(consumer))) {
      texts.add(text);
    }
    return texts;
  }

  static String[] numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
  }

  /** Runs a call on its own thread, and returns once that thread is waiting inside it. */
  static <T> CompletableFuture<T> blockedIn(Callable<T> call) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                result.complete(call.call());
              } catch (Exception e) {
                result.completeExceptionally(e);
              }
            });
    thread.start();
    await()
        .pollInterval(Duration.ofMillis(5))
        .until(
            () ->
                Set.of(Thread.State.WAITING, Thread.State.TIMED_WAITING)
                    .contains(thread.getState()));
    return result;
  }

  static CompletableFuture<Boolean> blockedRunning(JmsAction action) {
    return blockedIn(
        () -> {
          action.run();
          return true;
        });
  }
}
