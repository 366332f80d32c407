package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.Unchecked;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Runs a test class on every store, and on non-persistent queues. On a database, {@link #queues} is
 * one node's client and the consumers are on another node.
 */
@ParameterizedClass
@MethodSource("sites")
@Timeout(60)
abstract class WithQueueClient {

  static final Duration PATIENCE = Duration.ofSeconds(20);
  static final Duration DAY = Duration.ofDays(1);
  private static final AtomicInteger names = new AtomicInteger();

  /** Where the messages wait. */
  record Site(TestStore store, boolean persistent) {

    /** Whether the application's transactions are on the database that has the messages. */
    boolean isDatabase() {
      return persistent && store != TestStore.EMBEDDED;
    }
  }

  static TestDatabase database;
  static ReliableMessagingConnectionFactory node;
  static ReliableMessagingConnectionFactory otherNode;
  static QueueClient queues;
  static JdbcTransactionManager manager;

  @Parameter Site site;

  final String name = "queue" + names.incrementAndGet();
  private final List<AutoCloseable> opened = new ArrayList<>();

  static List<Site> sites() {
    return Stream.concat(stores().stream(), Stream.of(new Site(TestStore.EMBEDDED, false)))
        .toList();
  }

  /** Each locks in its own way, so all run unless some are named. */
  static List<Site> stores() {
    boolean named = System.getProperty("stores") != null;
    return (named ? TestStore.selected() : Stream.of(TestStore.values()))
        .map(store -> new Site(store, true))
        .toList();
  }

  @BeforeParameterizedClassInvocation
  static void start(Site site) {
    database = TestDatabase.create(site.store());
    DataSource own = database.storeDataSource();
    manager =
        new JdbcTransactionManager(own != null ? own : new DriverManagerDataSource("jdbc:h2:mem:"));
    startNodes(site);
  }

  private static void startNodes(Site site) {
    node = startNode(settings(site));
    otherNode = site.isDatabase() ? startNode(settings(site)) : node;
    queues = node.getQueueClient();
  }

  static ReliableMessagingConnectionFactory startNode(ReliableMessagingSettings settings) {
    return new ReliableMessagingConnectionFactory(settings, database.storeDataSource());
  }

  static ReliableMessagingSettings settings(Site site) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database.directory());
    settings.getStore().setPollInterval(Duration.ofMillis(20));
    settings.getDefaults().setPersistent(site.persistent());
    settings.queue("serial").setRetrieval(Retrieval.SERIAL);
    settings.queue("fragile").setMaxDeliveries(1);
    settings.queue("patient").getRetry().setImmediate(0);
    settings.queue("patient").getRetry().setDelay(DAY);
    settings.queue("patient").getRetry().setMaxDelay(DAY);
    settings.queue("discarding").setOnExpiry(OnExpiry.DISCARD);
    settings.queue("small").setMaxMessages(3L);
    settings.queue("small").setWhenFull(WhenFull.FAIL);
    settings.queue("apart").setJoinTransaction(false);
    settings.queue("volatile").setPersistent(false);
    return settings;
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (database != null) {
      otherNode.close();
      node.close();
      database.close();
      database = null;
    }
  }

  /** Does nothing where that would lose the messages. */
  void restart() {
    if (site.persistent()) {
      otherNode.close();
      node.close();
      startNodes(site);
    }
  }

  static Engine engine() {
    return Engines.of(node);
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

  JMSContext context(int mode) {
    return closeAfterTest(otherNode.createContext(mode));
  }

  JMSConsumer consumer(String queue) {
    return consumer(context(JMSContext.AUTO_ACKNOWLEDGE), queue);
  }

  static JMSConsumer consumer(JMSContext context, String queue) {
    return context.createConsumer(context.createQueue(queue));
  }

  static Message next(JMSConsumer consumer) {
    Message message = consumer.receive(PATIENCE.toMillis());
    assertThat(message).as("the next message").isNotNull();
    return message;
  }

  static String text(Message message) {
    return Unchecked.call(() -> message.getBody(String.class));
  }

  static List<String> texts(JMSConsumer consumer, int count) {
    return IntStream.range(0, count).mapToObj(i -> text(next(consumer))).toList();
  }

  /** Receives all that is ready, up to a marker, so that nothing need time out. */
  static List<String> drain(String queue) {
    queues.to(queue).priority(0).send("end");
    try (JMSContext context = otherNode.createContext()) {
      JMSConsumer consumer = consumer(context, queue);
      return Stream.generate(() -> text(next(consumer)))
          .takeWhile(text -> !text.equals("end"))
          .toList();
    }
  }

  /** Receives one message, and rolls it back. */
  static void failOnce(String queue) {
    try (JMSContext context = otherNode.createContext(JMSContext.SESSION_TRANSACTED)) {
      next(consumer(context, queue));
      context.rollback();
    }
  }

  /** The texts of the pending and delayed messages. */
  static List<String> waiting(String queue) {
    Unchecked.call(() -> engine().queue(queue));
    return Stream.of(MessageState.PENDING, MessageState.DELAYED)
        .map(
            state -> node.getQueueAdmin().messages(queue, MessageFilter.all().in(state), null, 200))
        .flatMap(page -> page.messages().stream())
        .map(entry -> entry.values().body())
        .toList();
  }

  static List<String> numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  static void until(Callable<Boolean> condition) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .until(condition);
  }

  static void committed(Runnable work) {
    new TransactionTemplate(manager).executeWithoutResult(status -> work.run());
  }

  /** Within a transaction, this rolls back to a savepoint. */
  static void rolledBack(Runnable work) {
    var transaction = new TransactionTemplate(manager);
    transaction.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
    transaction.executeWithoutResult(
        status -> {
          work.run();
          status.setRollbackOnly();
        });
  }

  Open begin() {
    return begin(TransactionDefinition.ISOLATION_DEFAULT);
  }

  Open begin(int isolation) {
    return closeAfterTest(new Open(isolation));
  }

  /** A transaction on a thread of its own. */
  static final class Open implements AutoCloseable {

    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final TransactionStatus status;

    private Open(int isolation) {
      var definition = new TransactionTemplate();
      definition.setIsolationLevel(isolation);
      status = call(() -> manager.getTransaction(definition));
    }

    <T> CompletableFuture<T> start(Callable<T> work) {
      return CompletableFuture.supplyAsync(() -> Unchecked.call(work), thread);
    }

    <T> T call(Callable<T> work) {
      return start(work).join();
    }

    long cancel(String queue, String key) {
      return call(() -> queues.cancel(queue, key));
    }

    void commit() {
      CompletableFuture.runAsync(() -> manager.commit(status), thread).join();
    }

    void rollBack() {
      CompletableFuture.runAsync(() -> manager.rollback(status), thread).join();
    }

    @Override
    public void close() {
      if (!status.isCompleted()) {
        rollBack();
      }
      thread.shutdown();
    }
  }
}
