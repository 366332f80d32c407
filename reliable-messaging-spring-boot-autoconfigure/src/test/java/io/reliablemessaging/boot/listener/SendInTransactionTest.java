package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.TransactionRolledBackException;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionTemplate;

/** A send shares the fate of the Spring transaction around it. */
class SendInTransactionTest extends OnEachStack {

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
}
