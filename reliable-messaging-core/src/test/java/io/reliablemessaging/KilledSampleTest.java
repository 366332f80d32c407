package io.reliablemessaging;

import static io.reliablemessaging.KilledSample.body;
import static io.reliablemessaging.MessageState.DELAYED;
import static io.reliablemessaging.MessageState.DELETE_PENDING;
import static io.reliablemessaging.MessageState.IN_FLIGHT;
import static io.reliablemessaging.MessageState.PENDING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.transfer.SelfTransfer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Opens stores that the release of format 1 was killed over. Neither the samples nor these
 * expectations may change. The tests share a node, and each has queues of its own.
 */
@ParameterizedClass
@EnumSource(TestStore.class)
class KilledSampleTest {

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static TestDatabase database;
  private static SelfTransfer transfer;
  private static ReliableMessagingConnectionFactory node;
  private static QueueAdmin admin;
  private static JMSContext jms;

  @Parameter TestStore store;

  @BeforeParameterizedClassInvocation
  static void open(TestStore store) throws IOException {
    database = TestDatabase.create(store);
    KilledSample.restore(database);
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database.directory());
    transfer = new SelfTransfer(settings);
    node = new ReliableMessagingConnectionFactory(settings, database.storeDataSource());
    admin = node.getQueueAdmin();
    jms = node.createContext();
  }

  @AfterParameterizedClassInvocation
  static void close() {
    if (node != null) {
      node.close();
      transfer.close();
      database.close();
    }
  }

  @Test
  void waitingMessagesGoByPriorityAndBeforeNewOnes() throws JMSException {
    List.of(0, 4, 7, 9).forEach(priority -> send("waiting", priority, "new-p" + priority));

    List<String> expected = new ArrayList<>(ofEachSize(9));
    expected.addAll(List.of("new-p9", "new-p7"));
    expected.addAll(ofEachSize(4));
    expected.addAll(numbered("bundled-", 1, 5));
    expected.add("new-p4");
    expected.addAll(ofEachSize(0));
    expected.add("new-p0");
    for (Message message : drain("waiting", expected)) {
      assertThat(message.getJMSRedelivered()).isFalse();
    }
  }

  @Test
  void bundlesComeApartInOrder() throws JMSException {
    send("bundles", 4, "new");

    List<String> expected = new ArrayList<>();
    numbered("b", 1, 130).forEach(label -> expected.add(body(label, 20)));
    expected.addAll(
        List.of(
            body("b131", 1024), body("b132", 1024), body("b133", 20_480), body("b134", 20), "new"));
    drain("bundles", expected);
  }

  @Test
  void delayedMessagesWaitAndKeepTheirPriority() throws JMSException {
    drain("delayed", List.of());
    send("delayed", 4, "new");

    release("delayed", 2);

    drain("delayed", List.of("delayed-p7", "new", "delayed-p2"));
  }

  @Test
  void aRetryWaitsAndKeepsItsCount() throws JMSException {
    drain("retrying", List.of());

    release("retrying", 1);

    Message retried = drain("retrying", List.of("retried")).get(0);
    assertThat(retried.getIntProperty("JMSXDeliveryCount")).isEqualTo(4);
  }

  /** Two were rolled back, and the others only prefetched. */
  @Test
  void givenBackMessagesKeepTheirPlace() throws JMSException {
    List.of(1, 4, 9).forEach(priority -> send("given-back", priority, "new-p" + priority));

    List<String> expected = new ArrayList<>(List.of("new-p9"));
    expected.addAll(numbered("given-", 1, 5));
    expected.addAll(List.of("new-p4", "given-low", "new-p1"));
    assertThat(drain("given-back", expected))
        .extracting(Message::getJMSRedelivered)
        .containsExactly(false, true, true, false, false, false, false, false, false);
  }

  @Test
  void aSerialQueueGoesOnWithItsCurrentMessage() throws JMSException {
    send("serial", 9, "new-urgent");
    send("serial", 4, "new");

    oneAtATime("serial", "serial-1", "serial-urgent", "new-urgent", "serial-2", "serial-3", "new");
  }

  /** The head of group c was claimed, and that of group r waits for a retry. */
  @Test
  void groupsGoOnInOrderBehindTheirHeads() throws JMSException {
    for (String group : List.of("c", "r")) {
      jms.createProducer()
          .setProperty("JMSXGroupID", group)
          .send(jms.createQueue("groups"), group + 4);
    }

    oneAtATime("groups", "c1", "c2", "c3", "c4");
    release("groups", 1);
    oneAtATime("groups", "r1", "r2", "r3", "r4");
  }

  @Test
  void claimedMessagesComeBackMarked() throws JMSException {
    send("claimed", 4, "new");
    awaitCount("claimed", IN_FLIGHT, 0);
    awaitCount("claimed-bundle", IN_FLIGHT, 0);

    assertThat(drain("claimed", List.of("claimed-1", "claimed-2", "claimed-3", "new")))
        .extracting(Message::getJMSRedelivered)
        .containsExactly(true, true, false, false);
    assertThat(drain("claimed-bundle", numbered("held-", 0, 5)))
        .extracting(Message::getJMSRedelivered)
        .containsOnly(true);
  }

  @Test
  void acknowledgedMessagesStayAwayUntilReplayed() throws JMSException {
    drain("done", List.of());
    drain("retained", List.of());
    admin.sweep("retained");
    awaitCount("retained", DELETE_PENDING, 4);

    assertThat(admin.replay("retained", MessageFilter.all())).isEqualTo(4);

    drain("retained", numbered("kept-", 0, 3));
  }

  @Test
  void aDeadLetterKnowsItsQueueAndReason() throws JMSException {
    drain("failing", List.of());
    assertThat(admin.messages("DLQ", MessageFilter.all(), null, 10).messages())
        .extracting(entry -> entry.originalQueue() + " " + entry.deadReason())
        .containsExactly("failing max-deliveries");

    assertThat(admin.redrive("DLQ", MessageFilter.all())).isEqualTo(1);

    drain("failing", List.of("dead"));
    drain("DLQ", List.of());
  }

  @Test
  void aDurableSubscriptionKeepsItsMessagesAndSelector() throws JMSException {
    var news = jms.createTopic("news");
    jms.createProducer().setProperty("kept", false).send(news, "unwanted");
    jms.createProducer().setProperty("kept", true).send(news, "new");

    drain(
        jms.createSharedDurableConsumer(news, "reader", "kept = TRUE"),
        List.of("news-1", "news-3", "new"));
  }

  @Test
  void aPauseHolds() throws JMSException {
    drain("paused", List.of());

    admin.resume("paused", QueueFlow.RECEIVE);

    drain("paused", List.of("behind-pause"));
  }

  /** The message with the id "seen" was consumed and swept; two with "unseen" were waiting. */
  @Test
  void deduplicationIdsAreRemembered() throws JMSException {
    for (String id : List.of("seen", "unseen", "other")) {
      jms.createProducer()
          .setProperty("JMS_RM_DeduplicationId", id)
          .send(jms.createQueue("once"), id + "-new");
    }

    drain("once", List.of("unseen-first", "other-new"));
  }

  /** 1 to 3 were confirmed and 1 consumed, 4 to 6 arrived but the reply was lost, 7 to 9 waited. */
  @Test
  void aTransferGoesOnFromItsPositions() throws JMSException {
    send("out", 4, "moved-10");

    transfer.serve(node);

    awaitCount("out", PENDING, 0);
    awaitCount("out", IN_FLIGHT, 0);
    drain("in", numbered("moved-", 2, 10));
  }

  private static void send(String queue, int priority, String text) {
    jms.createProducer().setPriority(priority).send(jms.createQueue(queue), text);
  }

  private static void release(String queue, int count) {
    assertThat(admin.release(queue, MessageFilter.all().in(DELAYED))).isEqualTo(count);
    awaitCount(queue, DELAYED, 0);
  }

  private static void awaitCount(String queue, MessageState state, int count) {
    MessageFilter filter = MessageFilter.all().in(state);
    await()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .untilAsserted(
            () -> assertThat(admin.messages(queue, filter, null, 20).messages()).hasSize(count));
  }

  private static List<Message> drain(String queue, List<String> texts) throws JMSException {
    return drain(jms.createConsumer(jms.createQueue(queue)), texts);
  }

  /** Receives these texts in this order, and then nothing. */
  private static List<Message> drain(JMSConsumer consumer, List<String> texts) throws JMSException {
    try (consumer) {
      List<Message> messages = new ArrayList<>();
      for (String text : texts) {
        messages.add(receive(consumer, text));
      }
      assertThat(consumer.receiveNoWait()).isNull();
      return messages;
    }
  }

  /** As {@link #drain}, and another consumer gets nothing while a message is unacknowledged. */
  private static void oneAtATime(String queue, String... texts) throws JMSException {
    try (JMSContext holder = node.createContext(JMSContext.SESSION_TRANSACTED)) {
      JMSConsumer consumer = holder.createConsumer(holder.createQueue(queue));
      for (String text : texts) {
        receive(consumer, text);
        drain(queue, List.of());
        holder.commit();
      }
      assertThat(consumer.receiveNoWait()).isNull();
    }
  }

  private static Message receive(JMSConsumer consumer, String text) throws JMSException {
    Message message = consumer.receive(PATIENCE.toMillis());
    assertThat(message).as("the message %.20s", text).isNotNull();
    assertThat(message.getBody(String.class)).isEqualTo(text);
    return message;
  }

  private static List<String> ofEachSize(int priority) {
    return IntStream.of(20, 1024, 20_480)
        .mapToObj(size -> body("p" + priority + "-" + size, size))
        .toList();
  }

  private static List<String> numbered(String prefix, int first, int last) {
    return IntStream.rangeClosed(first, last).mapToObj(n -> prefix + n).toList();
  }
}
