package io.reliablemessaging.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What the store does for a relay queue. The tests of real brokers are in their own module. */
class RelayTest {

  private final Scripted broker = new Scripted();
  private TestDatabase database;
  private ReliableMessagingConnectionFactory factory;
  private QueueClient queues;
  private QueueAdmin admin;

  /** Takes messages in order, until it meets one that it is told to fail at or to refuse. */
  private static final class Scripted implements Broker {
    final List<String> arrived = new CopyOnWriteArrayList<>();
    final Set<String> failsAt = ConcurrentHashMap.newKeySet();
    final Set<String> refuses = ConcurrentHashMap.newKeySet();
    final AtomicInteger failures = new AtomicInteger();

    @Override
    public void connect() {}

    @Override
    public void publish(List<Publication> batch) throws Exception {
      for (Publication one : batch) {
        String body = one.message().getBody(String.class);
        if (failsAt.contains(body)) {
          failures.incrementAndGet();
          throw new IOException("down");
        }
        if (refuses.contains(body)) {
          throw new Refused("too large", new IOException());
        }
        arrived.add(body);
        one.confirm();
      }
    }

    @Override
    public void disconnect() {}
  }

  @AfterEach
  void close() {
    factory.close();
    database.close();
  }

  @ParameterizedTest
  @EnumSource
  void aBatchGoesOnWhereItFailedAndLosesOnlyWhatIsRefused(TestStore store) {
    start(store);
    broker.failsAt.add("150");
    broker.refuses.addAll(List.of("7", "2222"));
    queues.to("out").sendAll(numbers(0, 2500));
    await().until(() -> broker.failures.get() > 2);
    assertThat(messages("out", MessageState.IN_FLIGHT).get(0).values().body()).isEqualTo("150");
    broker.failsAt.clear();

    List<String> expected = numbers(0, 2500);
    expected.removeAll(broker.refuses);
    awaitArrived(expected);
    assertThat(messages("out", MessageState.DEAD_LETTER))
        .allMatch(dead -> dead.deadReason().equals("relay-refused"))
        .allMatch(dead -> dead.values().lastError().contains("too large"))
        .map(dead -> dead.values().body())
        .containsExactly("7", "2222");

    broker.refuses.clear();
    admin.redrive("out", MessageFilter.all());
    expected.addAll(List.of("7", "2222"));
    awaitArrived(expected);
  }

  @ParameterizedTest
  @EnumSource
  void aBacklogIsTakenNoMoreThanOneBatchAhead(TestStore store) {
    start(store);
    broker.failsAt.add("4500");
    broker.refuses.add("2500");
    queues.to("out").sendAll(numbers(0, 9000));
    await().until(() -> broker.failures.get() > 3);
    assertThat(messages("out", MessageState.IN_FLIGHT).get(0).values().body()).isEqualTo("4500");
    assertThat(TestNodes.count(Engines.of(factory), "out", State.CLAIMED)).isBetween(1, 3500);
    broker.failsAt.clear();

    List<String> expected = numbers(0, 9000);
    expected.remove("2500");
    awaitArrived(expected);
  }

  @ParameterizedTest
  @EnumSource
  void aReplayedMessageIsPublishedAgain(TestStore store) {
    start(store);
    queues.to("out").send("again");
    awaitArrived(List.of("again"));
    admin.replay("out", MessageFilter.all());
    awaitArrived(List.of("again", "again"));
  }

  @ParameterizedTest
  @EnumSource
  void anOperatorCanPurgeTheMessageThatHoldsUpABatch(TestStore store) {
    start(store);
    broker.failsAt.add("0");
    queues.to("out").sendAll(numbers(0, 50));
    await().until(() -> broker.failures.get() > 0);
    String first = messages("out", MessageState.IN_FLIGHT).get(0).messageId();
    assertThat(admin.purge("out", MessageFilter.byMessageId(first).in(MessageState.IN_FLIGHT)))
        .isOne();
    awaitArrived(numbers(1, 50));
  }

  @ParameterizedTest
  @EnumSource
  void theNextNodeFinishesABatchBeforeItTakesAnother(TestStore store) {
    start(store);
    broker.failsAt.add("0");
    queues.to("out").sendAll(numbers(0, 250));
    await().until(() -> broker.failures.get() > 0);
    queues.to("out").priority(9).send("urgent");
    factory.close();
    broker.failsAt.clear();

    startNode();
    List<String> expected = numbers(0, 250);
    expected.add("urgent");
    awaitArrived(expected);
  }

