package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.MessageFilter.bySelector;
import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Table;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Messages that share a row behave as if each had its own. Every test has a queue of its own. */
@ParameterizedClass
@EnumSource(names = {"EMBEDDED", "POSTGRESQL", "MARIADB"})
class BundlesTest {

  private static final List<String> PREFETCHING =
      List.of("together", "straggler", "failing", "unseen", "batches");

  private static TestNodes nodes;
  private static Engine engine;
  private static QueueAdmin admin;

  @Parameter TestStore store;

  @BeforeParameterizedClassInvocation
  static void start(TestStore store) {
    nodes = new TestNodes(store);
    engine =
        nodes.start(
            settings -> {
              settings.getSweeper().setInterval(Duration.ofHours(1));
              PREFETCHING.forEach(queue -> settings.queue(queue).setPrefetch("1000"));
              settings.queue("together").setRetention(Duration.ofHours(1));
            });
    admin = new StoreAdmin(engine);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    nodes.close();
  }

  @Test
  void aCommitsLikeMessagesShareRowsAndKeepTheirOrder() throws JMSException {
    fill(engine, "stored", 250);
    send(
        engine,
        message("stored", "a", 4, 0, 0),
        message("stored", "urgent", 9, 0, 0),
        message("stored", "x".repeat(9000), 4, 0, 0),
        message("stored", "b", 4, 0, 0));

    assertThat(rows("stored", State.READY)).isEqualTo(3 + 4);
    assertThat(admin.describe("stored").status().pending()).isEqualTo(254);
    try (var client = new Client(engine, "stored")) {
      assertThat(client.drain(1)).containsExactly("urgent");
      assertThat(client.drain(250)).isEqualTo(texts(250, i -> true));
      assertThat(client.drain(3)).containsExactly("a", "x".repeat(9000), "b");
    }
    assertThat(admin.sweep("stored")).isEqualTo(254);
  }

  @Test
  void messagesThatAreAcknowledgedTogetherStayInOneRowAndCanBeReplayedAlone() throws JMSException {
    try (Client client = withPrefetched("together", 100)) {
      receive(client, 100);
      client.work.commit();

      assertThat(rows("together", State.DELIVERED)).isEqualTo(2 + 1);
      assertThat(count(engine, "together", State.DELIVERED)).isEqualTo(2 + 100);
      assertThat(admin.replay("together", bySelector("n = '42'").in(MessageState.DELETE_PENDING)))
          .isOne();
      assertThat(client.drain(1)).containsExactly("42");
    }
  }

  @Test
  void aStragglerDoesNotHoldUpTheAcknowledgementsOfItsNeighbours() throws JMSException {
    try (Client slow = withPrefetched("straggler", 50);
        var quick = new Client(engine, "straggler")) {
      slow.receive();
      quick.work.runInContainer();
      quick.drain(49);

      await().until(() -> count(engine, "straggler", State.DELIVERED) == 2 + 49);
      assertThat(count(engine, "straggler", State.CLAIMED)).isOne();
      slow.work.commit();
      assertThat(count(engine, "straggler", State.CLAIMED)).isZero();
    }
  }

  @Test
  void aFailureCountsAgainstItsOwnMessageAlone() throws JMSException {
    try (Client client = withPrefetched("failing", 10)) {
      client.receive();
      client.work.rollback();

      assertThat(receive(client, 10))
          .extracting(TextMessage::getJMSRedelivered)
          .startsWith(true)
          .containsOnlyOnce(true);
      client.work.commit();
      assertThat(count(engine, "failing", State.DELIVERED)).isEqualTo(2 + 10);
    }
  }

  @Test
  void unseenBundlesGoBackWholeAndAStartedOneGoesBackInParts() throws JMSException {
    try (Client client = withPrefetched("unseen", 200)) {
      client.drain(1);
    }

    await().until(() -> rows("unseen", State.READY) == 99 + 1);
    try (var client = new Client(engine, "unseen")) {
      List<TextMessage> rest = receive(client, 199);
      assertThat(rest).extracting(TextMessage::getText).isEqualTo(texts(200, i -> i > 0));
      assertThat(rest).extracting(TextMessage::getJMSRedelivered).containsOnly(false);
    }
  }

