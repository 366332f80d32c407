package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_READ_COMMITTED;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_REPEATABLE_READ;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.MariaDbServer;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.JmsException;
import org.springframework.transaction.support.TransactionTemplate;

/** Keys in the application's transactions, and what others see while those are open. */
class KeyTransactionsTest extends WithQueueClient {

  private final Instant tomorrow = Instant.now().plus(DAY);

  @Test
  void aRollbackTakesBackEveryChange() {
    Stream.of("a", "b", "c").forEach(key -> queues.to(name).key(key).send(key));
    rolledBack(this::changeEach);

    assertThat(drain(name)).containsExactly("a", "b", "c");
  }

  @Test
  void aCommitKeepsEveryChange() {
    Stream.of("a", "b", "c").forEach(key -> queues.to(name).key(key).send(key));
    committed(this::changeEach);

    assertThat(drain(name)).containsExactly("new c", "0", "1");
    assertThat(waiting(name)).containsExactly("b");
  }

  @Test
  void aSavepointTakesBackTheChangesAfterIt() {
    queues.to(name).key("a").send("a");
    queues.to(name).key("d").send("d");
    committed(
        () -> {
          queues.to(name).key("b").send("b");
          queues.to(name).key("c").send("c");
          queues.to(name).key("d").send("d");
          rolledBack(this::changeEach);
          rolledBack(() -> assertThat(queues.cancel(name, "d")).isEqualTo(2));
          assertThat(queues.cancel(name, "d")).isEqualTo(2);
        });

    assertThat(drain(name)).containsExactly("a", "b", "c");
  }

  private void changeEach() {
    assertThat(queues.cancel(name, "a")).isOne();
    assertThat(queues.reschedule(name, "b", tomorrow)).isOne();
    queues.to(name).key("c").replace().send("new c");
    queues.to(name).sendAll(numbers(2));
  }

  @Test
  void aChangeReachesEarlierSendsOfItsTransactionAndNoLaterOnes() {
    queues.to(name).key("a").send("stored");
    committed(
        () -> {
          queues.to(name).key("a").sendAll(numbers(2));
          assertThat(queues.reschedule(name, "a", tomorrow)).isEqualTo(3);
          assertThat(queues.cancel(name, "a")).isEqualTo(3);
          assertThat(queues.cancel(name, "a")).isZero();
          assertThat(queues.reschedule(name, "a", tomorrow)).isZero();
          queues.to(name).key("a").send("later");

          queues.to(name).key("b").after(DAY).send("brought forward");
          assertThat(queues.reschedule(name, "b", Instant.EPOCH)).isOne();
          queues.to(name).key("c").send("replaced");
          queues.to(name).key("c").replace().send("put off");
          assertThat(queues.reschedule(name, "c", tomorrow)).isOne();
        });

    assertThat(texts(consumer(name), 2)).containsExactlyInAnyOrder("later", "brought forward");
    assertThat(waiting(name)).containsExactly("put off");
  }

  @Test
  void cancellingAReplacementDoesNotBringBackWhatItReplaced() {
    queues.to(name).key("a").sendAll(numbers(2));
    committed(
        () -> {
          queues.to(name).key("a").replace().send("new");
          assertThat(queues.cancel(name, "a")).isOne();
        });

    assertThat(waiting(name)).isEmpty();
  }

  @Test
  void aLongTransactionDoesNotPutOffADueTime() throws JMSException {
    // A send that has to make its queue is due that much later.
    engine().queue(name);
    committed(
        () -> {
          queues.to(name).at(tomorrow).send("first");
          long sent = System.currentTimeMillis();
          until(() -> System.currentTimeMillis() > sent + 100);
          queues.to(name).at(tomorrow.plusMillis(50)).send("second");
        });

    assertThat(waiting(name)).containsExactly("first", "second");
  }

