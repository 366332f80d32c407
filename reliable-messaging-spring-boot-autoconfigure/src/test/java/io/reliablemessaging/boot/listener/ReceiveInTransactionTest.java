package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.internal.store.ClaimLostException;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Topic;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.JmsException;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** A receive shares the fate of the Spring transaction around it. */
class ReceiveInTransactionTest extends OnEachStack {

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
