package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.ResourceAllocationException;

/** Sending, cancelling, rescheduling and replacing outside a transaction. */
class KeysTest extends WithQueueClient {

  @Test
  void theOptionsOfASendReachItsMessage() throws JMSException {
    String key = "\uD83D\uDD11".repeat(200);
    String id =
        queues
            .to(name)
            .key(key)
            .group("g")
            .deduplicationId("d")
            .tenant("acme")
            .priority(7)
            .timeToLive(DAY)
            .property("count", 3)
            .send("text");

    Message message = next(consumer(name));
    assertThat(text(message)).isEqualTo("text");
    assertThat(message.getJMSMessageID()).isEqualTo(id);
    assertThat(message.getStringProperty("JMS_RM_Key")).isEqualTo(key);
    assertThat(message.getStringProperty("JMSXGroupID")).isEqualTo("g");
    assertThat(message.getStringProperty("JMS_RM_DeduplicationId")).isEqualTo("d");
    assertThat(message.getStringProperty("JMS_RM_Tenant")).isEqualTo("acme");
    assertThat(message.getJMSPriority()).isEqualTo(7);
    assertThat(message.getJMSExpiration() - message.getJMSTimestamp())
        .isCloseTo(DAY.toMillis(), within(10_000L));
    assertThat(message.getObjectProperty("count")).isEqualTo(3);
  }

  @Test
  void aMessageWaitsUntilItIsDue() {
    Instant tomorrow = Instant.now().plus(DAY);
    queues.to(name).after(DAY).send("after");
    queues.to(name).at(tomorrow).send("at");
    queues.to(name).after(DAY.negated()).send("negative");
    queues.to(name).at(Instant.MIN).send("past");

    assertThat(drain(name)).containsExactly("negative", "past");
    assertThat(delayed())
        .hasSize(2)
        .allSatisfy(
            one -> assertThat(one.dueAt()).isCloseTo(tomorrow, within(10, ChronoUnit.SECONDS)));
  }

  @Test
  void theMessagesOfOneSendAllKeepTheirOrderWhenTheyAreDueAtAnInstant() {
    Iterable<String> slow =
        () -> numbers(5).stream().map(KeysTest::inTheNextMillisecond).iterator();
    queues.to(name).at(Instant.now().plus(DAY)).sendAll(slow);

    assertThat(waiting(name)).isEqualTo(numbers(5));
  }

  private static String inTheNextMillisecond(String text) {
    long now = System.currentTimeMillis();
    until(() -> System.currentTimeMillis() > now + 1);
    return text;
  }

  @Test
  void sendAllStoresAllOrNone() {
    assertThatThrownBy(() -> queues.to("small").sendAll(numbers(4)))
        .isInstanceOf(ResourceAllocationException.class);
    assertThat(waiting("small")).isEmpty();

    queues.to("small").sendAll(List.of());
    queues.to("small").sendAll(numbers(3));
    assertThat(texts(consumer("small"), 3)).isEqualTo(numbers(3));
  }

  @Test
  void cancelRemovesTheMessagesOfOneQueueAndKey() {
    queues.to(name).key("a").send("ready");
    queues.to(name).key("a").after(DAY).send("delayed");
    queues.to(name).key("A").send("another key");
    queues.to(name).send("no key");
    queues.to(name + "-other").key("a").send("another queue");

    assertThat(queues.cancel(name, "a")).isEqualTo(2);
    assertThat(queues.cancel(name, "a")).isZero();
    assertThat(waiting(name)).containsExactly("another key", "no key");
    assertThat(drain(name + "-other")).containsExactly("another queue");
  }

  @Test
  void cancelReachesMoreMessagesThanOneStatementNames() {
    queues.to(name).key("a").sendAll(Collections.nCopies(1100, "x".repeat(300)));

    committed(() -> assertThat(queues.cancel(name, "a")).isEqualTo(1100));
    assertThat(waiting(name)).isEmpty();
  }

  @Test
  void aMessageThatAConsumerHasIsNeitherCountedNorChanged() {
    queues.to(name).key("a").send("taken");
    JMSContext context = context(JMSContext.SESSION_TRANSACTED);
    JMSConsumer consumer = consumer(context, name);
    next(consumer);

    assertThat(queues.cancel(name, "a")).isZero();
    assertThat(queues.reschedule(name, "a", Instant.now().plus(DAY))).isZero();
    context.rollback();
    assertThat(text(next(consumer))).isEqualTo("taken");
  }

