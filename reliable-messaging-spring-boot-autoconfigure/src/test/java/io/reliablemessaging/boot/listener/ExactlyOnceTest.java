package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static io.reliablemessaging.boot.listener.Callbacks.failCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.micrometer.observation.Observation;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.io.IOException;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionTemplate;

/** A transactional listener's acknowledgement and sends commit exactly when its writes do. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.boot.listener.Stack#all")
@Timeout(60)
class ExactlyOnceTest {

  private static App app;

  @Parameter Stack stack;

  private final String text = UUID.randomUUID().toString();
  private final String out = "out-" + text;

  @EnableResilientMethods(proxyTargetClass = true)
  static class Retries {}

  @BeforeParameterizedClassInvocation
  static void start(Stack stack) {
    app =
        new App(stack)
            .with("rm.defaults.max-deliveries=2", "rm.queues.serializable.max-deliveries=1")
            .with("rm.queues.impatient.processing-timeout=500ms")
            .start(Retries.class, ListenerPerRule.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      app = null;
    }
  }

  @BeforeEach
  void forgetErrors() {
    app.scripts.errors.clear();
  }

  private void writeAndSend() {
    app.write(text);
    app.jms.convertAndSend(out, "sent");
  }

  private void assertOneEffect(String queue, Integer... deliveries) {
    app.awaitAcknowledged(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(deliveries);
    assertThat(app.written(text)).isOne();
    assertThat(app.drain(out)).containsExactly("sent");
  }

  private void assertReported(String message) {
    App.until(() -> !app.scripts.errors.isEmpty());
    assertThat(app.scripts.errors)
        .singleElement()
        .extracting(Throwable::getCause)
        .hasToString(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"required", "requires-new", "repeatable"})
  void aFailedAttemptLeavesNothingBehind(String queue) {
    app.send(
        queue,
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            throw new IllegalStateException("first");
          }
        });

    assertOneEffect(queue, 1, 2);
    assertReported("java.lang.IllegalStateException: first");
    assertThat(app.listenerOn(queue).guarantee()).isEqualTo("exactly-once");
  }

  @ParameterizedTest
  @ValueSource(strings = {"required", "requires-new", "repeatable", "serializable"})
  void theAcknowledgementIsInTheListenersOwnCommit(String queue) {
    var unacknowledgedAtCommit = new CompletableFuture<Long>();
    app.send(
        queue,
        text,
        delivery ->
            afterCommit(
                () ->
                    unacknowledgedAtCommit.complete(
                        CompletableFuture.supplyAsync(() -> app.unacknowledged(queue)).join())));

    assertThat(unacknowledgedAtCommit).succeedsWithin(App.PATIENCE).isEqualTo(0L);
  }

  @Test
  void aFailedCommitTakesBackTheReplyAndTheAcknowledgement() {
    app.send(
        "replying",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            failCommit();
          }
        });

    assertOneEffect("replying", 1, 2);
    assertThat(app.drain("replies")).containsExactly("re " + text);
  }

  @Test
  void aCommitThatTheDatabaseRefusesBringsTheMessageBack() {
    assumeTrue(stack.store() == TestStore.POSTGRESQL, "needs deferred constraints");
    app.inTransaction(
        () -> app.jdbc.execute("create table late (id int unique deferrable initially deferred)"));
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          app.jdbc.update("insert into late values (1), (?)", delivery);
        });

    assertOneEffect("required", 1, 2);
  }

  @Test
  void aTransactionThatPostgresqlAbortedQuietlyAcknowledgesNothing() {
    assumeTrue(stack.store() == TestStore.POSTGRESQL, "other databases carry on after an error");
    app.send(
        "lenient",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            assertThatThrownBy(() -> app.jdbc.execute("select 1/0"))
                .isInstanceOf(DataAccessException.class);
          }
        });

    assertOneEffect("lenient", 1, 2);
  }

  @Test
  void aReplyThatCannotBeSentRollsBackWhateverTheRulesSay() throws JMSException {
    app.scripts.on(text, delivery -> app.write(text));
    app.jms.convertAndSend(
        "replying",
        text,
        message -> {
          message.setJMSReplyTo((jakarta.jms.Queue) () -> "DLQ");
          return message;
        });

    assertThat(app.jms.receive("DLQ").getBody(String.class)).isEqualTo(text);
    assertThat(app.written(text)).isZero();
  }

  @Test
  void aCheckedExceptionCommitsAndIsReportedNotRedelivered() {
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          throw new Exception("checked");
        });

    assertReported("java.lang.Exception: checked");
    assertOneEffect("required", 1);
  }

  @Test
  void aNoRollbackExceptionCommitsAndIsReportedNotRedelivered() {
    app.send(
        "lenient",
        text,
        delivery -> {
          writeAndSend();
          throw new IllegalStateException("tolerated");
        });

    assertReported("java.lang.IllegalStateException: tolerated");
    assertOneEffect("lenient", 1);
  }

  @Test
  void aFailureAfterTheCommitIsReportedNotRedelivered() {
    app.send(
        "required",
        text,
        delivery -> {
          app.write(text);
          afterCommit(
              () -> {
                app.jms.convertAndSend(out, "sent");
                throw new IllegalStateException("late");
              });
        });

    assertReported("java.lang.IllegalStateException: late");
    assertOneEffect("required", 1);
  }

  @Test
  void markingTheTransactionRollbackOnlyBringsTheMessageBack() {
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
          }
        });

    assertOneEffect("required", 1, 2);
  }

  @Test
  void aListenerThatRollsBackItsSessionKeepsNoWrites() {
    app.send(
        "required",
        text,
        delivery -> {
          app.write(text);
          if (delivery == 1) {
            onListenersSession(Session::rollback);
          } else {
            app.jms.convertAndSend(out, "sent");
          }
        });

    assertOneEffect("required", 1, 2);
  }

  @Test
  void aListenerThatCommitsItsSessionIsStillAcknowledgedOnlyWithItsWrites() {
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          onListenersSession(Session::commit);
          if (delivery == 1) {
            failCommit();
          }
        });

    assertOneEffect("required", 1, 2);
  }

  private static void onListenersSession(ThrowingConsumer<Session> action) {
    app.jms.execute(
        session -> {
          action.accept(session);
          return null;
        });
  }

  @Test
  void aListenerWhoseMessageWasTakenAwayKeepsNoWrites() {
    app.send(
        "impatient",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            App.until(() -> app.scripts.deliveriesOf(text).size() == 2);
          }
        });

    App.until(() -> !app.scripts.errors.isEmpty());
    assertOneEffect("impatient", 1, 2);
  }

  @Test
  void aNewTransactionInsideTheListenerKeepsItsSendsButAcknowledgesNothing() {
    TransactionTemplate inner = app.transaction();
    inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          inner.executeWithoutResult(status -> app.jms.convertAndSend("audit", "try " + delivery));
          if (delivery == 1) {
            throw new IllegalStateException("first");
          }
        });

    assertOneEffect("required", 1, 2);
    assertThat(app.drain("audit")).containsExactly("try 1", "try 2");
  }

  @Test
  void aSendWithTheTransactionSuspendedCommitsByItself() {
    TransactionTemplate suspended = app.transaction();
    suspended.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    app.send(
        "required",
        text,
        delivery -> {
          suspended.executeWithoutResult(status -> app.jms.convertAndSend(text, "audit"));
          throw new IOException("commits");
        });

    assertReported("java.io.IOException: commits");
    assertThat(app.drain(text)).containsExactly("audit");
  }

  @Test
  void aRetryAroundTheTransactionGetsAFreshOneEachTime() {
    var attempts = new AtomicInteger();
    app.send(
        "retrying",
        text,
        delivery -> {
          writeAndSend();
          if (attempts.incrementAndGet() == 1) {
            throw new IllegalStateException("first");
          } else if (attempts.get() == 2) {
            failCommit();
          }
        });

    assertOneEffect("retrying", 1, 1, 1);
    assertThat(app.scripts.errors).isEmpty();
  }

  @Test
  void aConflictBetweenSerializableListenersCostsNoAttempt() {
    assumeTrue(stack.store() != TestStore.H2, "H2 lets both commit");
    var bothHaveRead = new CyclicBarrier(2);
    Scripts.Script readThenWrite =
        delivery -> {
          app.jdbc.queryForList("select * from effect where name = ?", text);
          if (delivery == 1) {
            bothHaveRead.await(App.PATIENCE.toSeconds(), TimeUnit.SECONDS);
          }
          app.write(text);
        };

    app.send("serializable", text + "a", readThenWrite);
    app.send("serializable", text + "b", readThenWrite);

    app.awaitAcknowledged("serializable");
    assertThat(app.written(text)).isEqualTo(2);
    assertThat(app.scripts.errors).isNotEmpty();
  }

  @Test
  void concurrentSerializableListenersWriteEachMessageOnce() {
    for (int i = 0; i < 40; i++) {
      app.scripts.on("serializable" + i, delivery -> writeAndSend());
    }

    app.sendMany("serializable", 40);

    app.awaitAcknowledged("serializable");
    assertThat(app.written(text)).isEqualTo(40);
    assertThat(app.unacknowledged(out)).isEqualTo(40);
  }

  @Test
  void aPlainListenerHoldsNoConnectionAndNeitherDoIdleOnes() {
    var borrowed = new CompletableFuture<Integer>();
    app.send(
        "plain",
        text,
        delivery -> borrowed.complete(app.pool.getHikariPoolMXBean().getActiveConnections()));

    assertThat(borrowed).succeedsWithin(App.PATIENCE).isEqualTo(0);
  }

  @Test
  void aTransactionThatAPlainListenerCallsDoesNotAcknowledge() {
    app.send(
        "plain",
        text,
        delivery -> {
          app.inTransaction(this::writeAndSend);
          if (delivery == 1) {
            throw new IllegalStateException("first");
          }
        });

    app.awaitAcknowledged("plain");
    assertThat(app.written(text)).isEqualTo(2);
    assertThat(app.drain(out)).containsExactly("sent", "sent");
  }

  @Test
  void theObservationRecordsTheListenersException() {
    assumeTrue(stack.observed());
    var failure = new IllegalStateException("first");
    app.send(
        "required",
        text,
        delivery -> {
          if (delivery == 1) {
            throw failure;
          }
        });

    app.awaitAcknowledged("required");
    assertThat(app.observations)
        .extracting(Observation.Context::getName, Observation.Context::getError)
        .contains(tuple("jms.message.process", failure));
  }
}