  @Test
  void aMessageDoesNotExpireWhileItIsBeingRescheduled() {
    Duration life = Duration.ofSeconds(1);
    queues.to("discarding").key("a").timeToLive(life).send("moved");
    queues.to("discarding").timeToLive(life).send("marker");
    Open moving = begin();
    long moved = moving.call(() -> queues.reschedule("discarding", "a", tomorrow));
    assumeTrue(moved == 1, "the machine was too slow to be in time");

    until(() -> !waiting("discarding").contains("marker"));
    moving.commit();
    assertThat(queues.cancel("discarding", "a")).isOne();
  }

  @Test
  void aQueueThatJoinsNoTransactionIsChangedAtOnce() {
    queues.to("apart").key("a").send("text");
    rolledBack(() -> assertThat(queues.cancel("apart", "a")).isOne());

    assertThat(waiting("apart")).isEmpty();
  }

  @Test
  void aTransactionThatCannotHoldTheMessagesIsRefused() {
    assumeTrue(site.isDatabase(), "any transaction can hold the others");
    queues.to(name).key("a").send("text");
    var readOnly = new TransactionTemplate(manager);
    readOnly.setReadOnly(true);
    var elsewhere =
        new TransactionTemplate(
            new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));

    for (TransactionTemplate transaction : List.of(readOnly, elsewhere)) {
      assertThatThrownBy(() -> transaction.execute(status -> queues.cancel(name, "a")))
          .isInstanceOf(org.springframework.jms.IllegalStateException.class)
          .hasMessageContaining("read-only or on another database");
    }
    assertThat(drain(name)).containsExactly("text");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOpenCancelHoldsUpItsGroupAndNothingElse(boolean commits) {
    queues.to(name).key("a").group("g").send("held");
    queues.to(name).group("g").sendAll(numbers(20));
    queues.to(name).group("h").send("another group");
    Open cancelling = begin();
    assertThat(cancelling.cancel(name, "a")).isOne();

    queues.to(name).send("no group");
    JMSConsumer consumer = consumer(name);
    assertThat(texts(consumer, 2)).containsExactly("another group", "no group");
    end(cancelling, commits, consumer);
    assertThat(texts(consumer, 20)).isEqualTo(numbers(20));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOpenCancelOfAParkedMessageKeepsItsGroupsOrder(boolean commits) {
    queues.to(name).group("g").send("first");
    queues.to(name).key("a").group("g").send("held");
    queues.to(name).group("g").sendAll(numbers(2));
    JMSContext context = context(JMSContext.CLIENT_ACKNOWLEDGE);
    try (JMSConsumer first = consumer(context, name)) {
      next(first);
    }
    assertThat(drain(name)).isEmpty();
    until(() -> waiting(name).size() == 3);
    Open cancelling = begin();
    assertThat(cancelling.cancel(name, "a")).isOne();

    context.acknowledge();
    assertThat(drain(name)).isEmpty();
    JMSConsumer consumer = consumer(name);
    end(cancelling, commits, consumer);
    assertThat(texts(consumer, 2)).isEqualTo(numbers(2));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSerialQueueGoesAsFarAsAnOpenCancel(boolean commits) {
    queues.to("serial").send("before");
    queues.to("serial").key("a").send("held");
    queues.to("serial").sendAll(numbers(2));
    Open cancelling = begin();
    assertThat(cancelling.cancel("serial", "a")).isOne();

    JMSConsumer consumer = consumer("serial");
    assertThat(text(next(consumer))).isEqualTo("before");
    assertThat(consumer.receiveNoWait()).isNull();
    end(cancelling, commits, consumer);
    assertThat(texts(consumer, 2)).isEqualTo(numbers(2));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "JMSPriority = 4"})
  void messagesThatMuchTrafficHasPassedComeAfterTheRollback(String selector) {
    queues.to(name).key("a").sendAll(List.of("held", "held"));
    queues.to(name).key("a").after(Duration.ofMillis(1)).send("held");
    Open cancelling = begin();
    assertThat(cancelling.cancel(name, "a")).isEqualTo(3);

    JMSContext context = context(JMSContext.DUPS_OK_ACKNOWLEDGE);
    JMSConsumer consumer = context.createConsumer(context.createQueue(name), selector);
    for (int round = 0; round < 10; round++) {
      queues.to(name).key("b").after(Duration.ofMillis(round % 2)).sendAll(numbers(20));
      assertThat(texts(consumer, 20)).containsExactlyInAnyOrderElementsOf(numbers(20));
    }
    cancelling.rollBack();
    assertThat(texts(consumer, 3)).containsOnly("held");
  }

  private static void end(Open cancelling, boolean commits, JMSConsumer consumer) {
    if (commits) {
      cancelling.commit();
    } else {
      cancelling.rollBack();
      assertThat(text(next(consumer))).isEqualTo("held");
    }
  }

  @Test
  void noSenderWaitsForAnOpenCancel() {
    queues.to(name).key("a").after(DAY).send("x".repeat(1000));
    Open cancelling = begin();
    assertThat(cancelling.cancel(name, "a")).isOne();
    assertThat(cancelling.cancel(name, "a") + cancelling.cancel(name, "b")).isZero();

    queues.to(name).key("b").send("b");
    committed(() -> queues.to(name).key("a").replace().send("replacement"));
    cancelling.rollBack();
    assertThat(texts(consumer(name), 2)).containsExactlyInAnyOrder("b", "replacement");
    until(() -> waiting(name).isEmpty());
  }

  @Test
  void noSenderWaitsForChangesThatASavepointTookBack() {
    // Under REPEATABLE READ, MySQL locks the gap that any undone INSERT leaves.
    Open open = MariaDbServer.isMySql() ? begin(ISOLATION_READ_COMMITTED) : begin();
    open.call(
        () -> {
          rolledBack(
              () -> {
                queues.to(name).key("a").send("undone");
                queues.reschedule(name, "a", tomorrow);
                queues.cancel(name, "a");
              });
          return null;
        });

    queues.to(name).key("a").send("kept");
    assertThat(drain(name)).containsExactly("kept");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSecondCancelCountsWhatTheFirstHasLeft(boolean commits) {
    assumeTrue(site.isDatabase(), "elsewhere both count the message");
    queues.to(name).key("a").send("text");
    Open first = begin();
    first.cancel(name, "a");
    Open second = begin();
    Thread thread = second.call(Thread::currentThread);
    CompletableFuture<Long> count = second.start(() -> queues.cancel(name, "a"));
    until(() -> thread.getState() == Thread.State.TIMED_WAITING);

    assertThat(drain(name)).isEmpty();
    assertThat(count).isNotDone();
    if (commits) {
      first.commit();
    } else {
      first.rollBack();
    }
    assertThat(count).succeedsWithin(PATIENCE).isEqualTo(commits ? 0L : 1L);
    second.commit();
    assertThat(drain(name)).isEmpty();
  }

  @Test
  void cancelsThatWaitForAnOpenOneLeaveConnectionsForClaims() {
    assumeTrue(site.isDatabase(), "elsewhere they do not wait");
    queues.to(name).key("a").send("held");
    Open first = begin();
    first.cancel(name, "a");
    List<CompletableFuture<Long>> counts = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      counts.add(OnEachStore.blockedIn(() -> otherNode.getQueueClient().cancel(name, "a")));
    }

    assertThat(drain(name)).isEmpty();
    assertThat(counts).noneMatch(CompletableFuture::isDone);
    first.rollBack();
    assertThat(counts.stream().mapToLong(CompletableFuture::join).sum()).isOne();
  }

  @Test
  void theWaitForAnOpenCancelEndsWithTheStatementTimeout() {
    assumeTrue(site.store() == TestStore.POSTGRESQL, "the wait is the same on each database");
    ReliableMessagingSettings settings = settings(site);
    settings.getStore().setStatementTimeout(Duration.ofSeconds(1));
    QueueClient impatient = closeAfterTest(startNode(settings)).getQueueClient();
    queues.to(name).key("a").send("text");
    begin().cancel(name, "a");

    assertThatThrownBy(() -> impatient.cancel(name, "a"))
        .isInstanceOf(JmsException.class)
        .cause()
        .hasMessageContainingAll("locked", "rm.store.statement-timeout");
  }

  @Test
  void anOldSnapshotOnMariaDbChangesWhatWaitsNowAndLocksNothingElse() {
    assumeTrue(site.store() == TestStore.MARIADB, "others keep to their snapshot");
    queues.to(name).key("a").send("taken since");
    queues.to(name).key("a").after(DAY).send("purged since");
    Open old = beginWithSnapshot();
    JMSContext context = context(JMSContext.SESSION_TRANSACTED);
    try (JMSConsumer consumer = consumer(context, name)) {
      next(consumer);
    }
    node.getQueueAdmin().purge(name, MessageFilter.all());
    queues.to(name).key("a").send("sent since");
    old.call(() -> queues.to(name).key("a").send("its own"));

    assertThat(old.call(() -> queues.reschedule(name, "a", tomorrow))).isEqualTo(2);
    assertThat(old.cancel(name, "a")).isEqualTo(2);
    assertThat(CompletableFuture.runAsync(context::commit)).succeedsWithin(PATIENCE);
    assertThat(drain(name)).isEmpty();
    old.commit();
    assertThat(waiting(name)).isEmpty();
  }

  @Test
  void anOldSnapshotElsewhereFailsOverAMessageThatWasTakenSince() {
    assumeTrue(site.isDatabase(), "needs the store's own transaction");
    assumeFalse(site.store() == TestStore.MARIADB, "it looks past its snapshot");
    queues.to(name).key("a").send("taken since");
    Open old = beginWithSnapshot();
    assertThat(drain(name)).hasSize(1);

    assertThatThrownBy(() -> old.cancel(name, "a")).hasCauseInstanceOf(JmsException.class);
  }

  private Open beginWithSnapshot() {
    Open old = begin(ISOLATION_REPEATABLE_READ);
    var jdbc = new JdbcTemplate(database.dataSource());
    old.call(() -> jdbc.queryForList("SELECT id FROM rm_message"));
    return old;
  }

  @Test
  void aMessageIsEitherCountedByACancelOrDelivered() throws Exception {
    JMSConsumer consumer = consumer(context(JMSContext.DUPS_OK_ACKNOWLEDGE), name);
    CompletableFuture<List<String>> delivered =
        OnEachStore.blockedIn(
            () ->
                Stream.generate(() -> text(next(consumer)))
                    .takeWhile(text -> !text.equals("end"))
                    .toList());
    List<String> missed = new ArrayList<>();
    for (int round = 0; round < 10; round++) {
      // A claim starts at the first of them, and the cancels at the last.
      List<String> keys = numbers(10).stream().map((round + "-")::concat).toList();
      committed(() -> keys.forEach(key -> queues.to(name).key(key).send(key)));
      for (int i = keys.size() - 1; i >= 0; i--) {
        String key = keys.get(i);
        long count =
            i % 2 == 0
                ? queues.cancel(name, key)
                : new TransactionTemplate(manager).execute(status -> queues.cancel(name, key));
        if (count == 0) {
          missed.add(key);
        }
      }
    }
    until(() -> waiting(name).isEmpty());
    queues.to(name).priority(0).send("end");

    assertThat(delivered.get()).containsExactlyInAnyOrderElementsOf(missed);
  }

  @Test
  void replacementsInOppositeKeyOrderNeitherWaitNorFail() {
    for (int round = 0; round < 5; round++) {
      List<Open> both = List.of(begin(), begin());
      for (int step = 0; step < 2; step++) {
        for (int i = 0; i < 2; i++) {
          String key = step == i ? "a" : "b";
          String text = key + round;
          both.get(i)
              .call(
                  () -> {
                    queues.to(name).key(key).replace().send(text);
                    // A cancel makes the transaction write its sends so far.
                    return queues.cancel(name, "none");
                  });
        }
      }
      var together = new CyclicBarrier(2);
      both.forEach(one -> one.start(together::await));
      CompletableFuture<Void> first = CompletableFuture.runAsync(both.get(0)::commit);
      both.get(1).commit();
      first.join();
    }

    assertThat(drain(name)).containsExactlyInAnyOrder("a4", "b4");
  }
}