  @Test
  void aGroupGoesOnWhenTheMessageThatItWaitsForIsCancelledOrRescheduled() {
    for (String text : List.of("cancelled", "rescheduled", "parked", "last")) {
      queues.to("patient").key(text).group("g").send(text);
    }
    failOnce("patient");
    assertThat(drain("patient")).isEmpty();
    assertThat(queues.cancel("patient", "parked")).isOne();

    assertThat(queues.cancel("patient", "cancelled")).isOne();
    failOnce("patient");
    assertThat(queues.reschedule("patient", "rescheduled", Instant.now().plus(DAY))).isOne();
    JMSConsumer consumer = consumer("patient");
    assertThat(text(next(consumer))).isEqualTo("last");

    assertThat(queues.reschedule("patient", "rescheduled", Instant.now())).isOne();
    assertThat(text(next(consumer))).isEqualTo("rescheduled");
  }

  @Test
  void rescheduleMovesMessagesBothWays() {
    queues.to(name).key("sooner").after(DAY).sendAll(numbers(2));
    queues.to(name).key("later").send("later");

    assertThat(queues.reschedule(name, "later", Instant.now().plus(DAY))).isOne();
    assertThat(queues.reschedule(name, "sooner", Instant.EPOCH)).isEqualTo(2);
    assertThat(texts(consumer(name), 2)).isEqualTo(numbers(2));
    assertThat(delayed()).extracting(one -> one.values().body()).containsExactly("later");
  }

  @Test
  void anExpiryMovesBackWithItsMessageButNeverForward() {
    Instant start = Instant.now();
    var close = within(10, ChronoUnit.SECONDS);
    queues.to(name).key("a").after(DAY).timeToLive(DAY.multipliedBy(2)).send("text");

    queues.reschedule(name, "a", start.plus(DAY.multipliedBy(5)));
    assertThat(delayed().get(0).expiresAt()).isCloseTo(start.plus(DAY.multipliedBy(6)), close);
    queues.reschedule(name, "a", start.plus(DAY));
    assertThat(delayed().get(0).dueAt()).isCloseTo(start.plus(DAY), close);
    assertThat(delayed().get(0).expiresAt()).isCloseTo(start.plus(DAY.multipliedBy(6)), close);
  }

  @Test
  void aDeadLetterIsFoundByItsKeyOnlyOnceItIsRedriven() {
    assumeTrue(site.persistent(), "a redriven message is not in memory");
    queues.to("fragile").key("a").send("text");
    failOnce("fragile");
    until(() -> !waiting("DLQ").isEmpty());

    assertThat(queues.cancel("fragile", "a")).isZero();
    node.getQueueAdmin().redrive("DLQ", MessageFilter.all());
    assertThat(queues.cancel("fragile", "a")).isOne();
  }

  @Test
  void aReplacementTakesThePlaceOfOlderMessagesOnly() {
    queues.to(name).key("a").group("g").send("ready");
    queues.to(name).key("a").after(DAY).send("delayed");
    queues.to(name).key("b").group("g").send("another key");
    queues.to(name).key("a").group("g").replace().sendAll(List.of("first", "second"));
    queues.to(name).key("a").group("g").send("newer");

    assertThat(texts(consumer(name), 3)).containsExactly("another key", "second", "newer");
    assertThat(waiting(name)).isEmpty();
  }

  @Test
  void noLaterMessagePassesAReplacementWhileItsOlderOnesAreBeingRemoved() {
    assumeTrue(site.store() == TestStore.POSTGRESQL, "stops the removal with a table lock");
    queues.to(name + "-all").afterAll(parts -> parts.to(name).key("a").send("old")).send("all");
    var jdbc = new JdbcTemplate(database.dataSource());
    Open blocker = begin();
    blocker.call(() -> jdbc.update("LOCK TABLE rm_failed_part IN EXCLUSIVE MODE"));
    queues.to(name).key("a").replace().send("replacement");
    queues.to(name).send("later");
    String blocked =
        "SELECT 1 FROM pg_locks WHERE relation = 'rm_failed_part'::regclass AND NOT granted";
    until(() -> !jdbc.queryForList(blocked).isEmpty());

    JMSConsumer consumer = consumer(name);
    assertThat(consumer.receive(300)).isNull();
    blocker.rollBack();
    assertThat(texts(consumer, 2)).containsExactly("replacement", "later");
  }

  @Test
  void replacedMessagesAreNotCounted() throws JMSException {
    queues.to(name).key("a").sendAll(numbers(3));
    replaceWithNoFollowUp("new", 0, 0);

    assertThat(queues.reschedule(name, "a", Instant.now().plus(DAY))).isOne();
    assertThat(queues.cancel(name, "a")).isOne();
    assertThat(waiting(name)).isEmpty();
  }

