package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.listener.DeadLetterException;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/** A listener whose work failed keeps its message, whatever it threw. */
class FailedWorkTest {

  private static App app;

  private final String text = UUID.randomUUID().toString();

  @Retention(RetentionPolicy.RUNTIME)
  @Transactional
  @interface UnitOfWork {}

  @UnitOfWork
  static class Composed {
    @JmsListener(destination = "composed")
    public void on(TextMessage message) throws Exception {
      app.scripts.run(message);
    }
  }

  static class Listeners {

    @JmsListener(destination = "spring")
    @JmsListener(destination = "memory")
    @JmsListener(destination = "managed", containerFactory = "managed")
    @Transactional
    void spring(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @JmsListener(destination = "jakarta")
    @jakarta.transaction.Transactional(dontRollbackOn = TimeoutException.class)
    void jakarta(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @JmsListener(destination = "lenient")
    @JmsListener(destination = "lenient-memory")
    @JmsListener(destination = "lenient-managed", containerFactory = "managed")
    @Transactional(noRollbackFor = {TimeoutException.class, RuntimeException.class})
    void lenient(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @JmsListener(destination = "batch")
    @Transactional(noRollbackFor = TimeoutException.class)
    void batch(List<TextMessage> messages) throws Exception {
      for (TextMessage message : messages) {
        app.scripts.run(message);
      }
    }

    @Bean
    static DefaultJmsListenerContainerFactory managed(
        ConnectionFactory connections, PlatformTransactionManager manager) {
      var factory = new ReliableListenerContainerFactory();
      factory.setConnectionFactory(connections);
      factory.setTransactionManager(manager);
      return factory;
    }
  }

  @BeforeAll
  static void start() {
    app =
        new App(Stack.jdbc(TestStore.H2))
            .with("rm.queues.memory.persistent=false", "rm.queues.lenient-memory.persistent=false")
            .with("rm.queues.batch.batch-size=10", "rm.queues.full.max-messages=1")
            .start(Listeners.class, Composed.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  /** Returns once the listener has got past all that it was sent before. */
  private void awaitIdle(String queue) {
    String last = UUID.randomUUID().toString();
    app.send(queue, last, delivery -> app.write(last));
    App.until(() -> app.written(last) == 1);
    app.awaitAcknowledged(queue);
  }

  @ParameterizedTest
  @ValueSource(strings = {"spring", "memory", "managed", "jakarta", "composed", "lenient"})
  void aCheckedExceptionRollsBack(String queue) {
    app.send(
        queue,
        text,
        delivery -> {
          app.write(text + delivery);
          if (delivery == 1) {
            throw new JMSException("checked");
          }
        });

    App.until(() -> app.written(text + 2) == 1);
    assertThat(app.written(text + 1)).isZero();
  }

  @Test
  void aForwardToAFullQueueKeepsTheMessage() {
    app.jms.convertAndSend("full", "in the way");
    app.send(
        "spring",
        text,
        delivery -> {
          try (Connection connection = app.bean(ConnectionFactory.class).createConnection()) {
            Session session = connection.createSession();
            session
                .createProducer(session.createQueue("full"))
                .send(session.createTextMessage(text));
          }
        });

    App.until(() -> app.scripts.deliveriesOf(text).size() > 1);
    assertThat(app.jms.receiveAndConvert("full")).isEqualTo("in the way");
    assertThat(app.jms.receiveAndConvert("full")).isEqualTo(text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jakarta", "lenient", "lenient-memory", "lenient-managed"})
  void anExceptionThatARuleNamesCommitsAndIsReported(String queue) {
    var named = new TimeoutException(text);
    app.send(
        queue,
        text,
        delivery -> {
          app.write(text);
          throw named;
        });

    awaitIdle(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1);
    assertThat(app.written(text)).isOne();
    if (!queue.endsWith("managed")) {
      assertThat(app.scripts.errors).extracting(Throwable::getCause).contains(named);
    }
  }

  @Test
  void aRuleDoesNotAcknowledgeAMessageThatTheListenerRejects() {
    app.send(
        "lenient",
        text,
        delivery -> {
          app.write(text);
          throw new DeadLetterException("no");
        });

    assertThat(app.jms.receiveAndConvert("DLQ")).isEqualTo(text);
    assertThat(app.written(text)).isOne();
  }

  @Test
  void aRuleDoesNotAcknowledgeTheRestOfABatch() {
    app.scripts.on(
        "first",
        delivery -> {
          throw new TimeoutException();
        });
    app.scripts.on(text, delivery -> app.write(text));

    app.sendTogether("batch", "first", text);

    app.awaitAcknowledged("batch");
    assertThat(app.written(text)).isOne();
  }

  @Test
  void rollbackOnlyKeepsTheMessageOfAnAtLeastOnceListener() {
    app.send(
        "memory",
        text,
        delivery -> {
          app.write(text);
          if (delivery == 1) {
            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
          }
        });

    App.until(() -> app.written(text) == 1);
  }

  @Test
  void anotherCallerOfTheMethodKeepsSpringsRule() throws JMSException {
    app.scripts.on(
        text,
        delivery -> {
          app.write(text);
          throw new JMSException("checked");
        });
    TextMessage message = app.jms.execute(session -> session.createTextMessage(text));
    message.setIntProperty("JMSXDeliveryCount", 1);

    assertThatThrownBy(() -> app.bean(Composed.class).on(message)).hasMessage("checked");
    assertThat(app.written(text)).isOne();
  }
}
