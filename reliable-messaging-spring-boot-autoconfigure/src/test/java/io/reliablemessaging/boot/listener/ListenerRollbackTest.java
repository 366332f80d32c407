package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static io.reliablemessaging.boot.listener.Callbacks.failCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.micrometer.observation.Observation;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/** What a transactional listener's exception or rollback does to its message. */
class ListenerRollbackTest extends WithListenerPerRule {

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
  void aCheckedExceptionRollsBack() {
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            throw new Exception("checked");
          }
        });

    assertOneEffect("required", 1, 2);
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
  void theObservationRecordsTheListenersException() {
    assumeTrue(stack.observed());
    var failure = new IllegalStateException("first");
    app.send("required", text, Scripts.failingOnce(failure));

    app.awaitAcknowledged("required");
    assertThat(app.observations)
        .extracting(Observation.Context::getName, Observation.Context::getError)
        .contains(tuple("jms.message.process", failure));
  }
}
