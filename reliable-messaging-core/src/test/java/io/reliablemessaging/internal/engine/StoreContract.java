package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.store.MessageStoreContract;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.DeliveryMode;
import jakarta.jms.TextMessage;
import jakarta.jms.TransactionRolledBackException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** What a node must do on every database. A subclass also runs {@link MessageStoreContract}. */
abstract class StoreContract {

  @AutoClose final TestNodes nodes;

  StoreContract(TestStore store) {
    this(TestDatabase.create(store));
  }

  StoreContract(TestDatabase database) {
    nodes = new TestNodes(database);
  }

  @Nested
  class WithNoNode extends MessageStoreContract {

    @Override
    protected TestDatabase database() {
      return nodes.database;
    }

    @Override
    protected DataSource dataSource() {
      return StoreContract.this.dataSource();
    }
  }

  DataSource dataSource() {
    return nodes.database.storeDataSource();
  }

  Engine start(Consumer<ReliableMessagingSettings> customizer) {
    return nodes.start(dataSource(), customizer);
  }

  static List<String> numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  @Test
  void keepsTheOrderThroughPrefetchAndARestart() throws Exception {
    Engine first = start(settings -> {});
    fill(first, "q", 600);
    List<String> texts = new ArrayList<>(new Client(first, "q").drain(300));
    first.close();
    var client = new Client(start(settings -> {}), "q");
    TextMessage next = client.receive();
    assertThat(next.getJMSRedelivered()).isFalse();
    texts.add(next.getText());
    texts.addAll(client.drain(299));
    assertThat(texts).isEqualTo(numbers(600));
    assertThat(client.receiveNoWait()).isNull();
  }

  @Test
  void keepsEachSendersOrderWhileAConsumerWaits() throws Exception {
    Engine engine = start(settings -> {});
    var client = new Client(engine, "q");
    ExecutorService senders = Executors.newFixedThreadPool(4);
    List<Future<?>> sent = new ArrayList<>();
    for (String sender : List.of("a", "b", "c", "d")) {
      sent.add(
          senders.submit(
              () -> {
                for (String number : numbers(200)) {
                  send(engine, "q", sender + number);
                }
                return null;
              }));
    }
    Map<Character, List<String>> bySender =
        client.drain(800).stream()
            .collect(
                Collectors.groupingBy(
                    text -> text.charAt(0),
                    Collectors.mapping(text -> text.substring(1), Collectors.toList())));
    for (Future<?> done : sent) {
      done.get();
    }
    senders.shutdown();
    assertThat(bySender.values()).hasSize(4).allMatch(numbers(200)::equals);
  }

  @Test
  void honoursPriorityDelayAndExpiry() throws Exception {
    Engine engine = start(settings -> {});
    send(
        engine,
        message("q", "later", 9, 0, 3_600_000),
        message("q", "expired", 9, 1, 0),
        message("q", "low", 0, 0, 0),
        message("q", "high", 8, 0, 0));
    TextMessage dead = new Client(engine, "DLQ").receive();
    assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("expired");
    assertThat(dead.getStringProperty("JMS_RM_OriginalQueue")).isEqualTo("q");
    var client = new Client(engine, "q");
    assertThat(client.drain(2)).containsExactly("high", "low");
    send(engine, message("q", "soon", 4, 0, 200));
    TextMessage soon = client.receive();
    assertThat(soon.getText()).isEqualTo("soon");
    assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(soon.getJMSDeliveryTime());
  }

  @Test
  void redeliversTwiceAtOnceThenWaitsThenDeadLetters() throws Exception {
    Engine engine =
        start(
            settings -> {
              settings.queue("q").setMaxDeliveries(4);
              settings.queue("q").getRetry().setDelay(Duration.ofMillis(500));
            });
    fill(engine, "q", 2);
    var client = new Client(engine, "q");
    List<String> seen = new ArrayList<>();
    while (seen.size() < 5) {
      TextMessage message = client.receive();
      seen.add(message.getText() + "#" + message.getIntProperty("JMSXDeliveryCount"));
      if (message.getText().equals("0")) {
        client.work.failWith(Failure.counted(new IllegalStateException("nul \0 here")));
        client.work.rollback();
      } else {
        client.work.commit();
      }
    }
    assertThat(seen).containsExactly("0#1", "0#2", "0#3", "1#1", "0#4");
    TextMessage dead = new Client(engine, "DLQ").receive();
    assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("max-deliveries");
    assertThat(dead.getStringProperty("JMS_RM_LastError")).endsWith("nul \0 here");
  }

  @Test
  void defersDeletionUntilTheSweepUnlessItIsImmediate() throws Exception {
    Engine engine =
        start(
            settings -> {
              settings.getSweeper().setInterval(Duration.ofHours(1));
              settings.queue("now").setDeletion(Deletion.IMMEDIATE);
              settings.queue("kept").setRetention(Duration.ofHours(1));
            });
    for (String queue : List.of("now", "kept", "q")) {
      fill(engine, queue, 150);
      new Client(engine, queue).drain(150);
    }
    assertThat(count(engine, "now", State.DELIVERED)).isZero();
    assertThat(count(engine, "q", State.DELIVERED)).isEqualTo(150);
    assertThat(engine.sweeper().sweep()).isEqualTo(150);
    assertThat(count(engine, "kept", State.DELIVERED)).isEqualTo(150);
  }