  @Test
  void aReplacementHoldsAfterARestartThatLostItsFollowUp() throws JMSException {
    queues.to(name).key("a").send("ready before it");
    queues.to(name).key("a").after(DAY).send("due after it");
    replaceWithNoFollowUp("new", 0, Duration.ofHours(1).toMillis());
    restart();

    assertThat(drain(name)).isEmpty();
    node.getQueueAdmin().release(name, MessageFilter.byMessageId(delayed().get(0).messageId()));
    assertThat(text(next(consumer(name)))).isEqualTo("new");
    assertThat(waiting(name)).isEmpty();
  }

  @Test
  void replacedMessagesStayAwayWhenTheirReplacementIsPurgedOrExpires() throws JMSException {
    queues.to(name).key("a").send("old");
    replaceWithNoFollowUp("purged", 0, DAY.toMillis());
    assertThat(node.getQueueAdmin().purge(name, MessageFilter.all().in(MessageState.DELAYED)))
        .isOne();
    assertThat(waiting(name)).isEmpty();

    queues.to(name).key("a").after(DAY).send("old");
    replaceWithNoFollowUp("expired", 1, 0);
    until(() -> waiting(name).isEmpty());
    node.getQueueAdmin().purge("DLQ", MessageFilter.all());
  }

  /** Stores what a node would leave that died straight after the commit. */
  private void replaceWithNoFollowUp(String text, long life, long delay) throws JMSException {
    String[] properties = {"JMS_RM_Key", "a", "JMS_RM_Replace", "true"};
    NewMessage message =
        TestNodes.newMessage(engine(), TestNodes.message(name, text, 4, life, delay, properties));
    QueueEntry queue = engine().queue(name);
    var append = new Batch.Append(queue, List.of(message), 0, null, false);
    engine().sender().storeOf(queue).commit(new Batch(List.of(append), List.of(), 0));
  }

  @Test
  void aMessageThatComesBackWhileItsReplacementWaitsIsNotDeliveredAgain() {
    queues.to(name).key("a").send("old");
    try (JMSContext context = otherNode.createContext(JMSContext.SESSION_TRANSACTED)) {
      next(consumer(context, name));
      queues.to(name).key("a").replace().after(DAY).send("new");
    }

    assertThat(drain(name)).isEmpty();
    assertThat(waiting(name)).containsExactly("new");
  }

  @Test
  void otherSendersUseProperties() {
    JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);
    Queue queue = context.createQueue(name);
    long tomorrow = System.currentTimeMillis() + DAY.toMillis();
    context.createProducer().setProperty("JMS_RM_Key", "a").send(queue, "old");
    context
        .createProducer()
        .setProperty("JMS_RM_Key", "a")
        .setProperty("JMS_RM_Replace", true)
        .setProperty("JMS_RM_DeliverAt", tomorrow)
        .send(queue, "new");

    assertThat(drain(name)).isEmpty();
    assertThat(waiting(name)).containsExactly("new");
    assertThat(queues.cancel(name, "a")).isOne();
  }

  @Test
  void aMessageThatIsSentOnKeepsItsKeyAndReplacesNothing() {
    queues.to(name).key("a").replace().send("sent on");
    queues.to(name + "-next").key("a").send("there already");

    queues.to(name + "-next").send(next(consumer(name)));
    assertThat(queues.cancel(name + "-next", "a")).isEqualTo(2);
  }

  @Test
  void aPublicationReplacesInEachSubscription() {
    JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);
    Topic topic = context.createTopic(name);
    context.createSharedDurableConsumer(topic, name + "-all").close();
    context.createSharedDurableConsumer(topic, name + "-old", "old").close();
    context
        .createProducer()
        .setProperty("JMS_RM_Key", "a")
        .setProperty("old", true)
        .send(topic, "old");
    context
        .createProducer()
        .setProperty("JMS_RM_DeliverAt", System.currentTimeMillis() + DAY.toMillis())
        .send(topic, "later");
    context
        .createProducer()
        .setProperty("JMS_RM_Key", "a")
        .setProperty("JMS_RM_Replace", true)
        .send(topic, "new");

    assertThat(text(next(context.createSharedDurableConsumer(topic, name + "-all"))))
        .isEqualTo("new");
    assertThat(text(next(context.createSharedDurableConsumer(topic, name + "-old", "old"))))
        .isEqualTo("old");
  }

  private List<MessagePage.Entry> delayed() {
    MessageFilter delayed = MessageFilter.all().in(MessageState.DELAYED);
    return node.getQueueAdmin().messages(name, delayed, null, 200).messages();
  }
}
