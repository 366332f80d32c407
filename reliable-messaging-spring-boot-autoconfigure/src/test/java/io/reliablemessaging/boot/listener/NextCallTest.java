package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import io.reliablemessaging.listener.RetryAfterException;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.Transactional;

/** What one call of a listener leaves behind, on its thread or in the log, spares the next. */
@ExtendWith(OutputCaptureExtension.class)
class NextCallTest {

  private static App app;

  private final String text = UUID.randomUUID().toString();

  static class Listeners {

    @JmsListener(destination = "plain")
    @JmsListener(destination = "stock", containerFactory = "stock")
    @JmsListener(destination = "storm", containerFactory = "stock")
    void plain(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @JmsListener(destination = "transactional")
    @Transactional
    void transactional(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @JmsListener(destination = "handled", containerFactory = "handled")
    void handled(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @JmsListener(destination = "tolerant", containerFactory = "reliable")
    @Transactional(noRollbackFor = IllegalStateException.class)
    void tolerant(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @Bean
    static ReliableListenerContainerFactory reliable(ConnectionFactory connections) {
      var factory = new ReliableListenerContainerFactory();
      factory.setConnectionFactory(connections);
      factory.setErrorHandler(thrown -> litter());
      return factory;
    }

    @Bean
    static DefaultJmsListenerContainerFactory handled(ConnectionFactory connections) {
      var factory = stock(connections);
      factory.setErrorHandler(thrown -> litter());
      return factory;
    }

    @Bean
    static DefaultJmsListenerContainerFactory stock(ConnectionFactory connections) {
      var factory = new DefaultJmsListenerContainerFactory();
      factory.setConnectionFactory(connections);
      factory.setReceiveTimeout(50L);
      return factory;
    }
  }

  @BeforeAll
  static void start() throws JMSException {
    app =
        new App(Stack.jdbc(TestStore.H2))
            .with("rm.defaults.max-deliveries=12")
            .start(Listeners.class);
    Connection connection = app.bean(ConnectionFactory.class).createConnection();
    Session session = connection.createSession();
    session
        .createConsumer(session.createQueue("jms"))
        .setMessageListener(new ContainerBeansTest.Plain(() -> app.scripts));
    connection.start();
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  private static void litter() {
    Thread.currentThread().interrupt();
    Thread.currentThread().setContextClassLoader(new URLClassLoader(new URL[0]));
    MDC.put("order", "7");
    LocaleContextHolder.setLocale(Locale.KOREA);
  }

  private static List<Object> threadState() {
    return Arrays.asList(
        Thread.currentThread().isInterrupted(),
        Thread.currentThread().getContextClassLoader(),
        MDC.get("order"),
        LocaleContextHolder.getLocaleContext());
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "stock", "handled", "transactional", "jms"})
  void eachCallFindsItsThreadAsTheFirstDid(String queue) {
    List<List<Object>> states = new CopyOnWriteArrayList<>();
    Scripts.Script script =
        delivery -> {
          states.add(threadState());
          litter();
          if (delivery == 1) {
            throw new IllegalStateException("interrupted");
          }
        };

    app.send(queue, text + 1, script);
    app.send(queue, text + 2, script);

    app.awaitAcknowledged(queue);
    assertThat(states).hasSize(4).containsOnly(states.get(0));
  }

  @Test
  void theHandlerOfAnExceptionThatCommitsLeavesNothingOnTheThread() {
    List<List<Object>> states = new CopyOnWriteArrayList<>();
    Scripts.Script script =
        delivery -> {
          states.add(threadState());
          throw new IllegalStateException("tolerated");
        };

    app.send("tolerant", text + 1, script);
    app.send("tolerant", text + 2, script);

    app.awaitAcknowledged("tolerant");
    assertThat(states).hasSize(2).containsOnly(states.get(0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "stock", "jms"})
  void aTransactionThatIsLeftOpenRollsBackAndIsAFailure(String queue) {
    app.send(
        queue,
        text,
        delivery -> {
          PlatformTransactionManager manager = app.bean(PlatformTransactionManager.class);
          TransactionStatus status = manager.getTransaction(null);
          app.write(text);
          if (delivery > 1) {
            manager.commit(status);
          }
        });

    App.until(() -> app.written(text) == 1);
    app.awaitAcknowledged(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
  }

  @Test
  void eachCompletionListenerFindsItsThreadAsTheFirstDid() throws JMSException {
    List<List<Object>> states = new CopyOnWriteArrayList<>();
    var allSent = new CompletableFuture<Void>();
    var listener =
        new CompletionListener() {
          @Override
          public void onCompletion(Message message) {
            allSent.join();
            states.add(threadState());
            litter();
          }

          @Override
          public void onException(Message message, Exception exception) {
            throw new AssertionError(exception);
          }
        };
    try (Connection connection = app.bean(ConnectionFactory.class).createConnection()) {
      Session session = connection.createSession();
      MessageProducer producer = session.createProducer(session.createQueue("completed"));
      producer.send(session.createMessage(), listener);
      producer.send(session.createMessage(), listener);
      allSent.complete(null);
    }

    assertThat(states).hasSize(2).containsOnly(states.get(0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"storm", "jms"})
  void aRepeatedFailureIsTracedOnceAndThenCounted(String queue, CapturedOutput log) {
    app.send(
        queue,
        text,
        delivery -> {
          throw new ArithmeticException(text + delivery);
        });

    assertThat(app.jms.receiveAndConvert("DLQ")).isEqualTo(text);
    assertThat(log.getAll().lines().filter(line -> line.contains("at " + getClass().getName())))
        .filteredOn(line -> line.contains("lambda$aRepeatedFailure"))
        .hasSize(1);
    assertThat(log).contains("10 times");
  }

  @Test
  void aDeliberateRetryIsLoggedWithoutATrace(CapturedOutput log) {
    app.send(
        "storm",
        text,
        delivery -> {
          if (delivery == 1) {
            throw new RetryAfterException(Duration.ZERO, text);
          }
        });

    app.awaitAcknowledged("storm");
    assertThat(log).contains(text).doesNotContain("lambda$aDeliberateRetry");
  }

  @Test
  void aRetryAfterForEverWaitsAndHoldsNothingUp() {
    app.send(
        "plain",
        text,
        delivery -> {
          throw new RetryAfterException(Duration.ofSeconds(Long.MAX_VALUE), "for ever");
        });

    QueueAdmin admin = app.admin();
    MessageFilter delayed = MessageFilter.all().in(MessageState.DELAYED);
    App.until(() -> admin.purge("plain", delayed) == 1);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1);
  }
}