  @Test
  void handsOutOneMessageOfAGroupAtATime() throws Exception {
    Engine engine = start(settings -> {});
    fill(engine, "q", 50, "JMSXGroupID", "big");
    send(engine, "q", "other", "JMSXGroupID", "small");
    var first = new Client(engine, "q");
    var second = new Client(engine, "q");
    assertThat(first.receive().getText()).isEqualTo("0");
    assertThat(second.drain(1)).containsExactly("other");
    assertThat(second.receiveNoWait()).isNull();
    first.work.rollback();
    assertThat(second.drain(50)).isEqualTo(numbers(50));
  }

  @Test
  void takesAnyCharactersInTheStringsThatItIndexes() throws Exception {
    Engine engine = start(settings -> {});
    String odd = "nul \0, half \ud83d, whole \ud83d\ude00, quote ' and \\";
    var message = new RmTextMessage();
    message.setText(odd);
    message.setJMSCorrelationID(odd);
    message.setStringProperty("JMSXGroupID", odd);
    message.setStringProperty("JMS_RM_DeduplicationId", odd);
    send(engine, Outgoing.stamp(message, new RmQueue("q"), DeliveryMode.PERSISTENT, 4, 0, 0));
    var client = new Client(engine, "q", "JMSCorrelationID = '" + odd.replace("'", "''") + "'");
    assertThat(client.drain(1)).containsExactly(odd);
  }

  @Test
  void holdsASerialQueueBehindARetry() throws Exception {
    Engine engine = start(settings -> settings.queue("q").setRetrieval(Retrieval.SERIAL));
    fill(engine, "q", 3);
    var client = new Client(engine, "q");
    assertThat(client.receive().getText()).isEqualTo("0");
    assertThat(new Client(engine, "q").receiveNoWait()).isNull();
    send(engine, message("q", "urgent", 9, 0, 0));
    client.work.failWith(Failure.retryAfter(Duration.ofMillis(200), null));
    client.work.rollback();
    assertThat(client.drain(4)).containsExactly("0", "urgent", "1", "2");
  }

  @Test
  void dropsDuplicatesBeforeAndAfterTheFirstIsConsumed() throws Exception {
    Engine engine = start(settings -> {});
    fill(engine, "q", 5, "JMS_RM_DeduplicationId", "once");
    var client = new Client(engine, "q");
    client.receive();
    client.work.rollback();
    assertThat(client.drain(1)).containsExactly("0");
    send(engine, "q", "again", "JMS_RM_DeduplicationId", "once");
    send(engine, "q", "new", "JMS_RM_DeduplicationId", "twice");
    assertThat(client.drain(1)).containsExactly("new");
    assertThat(client.receiveNoWait()).isNull();
  }

  @Test
  void findsAMatchBehindABacklogThatItLeavesAlone() throws Exception {
    Engine engine = start(settings -> {});
    fill(engine, "q", 2500, "colour", "red");
    var client = new Client(engine, "q", "colour = 'blue'");
    for (String text : List.of("first", "second")) {
      assertThat(client.receiveNoWait()).isNull();
      send(engine, "q", text, "colour", "blue");
      assertThat(client.drain(1)).containsExactly(text);
    }
    assertThat(count(engine, "q", State.READY)).isEqualTo(2500);
  }

  @Test
  void takesAMessageFromAListenerThatOutlastsTheProcessingTimeout() throws Exception {
    Engine engine =
        start(settings -> settings.queue("q").setProcessingTimeout(Duration.ofMillis(200)));
    send(engine, "q", "slow");
    var slow = new Client(engine, "q");
    slow.receive();
    assertThat(new Client(engine, "q").receive().getJMSRedelivered()).isTrue();
    assertThatThrownBy(slow.work::commit).isInstanceOf(TransactionRolledBackException.class);
  }

  @Test
  void aClaimLocksNoMoreThanItTakes() throws Exception {
    Engine engine = start(settings -> {});
    assumeFalse(engine.store().messages().isExclusive(), "one connection writes");
    TestNodes.fillSingly(engine, "q", 10);
    long queue = engine.queue("q").id();
    RowProbe.table(engine)
        .use(
            Table.Mode.TRANSACTION,
            rows -> {
              Row first = rows.lockFirst(queue, Bounds.NONE, 1, 0, Rows.OnLocked.PASS).get(0);
              assertThat(RowProbe.lock(engine, RowProbe.peek(rows, queue, Bounds.NONE, 10)))
                  .hasSize(9)
                  .noneMatch(row -> row.id() == first.id());
              return 0;
            });
  }

  @Test
  void givesBackWhatAnIdleConsumerPrefetched() throws Exception {
    Engine engine = start(settings -> {});
    fill(engine, "q", 1000);
    var client = new Client(engine, "q");
    for (int i = 0; i < 200; i++) {
      client.receive();
    }
    client.work.commit();
    await().until(() -> count(engine, "q", State.READY) == 800);
    assertThat(client.receive().getText()).isEqualTo("200");
  }
}
