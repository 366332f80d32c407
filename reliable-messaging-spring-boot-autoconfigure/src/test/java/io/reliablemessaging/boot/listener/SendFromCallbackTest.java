package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static io.reliablemessaging.boot.listener.Callbacks.failCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.TransactionRolledBackException;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.support.TransactionTemplate;

/** Sends from a transaction's callbacks and event listeners. */
class SendFromCallbackTest extends OnEachStack {

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void commitsByItselfFromAnAfterCommitCallback(boolean transacted, boolean sentBefore) {
    JmsTemplate jms = template(transacted);
    app.inTransaction(
        () -> {
          app.write(queue);
          afterCommit(() -> jms.convertAndSend(queue, "after"));
          if (sentBefore) {
            jms.convertAndSend(queue, "inside");
          }
        });

    assertThat(app.drain(queue))
        .isEqualTo(sentBefore ? List.of("inside", "after") : List.of("after"));
  }

  @ParameterizedTest
  @CsvSource({
    "BEFORE_COMMIT,false", "AFTER_COMMIT,false", "AFTER_ROLLBACK,false",
    "BEFORE_COMMIT,true", "AFTER_COMMIT,true", "AFTER_ROLLBACK,true"
  })
  void arrivesFromATransactionalEventListener(TransactionPhase phase, boolean transacted) {
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.write(queue);
              app.context.publishEvent(
                  new Event(phase, () -> template(transacted).convertAndSend(queue, "event")));
              if (phase == TransactionPhase.AFTER_ROLLBACK) {
                status.setRollbackOnly();
              }
            });

    assertThat(app.drain(queue)).containsExactly("event");
  }

  @Test
  void aSessionRollbackInABeforeCommitListenerStopsTheCommit() {
    Runnable undo =
        () -> {
          try (JMSContext context =
              app.bean(ConnectionFactory.class).createContext(JMSContext.SESSION_TRANSACTED)) {
            context.createProducer().send(context.createQueue(queue), "undone");
            context.rollback();
          }
        };

    assertThatThrownBy(
            () ->
                app.inTransaction(
                    () -> {
                      app.write(queue);
                      app.context.publishEvent(new Event(TransactionPhase.BEFORE_COMMIT, undo));
                    }))
        .isInstanceOf(TransactionRolledBackException.class);

    assertThat(app.drain(queue)).isEmpty();
    assertThat(app.written(queue)).isZero();
  }

  @Test
  void rollsBackFromABeforeCommitListenerWhenTheCommitFails() {
    Runnable send = () -> app.jms.convertAndSend(queue, "event");

    assertThatThrownBy(
            () ->
                app.inTransaction(
                    () -> {
                      app.context.publishEvent(new Event(TransactionPhase.BEFORE_COMMIT, send));
                      failCommit();
                    }))
        .hasMessage("veto");

    assertThat(app.drain(queue)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      ints = {
        TransactionDefinition.PROPAGATION_REQUIRED,
        TransactionDefinition.PROPAGATION_REQUIRES_NEW
      })
  void arrivesFromTransactionalCodeThatAnAfterCommitCallbackCalls(int behaviour) {
    Runnable service = sendingIn(propagation(behaviour));

    app.inTransaction(() -> afterCommit(service));

    assertThat(app.drain(queue)).containsExactly("after");
  }

  @Test
  void arrivesFromACallbackThatRunsAfterSpringCommittedTheSession() {
    JmsTemplate jms = template(true);
    app.inTransaction(
        () -> {
          jms.convertAndSend(queue, "inside");
          afterCommit(() -> jms.convertAndSend(queue, "after"));
        });

    assertThat(app.drain(queue)).containsExactly("inside", "after");
  }

  @Test
  void anotherManagersAfterCommitSendLeavesTheOuterTransactionOpen() {
    try (HikariDataSource other = app.database.dataSource(config -> {})) {
      var inner = new TransactionTemplate(new JdbcTransactionManager(other));
      rolledBack(
          app.transaction(),
          () -> {
            app.jdbc.update("insert into effect values (?, ?)", "outer", queue);
            inner.executeWithoutResult(
                status -> afterCommit(() -> app.jms.convertAndSend(queue, "after")));
          });
    }

    assertThat(app.written(queue)).isZero();
    assertThat(app.drain(queue)).containsExactly("after");
  }

  @ParameterizedTest
  @CsvSource({"AFTER_COMMIT,REQUIRED", "AFTER_ROLLBACK,REQUIRED", "AFTER_COMMIT,REQUIRES_NEW"})
  void arrivesFromTransactionalCodeThatAnEventListenerCalls(
      TransactionPhase phase, Propagation of) {
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.write(queue);
              app.context.publishEvent(new Event(phase, sendingIn(propagation(of.value()))));
              if (phase == TransactionPhase.AFTER_ROLLBACK) {
                status.setRollbackOnly();
              }
            });

    assertThat(app.drain(queue)).containsExactly("after");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void transactionalCodeInAnotherManagersCallbackLeavesTheOuterTransactionOpen(boolean byEvent) {
    Runnable service = sendingIn(app.transaction());
    try (HikariDataSource other = app.database.dataSource(config -> {})) {
      var inner = new TransactionTemplate(new JdbcTransactionManager(other));
      rolledBack(
          app.transaction(),
          () -> {
            app.jdbc.update("insert into effect values (?, ?)", "outer" + byEvent, queue);
            inner.executeWithoutResult(
                status -> {
                  if (byEvent) {
                    app.context.publishEvent(new Event(TransactionPhase.AFTER_COMMIT, service));
                  } else {
                    afterCommit(service);
                  }
                });
          });
    }

    assertThat(app.written(queue)).isZero();
    assertThat(app.drain(queue)).containsExactly("after");
  }

  private Runnable sendingIn(TransactionTemplate transaction) {
    return () -> transaction.executeWithoutResult(status -> app.jms.convertAndSend(queue, "after"));
  }
}