  @ParameterizedTest
  @EnumSource
  void delaysKeysExpiryAndDeduplicationTakeEffectBeforeTheBroker(TestStore store) {
    start(store);
    admin.pause("out", QueueFlow.TRANSFER_OUT);
    queues.to("out").deduplicationId("d").send("first copy");
    queues.to("out").deduplicationId("d").send("second copy");
    queues.to("out").key("r").send("replaced");
    queues.to("out").key("r").replace().send("replacement");
    queues.to("out").key("c").send("cancelled");
    queues.to("out").timeToLive(Duration.ofMillis(1)).send("expired");
    queues.to("out").key("later").after(Duration.ofDays(1)).send("tomorrow");
    queues.to("out").after(Duration.ofMillis(1)).send("soon");
    assertThat(queues.cancel("out", "c")).isOne();
    long due = System.currentTimeMillis() + 50;
    await().until(() -> System.currentTimeMillis() > due);
    queues.to("out").send("last");
    admin.resume("out", QueueFlow.TRANSFER_OUT);
    awaitArrived(List.of("first copy", "replacement", "soon", "last"));

    queues.to("out").deduplicationId("d").send("third copy");
    assertThat(queues.reschedule("out", "later", Instant.now().plusMillis(200))).isOne();
    awaitArrived(List.of("first copy", "replacement", "soon", "last", "tomorrow"));
  }

  @ParameterizedTest
  @EnumSource
  void anOpenCancelHoldsUpOnlyItsGroup(TestStore store) {
    start(store);
    admin.pause("out", QueueFlow.TRANSFER_OUT);
    queues.to("out").group("a").key("k").send("a1");
    queues.to("out").group("a").send("a2");
    queues.to("out").group("b").send("b1");
    try (var other = TestDatabase.create(TestStore.H2)) {
      DataSource own = store == TestStore.EMBEDDED ? other.dataSource() : database.dataSource();
      new TransactionTemplate(new JdbcTransactionManager(own))
          .executeWithoutResult(
              transaction -> {
                assertThat(queues.cancel("out", "k")).isOne();
                CompletableFuture.runAsync(() -> admin.resume("out", QueueFlow.TRANSFER_OUT));
                await().until(() -> !broker.arrived.isEmpty());
                assertThat(broker.arrived).containsExactly("b1");
                transaction.setRollbackOnly();
              });
    }
    awaitArrived(List.of("b1", "a1", "a2"));
  }

  @ParameterizedTest
  @EnumSource
  void schedulesAndFanOutsReachTheBroker(TestStore store) {
    start(store);
    queues.to("out").afterAll(parts -> parts.to("out").sendAll(numbers(0, 3))).send("whole");
    awaitArrived(List.of("0", "1", "2", "whole"));
    queues.to("out").key("tick").cron("* * * * * *", ZoneOffset.UTC).send("tick");
    await().until(() -> broker.arrived.contains("tick"));
  }

  private static ConditionFactory await() {
    return Awaitility.await().atMost(Duration.ofMinutes(1));
  }

  private void start(TestStore store) {
    database = TestDatabase.create(store);
    startNode();
  }

  private void startNode() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database.directory());
    settings.queue("out").setKind(QueueKind.RELAY);
    settings.queue("out").getTarget().setType(BrokerType.KAFKA);
    settings.queue("out").getRetry().setMaxDelay(Duration.ofMillis(50));
    settings.queue("out").setRetention(Duration.ofHours(1));
    factory = new ReliableMessagingConnectionFactory(settings, database.storeDataSource());
    Engines.of(factory).forwarders().relayThrough(relay -> broker);
    queues = factory.getQueueClient();
    admin = factory.getQueueAdmin();
  }

  private void awaitArrived(List<String> expected) {
    await()
        .untilAsserted(
            () -> {
              assertThat(broker.arrived).isEqualTo(expected);
              assertThat(messages("out", MessageState.PENDING)).isEmpty();
              assertThat(messages("out", MessageState.IN_FLIGHT)).isEmpty();
            });
  }

  private List<MessagePage.Entry> messages(String queue, MessageState state) {
    return admin.messages(queue, MessageFilter.all().in(state), null, 10).messages();
  }

  private static List<String> numbers(int from, int to) {
    return new ArrayList<>(IntStream.range(from, to).mapToObj(Integer::toString).toList());
  }
}
