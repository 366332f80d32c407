package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.sending.ClaimLostException;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.JmsException;
import org.springframework.jms.TransactionRolledBackException;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A send shares the fate of the Spring transaction around it. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.boot.listener.Stack#all")
@Timeout(60)
class SendInTransactionTest {

  private static App app;

  @Parameter Stack stack;

  private final String queue = "q-" + UUID.randomUUID();

  record Event(TransactionPhase phase, Runnable action) {}

  static class EventListeners {

    @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
    void beforeCommit(Event event) {
      run(event, TransactionPhase.BEFORE_COMMIT);
    }

    @TransactionalEventListener(phase = TransactionPhase.AFTER_COMMIT)
    void afterCommit(Event event) {
      run(event, TransactionPhase.AFTER_COMMIT);
    }

    @TransactionalEventListener(phase = TransactionPhase.AFTER_ROLLBACK)
    void afterRollback(Event event) {
      run(event, TransactionPhase.AFTER_ROLLBACK);
    }

    private static void run(Event event, TransactionPhase phase) {
      if (event.phase() == phase) {
        event.action().run();
      }
    }
  }

  @BeforeParameterizedClassInvocation
  static void start(Stack stack) {
    app = new App(stack).with("rm.queues.apart.join-transaction=false").start(EventListeners.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    app.close();
  }

  private static JmsTemplate template(boolean transacted) {
    var template = new JmsTemplate(app.bean(ConnectionFactory.class));
    template.setSessionTransacted(transacted);
    template.setReceiveTimeout(App.PATIENCE.toMillis());
    return template;
  }

  private static void rolledBack(TransactionTemplate transaction, Runnable work) {
    transaction.executeWithoutResult(
        status -> {
          work.run();
          status.setRollbackOnly();
        });
  }

  private static TransactionTemplate propagation(int behaviour) {
    TransactionTemplate transaction = app.transaction();
    transaction.setPropagationBehavior(behaviour);
    return transaction;
  }

  private static void afterCommit(Runnable action) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            action.run();
          }
        });
  }

  private static void failCommit() {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void beforeCommit(boolean readOnly) {
            throw new IllegalStateException("veto");
          }
        });
  }

  private List<Object> seenByOthers() {
    return CompletableFuture.supplyAsync(() -> app.drain(queue)).join();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void commitsWithTheRowAndNotBefore(boolean transacted) {
    app.inTransaction(
        () -> {
          app.write(queue);
          template(transacted).convertAndSend(queue, "a");
          template(transacted).convertAndSend(queue, "b");
          assertThat(seenByOthers()).isEmpty();
        });

    assertThat(app.drain(queue)).containsExactly("a", "b");
    assertThat(app.written(queue)).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rollsBackWithTheRow(boolean transacted) {
    rolledBack(
        app.transaction(),
        () -> {
          template(transacted).convertAndSend(queue, "a");
          app.write(queue);
        });

    assertThat(app.drain(queue)).isEmpty();
    assertThat(app.written(queue)).isZero();
  }

  @Test
  void rollsBackWhenTheRowIsRefused() {
    assertThatThrownBy(
            () ->
                app.inTransaction(
                    () -> {
                      app.jms.convertAndSend(queue, "a");
                      app.write("too long".repeat(100));
                    }))
        .isInstanceOf(DataAccessException.class);

    assertThat(app.drain(queue)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rollsBackToASavepointSetInSql(boolean transacted) {
    JmsTemplate jms = template(transacted);
    app.inTransaction(
        () -> {
          jms.convertAndSend(queue, "before");
          app.jdbc.execute("savepoint mark");
          jms.convertAndSend(queue, "undone");
          app.jdbc.execute("rollback to savepoint mark");
          jms.convertAndSend(queue, "after");
        });

    assertThat(app.drain(queue)).containsExactly("before", "after");
  }

  @Test
  void rollsBackWithANestedTransaction() {
    assumeFalse(stack.jpa(), "JPA has no nested transactions");
    app.inTransaction(
        () -> {
          rolledBack(
              propagation(TransactionDefinition.PROPAGATION_NESTED),
              () -> app.jms.convertAndSend(queue, "undone"));
          app.jms.convertAndSend(queue, "kept");
        });

    assertThat(app.drain(queue)).containsExactly("kept");
  }

  @ParameterizedTest
  @ValueSource(
      ints = {
        TransactionDefinition.PROPAGATION_REQUIRES_NEW,
        TransactionDefinition.PROPAGATION_NOT_SUPPORTED
      })
  void outlivesASuspendedTransaction(int behaviour) {
    rolledBack(
        app.transaction(),
        () -> {
          app.jms.convertAndSend(queue, "outer");
          propagation(behaviour)
              .executeWithoutResult(inner -> app.jms.convertAndSend(queue, "inner"));
          app.jms.convertAndSend(queue, "outer again");
        });

    assertThat(app.drain(queue)).containsExactly("inner");
  }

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

  @Test
  void aPooledSessionThatCommittedAndClosedLeavesTheTransactionAlone() {
    var pool = new JmsPoolConnectionFactory();
    pool.setConnectionFactory(app.bean(ConnectionFactory.class));
    app.inTransaction(
        () -> {
          try (JMSContext context = pool.createContext(JMSContext.SESSION_TRANSACTED)) {
            context.createProducer().send(context.createQueue(queue), "kept");
            context.commit();
          }
        });
    pool.stop();

    assertThat(app.drain(queue)).containsExactly("kept");
  }

  @Test
  void aReceiveIsAcknowledgedThoughTheSnapshotIsOlderThanItsMessage() {
    TransactionTemplate snapshot = app.transaction();
    snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
    snapshot.executeWithoutResult(
        status -> {
          app.jdbc.queryForList("select * from effect");
          CompletableFuture.runAsync(() -> app.jms.convertAndSend(queue, "a")).join();
          assertThat(app.jms.receiveAndConvert(queue)).isEqualTo("a");
        });

    app.awaitAcknowledged(queue);
  }

  @Test
  void aReceiveThatWasTakenAwayKeepsNoWrites() {
    app.jms.convertAndSend(queue, "a");
    // What a release on another node does.
    String release =
        """
        update rm_message set state = 0, place = 0
        where queue_id = (select id from rm_queue where name = ?)
        """;

    assertThatThrownBy(
            () ->
                app.inTransaction(
                    () -> {
                      app.jms.receive(queue);
                      app.write(queue);
                      new JdbcTemplate(app.database.dataSource()).update(release, queue);
                    }))
        .isInstanceOf(ClaimLostException.class);

    assertThat(app.written(queue)).isZero();
  }

  @Test
  void refusesToWaitOnATopicForAReplyToAnUncommittedRequest() {
    try (JMSContext context = app.bean(ConnectionFactory.class).createContext()) {
      Topic replies = context.createTemporaryTopic();
      JMSConsumer consumer = context.createConsumer(replies);
      rolledBack(
          app.transaction(),
          () -> {
            context.createProducer().setJMSReplyTo(replies).send(context.createQueue(queue), "ask");
            assertThatThrownBy(() -> consumer.receive(100))
                .hasMessageContaining("join-transaction");
          });
    }
  }

  @Test
  void commitsByItselfToAQueueThatDoesNotJoin() {
    rolledBack(app.transaction(), () -> app.jms.convertAndSend("apart", "audit"));

    assertThat(app.drain("apart")).containsExactly("audit");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void waitsForAReadOnlyTransaction(boolean transacted) {
    TransactionTemplate readOnly = app.transaction();
    readOnly.setReadOnly(true);

    waitsFor(readOnly, template(transacted));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void waitsForATransactionOnAnotherResource(boolean transacted) {
    try (HikariDataSource other = app.database.dataSource(config -> {})) {
      waitsFor(new TransactionTemplate(new JdbcTransactionManager(other)), template(transacted));
    }
  }

  private void waitsFor(TransactionTemplate transaction, JmsTemplate jms) {
    rolledBack(transaction, () -> jms.convertAndSend(queue, "dropped"));
    transaction.executeWithoutResult(
        status -> {
          // Binds a connection of the store's DataSource, which is still no transaction to join.
          app.jdbc.queryForList("select * from effect");
          afterCommit(() -> jms.convertAndSend(queue, "after"));
          jms.convertAndSend(queue, "held");
          assertThat(seenByOthers()).isEmpty();
        });

    assertThat(app.drain(queue)).containsExactly("held", "after");
  }

  @Test
  void aSessionRollbackDoomsTheTransactionItJoined() throws JMSException {
    try (Connection connection = app.bean(ConnectionFactory.class).createConnection()) {
      Session session = connection.createSession(Session.SESSION_TRANSACTED);
      var producer = session.createProducer(session.createQueue(queue));
      Message message = session.createTextMessage("undone");

      assertThatThrownBy(
              () ->
                  app.inTransaction(
                      () -> {
                        app.write(queue);
                        try {
                          producer.send(message);
                          session.rollback();
                        } catch (JMSException e) {
                          throw new AssertionError(e);
                        }
                      }))
          .isInstanceOfAny(UnexpectedRollbackException.class, TransactionRolledBackException.class);
    }

    assertThat(app.drain(queue)).isEmpty();
    assertThat(app.written(queue)).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReceiveComesBackOnRollbackAndStaysTakenOnCommit(boolean transacted) throws JMSException {
    JmsTemplate jms = template(transacted);
    jms.convertAndSend(queue, "a");

    rolledBack(app.transaction(), () -> assertThat(jms.receiveAndConvert(queue)).isEqualTo("a"));
    Message again = app.transaction().execute(status -> jms.receive(queue));

    assertThat(again.getBody(String.class)).isEqualTo("a");
    assertThat(again.getJMSRedelivered()).isTrue();
    app.awaitAcknowledged(queue);
  }

  @Test
  void refusesToWaitForAReplyToAnUncommittedRequest() {
    var jms = new JmsTemplate(app.bean(ConnectionFactory.class));

    assertThatThrownBy(
            () ->
                app.inTransaction(
                    () -> jms.sendAndReceive(queue, session -> session.createTextMessage("ask"))))
        .isInstanceOf(JmsException.class)
        .hasMessageContaining("join-transaction");
    assertThatThrownBy(
            () ->
                app.inTransaction(
                    () ->
                        jms.sendAndReceive(
                            queue, "replies", session -> session.createTextMessage("ask"))))
        .isInstanceOf(JmsException.class)
        .hasMessageContaining("join-transaction");
    assertThat(app.drain(queue)).isEmpty();
  }

  @Test
  void receivesOtherWorkAfterAnUncommittedSend() {
    app.jms.convertAndSend(queue, "work");

    app.inTransaction(
        () -> {
          app.jms.convertAndSend(queue + "-out", "result");
          assertThat(app.jms.receiveAndConvert(queue)).isEqualTo("work");
        });

    assertThat(app.drain(queue + "-out")).containsExactly("result");
  }
}