  @Test
  void aBatchEndsBeforeABundleThatWouldFitInTheNext() throws JMSException {
    try (Client client = withPrefetched("batches", 130)) {
      client.receive();
      assertThat(client.work.receiveMore(119)).hasSize(99);
      client.work.commit();

      assertThat(rows("batches", State.DELIVERED)).isEqualTo(2 + 1);
    }
  }

  @Test
  void selectorsTakeTheirOwnMessagesInOrder() throws JMSException {
    sendNumbered("selected", 350);

    try (var sevens = new Client(engine, "selected", "n LIKE '%7'");
        var others = new Client(engine, "selected", "n NOT LIKE '%7'")) {
      assertThat(sevens.drain(20)).isEqualTo(texts(200, i -> i % 10 == 7));
      assertThat(others.drain(315)).isEqualTo(texts(350, i -> i % 10 != 7));
      assertThat(sevens.drain(15)).isEqualTo(texts(350, i -> i % 10 == 7 && i > 200));
    }
  }

  @Test
  void browsingShowsEachMessageOnceAndSplitsNothing() throws JMSException {
    sendNumbered("browsed", 30);
    sendNumbered("browsed", 270);
    List<String> expected = new ArrayList<>(texts(30, i -> true));
    expected.addAll(texts(270, i -> true));

    List<String> seen = new ArrayList<>();
    for (Iterator<RmMessage> all = engine.browse(engine.queue("browsed"), null); all.hasNext(); ) {
      seen.add(all.next().getBody(String.class));
    }

    assertThat(seen).isEqualTo(expected);
    assertThat(rows("browsed", State.READY)).isEqualTo(4);
  }

  @Test
  void anOperatorPurgesSingleMessages() throws JMSException {
    sendNumbered("purged", 730);

    assertThat(admin.purge("purged", bySelector("n NOT LIKE '%3'"))).isEqualTo(657);
    try (var client = new Client(engine, "purged")) {
      assertThat(client.drain(73)).isEqualTo(texts(730, i -> i % 10 == 3));
    }
  }

  @Test
  void anExpiredBundleIsCountedAndRedrivenByItsMessages() throws JMSException {
    send(engine, message("expired", "0", 4, 1, 0), message("expired", "1", 4, 1, 0));

    await().until(() -> admin.describe("expired").status().deadLetters() == 2);
    assertThat(engine.queue("expired").counters().deadLettered().sum()).isEqualTo(2);
    assertThat(admin.redrive("expired", MessageFilter.all())).isEqualTo(2);
    try (var client = new Client(engine, "expired")) {
      assertThat(client.drain(2)).containsExactly("0", "1");
    }
  }

  /** A client that has acknowledged two single messages, and whose node has claimed more. */
  private static Client withPrefetched(String queue, int messages) throws JMSException {
    send(engine, queue, "first");
    send(engine, queue, "second");
    var client = new Client(engine, queue);
    client.drain(2);
    sendNumbered(queue, messages);
    await()
        .pollInterval(Duration.ofMillis(5))
        .until(() -> count(engine, queue, State.CLAIMED) == messages);
    assertThat(rows(queue, State.CLAIMED)).isEqualTo((messages + 99) / 100);
    return client;
  }

  private static void sendNumbered(String queue, int count) throws JMSException {
    Outgoing[] messages = new Outgoing[count];
    for (int i = 0; i < count; i++) {
      messages[i] = message(queue, Integer.toString(i), 4, 0, 0, "n", Integer.toString(i));
    }
    send(engine, messages);
  }

  private static List<TextMessage> receive(Client client, int count) throws JMSException {
    List<TextMessage> messages = new ArrayList<>();
    while (messages.size() < count) {
      messages.add(client.receive());
    }
    return messages;
  }

  private static List<String> texts(int below, IntPredicate wanted) {
    return IntStream.range(0, below).filter(wanted).mapToObj(Integer::toString).toList();
  }

  private static int rows(String queue, State state) {
    return RowProbe.table(engine)
        .use(
            Table.Mode.TRANSACTION,
            rows -> rows.lockRange(state, Keys.of(queue), Long.MIN_VALUE, Long.MAX_VALUE, 1000))
        .size();
  }
}
