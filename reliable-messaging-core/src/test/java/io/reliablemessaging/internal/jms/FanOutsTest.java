package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.internal.admin.StoreTester;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.Upkeep;
import io.reliablemessaging.testing.Unchecked;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.InvalidDestinationException;
import org.springframework.jms.ResourceAllocationException;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.transaction.support.TransactionTemplate;

/** A message that waits for its parts. */
class FanOutsTest extends WithQueueClient {

  private final String work = name + "-work";

  static List<Site> sites() {
    return stores();
  }

  private void fanOut(Consumer<QueueClient> parts) {
    queues.to(name).afterAll(parts).send("all");
  }

  /** Looks at every fan-out first, so that one which would wrongly finish has done so. */
  private void assertStillWaits() {
    engine().durable().consumers().followUps().finishFanOuts(null);
    assertThat(drain(name)).isEmpty();
  }

  private void assertComesOnce(int parts, int failed) {
    try (JMSContext context = otherNode.createContext()) {
      assertThat(counts(next(consumer(context, name)))).containsExactly(parts, failed);
    }
    assertStillWaits();
    assertThat(waiting(name)).isEmpty();
  }

  private static List<Integer> counts(Message message) {
    return Unchecked.call(
        () ->
            List.of(
                message.getIntProperty("JMS_RM_Parts"),
                message.getIntProperty("JMS_RM_FailedParts")));
  }

  @Test
  void comesWhenTheLastPartIsAcknowledged() {
    fanOut(
        parts -> {
          parts.to(work).sendAll(numbers(2));
          parts.to(work + "-2").send("last");
          queues.to(work + "-3").send("no part");
        });
    assertThat(drain(work)).isEqualTo(numbers(2));
    assertStillWaits();

    JMSContext context = context(JMSContext.SESSION_TRANSACTED);
    JMSConsumer consumer = consumer(context, work + "-2");
    next(consumer);
    assertStillWaits();
    context.rollback();
    next(consumer);
    assertStillWaits();
    context.commit();
    assertComesOnce(3, 0);
  }

  @Test
  void withNoPartsItIsDueAtOnce() {
    fanOut(parts -> parts.to(work).sendAll(List.of()));

    assertThat(counts(consumer(name).receiveNoWait())).containsExactly(0, 0);
  }

  @Test
  void aPartThatEndsInAnyOtherWayHasFailed() {
    queues.to(work).deduplicationId("d").send("original");
    fanOut(
        parts -> {
          parts.to("fragile").send("dead");
          parts.to(work).key("cancelled").send("cancelled");
          parts.to(work).key("replaced").send("replaced");
          parts.to(work).deduplicationId("d").send("duplicate");
          parts.to(work).send("acknowledged");
          parts.to(work + "-2").timeToLive(Duration.ofMillis(1)).sendAll(numbers(2));
          parts.to("discarding").timeToLive(Duration.ofMillis(1)).sendAll(numbers(2));
          parts.to(work + "-3").sendAll(numbers(3));
          parts.to(work + "-4").after(DAY).send("deleted with its queue");
        });

    failOnce("fragile");
    queues.cancel(work, "cancelled");
    queues.to(work).key("replaced").replace().send("replacement");
    assertThat(drain(work)).containsExactly("original", "acknowledged", "replacement");
    node.getQueueAdmin().purge(work + "-3", MessageFilter.all());
    assertStillWaits();
    node.getQueueAdmin().delete(work + "-4", true);
    assertComesOnce(13, 12);
    node.getQueueAdmin().purge("DLQ", MessageFilter.all());
  }

  @Test
  void aRedrivenPartCountsOnceAndIsNotWaitedFor() {
    fanOut(
        parts -> {
          parts.to("fragile").send("dies twice");
          parts.to(work).send("last");
        });
    for (int death = 0; death < 2; death++) {
      failOnce("fragile");
      until(() -> node.getQueueAdmin().redrive("DLQ", MessageFilter.all()) == 1);
    }

    drain(work);
    assertComesOnce(2, 1);
    assertThat(drain("fragile")).containsExactly("dies twice");
  }

