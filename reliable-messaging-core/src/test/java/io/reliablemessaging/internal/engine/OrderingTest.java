package io.reliablemessaging.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsClient;
import org.springframework.transaction.support.TransactionTemplate;

/** Groups, deduplication and limits across two nodes, as docs/ordering.md shows them. */
class OrderingTest {

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<ReliableMessagingConnectionFactory> factories = new ArrayList<>();
  private TestDatabase database;
  private JmsClient jms;
  private TransactionTemplate transactions;

  private void start(TestStore store, Consumer<QueueSettings> queue) {
    database = TestDatabase.create(store);
    var settings = new ReliableMessagingSettings();
    queue.accept(settings.queue("orders"));
    factories.add(new ReliableMessagingConnectionFactory(settings, database.dataSource()));
    // The second node is told nothing, and obeys what the first has stored.
    factories.add(
        new ReliableMessagingConnectionFactory(
            new ReliableMessagingSettings(), database.dataSource()));
    jms = JmsClient.create(factories.get(0));
    transactions = new TransactionTemplate(new JdbcTransactionManager(database.dataSource()));
  }

  @AfterEach
  void close() {
    factories.forEach(ReliableMessagingConnectionFactory::close);
    threads.shutdownNow();
    // Null when the store is not installed.
    if (database != null) {
      database.close();
    }
  }

  private Client client(int node) throws JMSException {
    return new Client(Engines.of(factories.get(node)), "orders");
  }

  /** Returns false to roll the message back. */
  private interface Listener {
    boolean on(TextMessage message) throws JMSException;
  }

  private void listen(Listener listener) throws JMSException {
    for (int i = 0; i < 6; i++) {
      Client client = client(i % 2);
      threads.submit(
          () -> {
            while (true) {
              if (listener.on(client.receive())) {
                client.work.commit();
              } else {
                client.work.rollback();
              }
            }
          });
    }
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#databases")
  void aGroupKeepsItsOrderAndHasOneMessageInFlight(TestStore store) throws Exception {
    start(store, queue -> {});
    Map<String, List<String>> seen = new ConcurrentHashMap<>();
    Set<String> busy = ConcurrentHashMap.newKeySet();
    var overlaps = new AtomicInteger();
    listen(
        message -> {
          String group = message.getStringProperty("JMSXGroupID");
          overlaps.addAndGet(busy.add(group) ? 0 : 1);
          boolean succeeds = message.getJMSRedelivered() || !message.getText().endsWith("7");
          if (succeeds) {
            seen.computeIfAbsent(group, key -> new CopyOnWriteArrayList<>()).add(message.getText());
          }
          Thread.yield();
          busy.remove(group);
          return succeeds;
        });
    // Two senders write to each group from concurrent transactions.
    for (String sender : List.of("a", "b")) {
      threads.submit(
          () -> {
            for (String number : StoreContract.numbers(30)) {
              transactions.executeWithoutResult(
                  status -> {
                    for (String customer : List.of("1", "2", "3")) {
                      jms.destination("orders")
                          .send(sender + number, Map.of("JMSXGroupID", customer));
                    }
                  });
            }
          });
    }
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> seen.values().stream().mapToInt(List::size).sum() == 180);

    assertThat(overlaps).hasValue(0);
    for (List<String> texts : seen.values()) {
      for (String sender : List.of("a", "b")) {
        assertThat(
                texts.stream()
                    .filter(text -> text.startsWith(sender))
                    .map(text -> text.substring(1)))
            .isEqualTo(StoreContract.numbers(30));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#databases")
  void duplicatesFromOpenTransactionsBothCommitAndOneIsDelivered(TestStore store) throws Exception {
    start(store, queue -> {});
    Runnable send =
        () -> jms.destination("orders").send("pay", Map.of("JMS_RM_DeduplicationId", "payment-42"));
    transactions.executeWithoutResult(
        outer -> {
          send.run();
          CompletableFuture.runAsync(
                  () -> transactions.executeWithoutResult(inner -> send.run()), threads)
              .join();
        });
    jms.destination("orders").send("marker");

    assertThat(client(0).drain(1)).containsExactly("pay");
    assertThat(client(1).drain(1)).containsExactly("marker");
  }

  @Test
  void anIdIsFreeAgainAfterItsWindow() throws Exception {
    start(TestStore.POSTGRESQL, queue -> queue.setDeduplicationWindow(Duration.ofMillis(200)));
    Client client = client(1);
    jms.destination("orders").send("first", Map.of("JMS_RM_DeduplicationId", "id"));
    client.drain(1);
    await()
        .until(
            () -> {
              jms.destination("orders").send("again", Map.of("JMS_RM_DeduplicationId", "id"));
              return client.receiveNoWait() != null;
            });
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#databases")
  void maxInFlightCountsAllNodes(TestStore store) throws Exception {
    start(store, queue -> queue.setMaxInFlight(2));
    List.of("a", "b", "c").forEach(text -> jms.destination("orders").send(text));
    Client first = client(0);
    first.receive();
    client(1).receive();
    Client third = client(1);
    assertThat(third.receiveNoWait()).isNull();
    first.work.commit();
    first.close();
    assertThat(third.receive().getText()).isEqualTo("c");
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#databases")
  void aRateLimitCountsAllNodes(TestStore store) throws Exception {
    start(store, queue -> queue.setRateLimit(100.0));
    TestNodes.fill(Engines.of(factories.get(0)), "orders", 111);
    var left = new CountDownLatch(111);
    long start = System.nanoTime();
    listen(
        message -> {
          left.countDown();
          return true;
        });
    assertThat(left.await(1, TimeUnit.MINUTES)).isTrue();
    // One goes at once, and ten more as the burst.
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(990));
  }
}