  @Test
  void itsCountsOutlastARetryAndARedrive() {
    queues.to("fragile").afterAll(parts -> parts.to(work).key("a").sendAll(numbers(2))).send("all");
    queues.cancel(work, "a");

    failOnce("fragile");
    until(() -> node.getQueueAdmin().redrive("DLQ", MessageFilter.all()) == 1);
    assertThat(counts(next(consumer("fragile")))).containsExactly(2, 2);
  }

  @Test
  void itsCountsAreForwardedWithIt() {
    fanOut(parts -> parts.to(work).key("a").sendAll(numbers(2)));
    queues.cancel(work, "a");
    JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);

    context.createProducer().send(context.createQueue(work), next(consumer(name)));
    assertThat(counts(next(consumer(work)))).containsExactly(2, 2);
  }

  @Test
  void partsThatShareARowAreCountedSinglyWhenItIsSplit() {
    fanOut(parts -> parts.to(work).property("wanted", true).sendAll(numbers(120)));
    String id =
        node.getQueueAdmin()
            .messages(work, MessageFilter.all(), null, 200)
            .messages()
            .get(110)
            .messageId();
    assertThat(node.getQueueAdmin().purge(work, MessageFilter.byMessageId(id))).isOne();
    try (JMSContext context = otherNode.createContext(JMSContext.SESSION_TRANSACTED)) {
      texts(consumer(context, work), 118);
      context.commit();
    }
    assertStillWaits();

    assertThat(text(next(consumer(work)))).isEqualTo("119");
    assertComesOnce(120, 1);
  }

  @Test
  void aPartWithPartsOfItsOwnCountsAsOne() {
    fanOut(
        parts ->
            parts
                .to(work)
                .afterAll(inner -> inner.to(work + "-2").key("a").sendAll(numbers(3)))
                .send("inner"));
    assertThat(drain(work)).isEmpty();
    assertStillWaits();

    queues.cancel(work + "-2", "a");
    assertStillWaits();
    assertThat(counts(next(consumer(work)))).containsExactly(3, 3);
    assertComesOnce(1, 0);
  }

  @Test
  void itJoinsItsGroupWhenItIsDue() {
    queues.to(name).group("g").afterAll(parts -> parts.to(work).send("part")).send("all");
    queues.to(name).group("g").send("later");

    assertThat(drain(name)).containsExactly("later");
    drain(work);
    assertComesOnce(1, 0);
  }

  @Test
  void itsKeyCancelsItButNeitherMovesItNorReachesItsParts() {
    queues.to(name).key("a").afterAll(parts -> parts.to(work).send("part")).send("all");

    assertThat(queues.reschedule(name, "a", Instant.EPOCH)).isZero();
    assertStillWaits();
    assertThat(queues.cancel(name, "a")).isOne();
    assertThat(drain(work)).containsExactly("part");
    assertStillWaits();
  }

  @Test
  void aRescheduledPartIsStillWaitedFor() {
    fanOut(parts -> parts.to(work).key("a").send("part"));
    queues.reschedule(work, "a", Instant.now().plus(DAY));
    assertStillWaits();

    queues.reschedule(work, "a", Instant.EPOCH);
    next(consumer(work));
    assertComesOnce(1, 0);
  }

  @Test
  void nothingIsStoredUnlessAllIs() {
    Consumer<QueueClient> first = parts -> parts.to(work).send("part");
    assertThatThrownBy(() -> fanOut(first.andThen(parts -> parts.to("small").sendAll(numbers(4)))))
        .isInstanceOf(ResourceAllocationException.class);
    assertThatThrownBy(() -> fanOut(first.andThen(parts -> parts.to("volatile").send("part"))))
        .isInstanceOf(InvalidDestinationException.class);
    assertThatThrownBy(() -> queues.to("volatile").afterAll(first).send("all"))
        .isInstanceOf(InvalidDestinationException.class);
    assertThatThrownBy(() -> fanOut(first.andThen(parts -> parts.to(work).send(null))))
        .isInstanceOf(IllegalArgumentException.class);
    rolledBack(() -> fanOut(first));
    committed(() -> rolledBack(() -> fanOut(first)));

    assertThat(List.of(name, work, "small", "volatile")).allMatch(one -> waiting(one).isEmpty());
  }

  @Test
  void aPartThatItsOwnTransactionCancelsHasFailed() {
    committed(
        () -> {
          fanOut(parts -> List.of("a", "b").forEach(key -> parts.to(work).key(key).send(key)));
          rolledBack(() -> queues.cancel(work, "b"));
          assertThat(queues.cancel(work, "a")).isOne();
        });
    rolledBack(() -> queues.cancel(work, "b"));
    assertStillWaits();

    assertThat(drain(work)).containsExactly("b");
    assertComesOnce(2, 1);
  }

  @Test
  void aPartThatIsCancelledBeforeItsSessionCommitsIsNotForgotten() {
    Upkeep upkeep = engine().store().messages().upkeep();
    new TransactionTemplate(new JmsTransactionManager(node))
        .executeWithoutResult(
            status -> {
              fanOut(parts -> List.of("a", "b").forEach(key -> parts.to(work).key(key).send(key)));
              assertThat(queues.cancel(work, "a")).isOne();
              upkeep.forgetFailedParts();
            });
    upkeep.forgetFailedParts();
    upkeep.forgetFailedParts();

    assertThat(drain(work)).containsExactly("b");
    assertComesOnce(2, 1);
  }

  @Test
  void theFailedPartsOfACancelledFanOutAreForgotten() {
    assumeTrue(site.isDatabase(), "reads the table");
    queues.to(name).key("a").afterAll(parts -> parts.to(work).key("a").send("part")).send("all");
    queues.cancel(name, "a");
    queues.cancel(work, "a");
    var jdbc = new JdbcTemplate(database.dataSource());
    assertThat(jdbc.queryForList("SELECT id FROM rm_failed_part")).isNotEmpty();

    engine().store().messages().upkeep().forgetFailedParts();
    engine().store().messages().upkeep().forgetFailedParts();
    assertThat(jdbc.queryForList("SELECT id FROM rm_failed_part")).isEmpty();
  }

  @Test
  void theLastTwoPartsFinishTogetherWithoutWaitingForEachOther() {
    for (int round = 0; round < 4; round++) {
      fanOut(parts -> List.of("-1", "-2").forEach(one -> parts.to(work + one).key("a").send(one)));
      boolean cancels = round % 2 == 1;
      List<Open> both = List.of(begin(), begin());
      for (int i = 0; i < 2; i++) {
        String queue = work + "-" + (i + 1);
        var on = i == 0 ? node : otherNode;
        both.get(i)
            .call(
                () -> {
                  try (JMSContext context = on.createContext()) {
                    return cancels
                        ? on.getQueueClient().cancel(queue, "a")
                        : next(consumer(context, queue));
                  }
                });
      }
      assertStillWaits();

      var together = new CyclicBarrier(2);
      both.forEach(one -> one.start(together::await));
      CompletableFuture<Void> first = CompletableFuture.runAsync(both.get(0)::commit);
      both.get(1).commit();
      first.join();
      assertComesOnce(2, cancels ? 2 : 0);
    }
  }

  @Test
  void itComesAfterARestartThatLostTheNewsOfItsLastPart() throws JMSException {
    fanOut(parts -> List.of("a", "b").forEach(key -> parts.to(work + key).key(key).send(key)));
    drain(work + "a");
    assertStillWaits();
    var cancel = KeyChange.of(engine().queue(work + "b"), "b", KeyChange.Kind.CANCEL, 0);
    engine().store().messages().change(cancel, List.of());
    restart();

    assertComesOnce(2, 1);
  }

  @Test
  void aTesterAwaitsTheMessageAfterItsParts() {
    List<String> seen = new CopyOnWriteArrayList<>();
    for (String queue : List.of(name, work, work + "-2")) {
      JMSContext context = closeAfterTest(node.createContext());
      consumer(context, queue).setMessageListener(message -> seen.add(text(message)));
    }
    var tester = new StoreTester(engine(), SimpleMessageConverter::new);
    fanOut(
        parts ->
            parts
                .to(work)
                .afterAll(inner -> inner.to(work + "-2").sendAll(numbers(2)))
                .send("inner"));

    tester.awaitIdle(PATIENCE);
    assertThat(seen).containsExactly("0", "1", "inner", "all");
    assertThat(tester.sent(work + "-2")).hasSize(2);
  }
}
