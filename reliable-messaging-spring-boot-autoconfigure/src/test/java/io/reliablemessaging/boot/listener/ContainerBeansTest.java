package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.listener.DeadLetterException;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.connection.UserCredentialsConnectionFactoryAdapter;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;

/** Containers that the application builds itself get what a factory's containers get. */
class ContainerBeansTest {

  private static final AtomicBoolean reachable = new AtomicBoolean();
  private static App app;

  private final String text = UUID.randomUUID().toString();

  static class Plain implements MessageListener {

    private final Supplier<Scripts> scripts;

    Plain() {
      this(() -> app.scripts);
    }

    Plain(Supplier<Scripts> scripts) {
      this.scripts = scripts;
    }

    @Override
    public void onMessage(Message message) {
      this.<RuntimeException>run(message);
    }

    /** Throws checked exceptions undeclared, as Kotlin and Lombok do. */
    @SuppressWarnings("unchecked")
    private <E extends Exception> void run(Message message) throws E {
      try {
        scripts.get().run((TextMessage) message);
      } catch (Exception e) {
        throw (E) e;
      }
    }
  }

  static class Writing extends Plain {
    @Override
    @Transactional
    public void onMessage(Message message) {
      super.onMessage(message);
    }
  }

  static class Containers {

    @Autowired ConnectionFactory connections;

    private <C extends AbstractMessageListenerContainer> C on(
        String queue, C container, Object listener) {
      container.setConnectionFactory(connections);
      container.setDestinationName(queue);
      container.setMessageListener(listener);
      if (container instanceof DefaultMessageListenerContainer polling) {
        polling.setReceiveTimeout(50);
      }
      return container;
    }

    @Bean
    DefaultMessageListenerContainer polling() {
      return on("polling", new DefaultMessageListenerContainer(), new Plain());
    }

    @Bean
    SimpleMessageListenerContainer simple() {
      return on("simple", new SimpleMessageListenerContainer(), new Plain());
    }

    @Bean
    DefaultMessageListenerContainer transactional(Writing listener) {
      return on("transactional", new DefaultMessageListenerContainer(), listener);
    }

    @Bean
    DefaultMessageListenerContainer managed(PlatformTransactionManager manager) {
      var container = on("managed", new DefaultMessageListenerContainer(), new Plain());
      container.setTransactionManager(manager);
      return container;
    }

    @Bean
    DefaultMessageListenerContainer late() {
      return on("late", new DefaultMessageListenerContainer(), null);
    }

    @Bean
    Object lateListener(@Qualifier("late") DefaultMessageListenerContainer late) {
      late.setMessageListener(new Plain());
      return new Object();
    }

    @Bean
    DefaultMessageListenerContainer temporary() throws JMSException {
      var container = on("", new DefaultMessageListenerContainer(), new Plain());
      container.setDestination(
          connections.createConnection().createSession().createTemporaryQueue());
      container.setAutoStartup(false);
      return container;
    }

    @Bean
    DefaultMessageListenerContainer unreachable() {
      var wrapper =
          new UserCredentialsConnectionFactoryAdapter() {
            @Override
            protected Connection doCreateConnection(String user, String password)
                throws JMSException {
              if (!reachable.get()) {
                throw new JMSException("not yet");
              }
              return super.doCreateConnection(user, password);
            }
          };
      wrapper.setTargetConnectionFactory(connections);
      var container = on("unreachable", new DefaultMessageListenerContainer(), new Plain());
      container.setConnectionFactory(wrapper);
      container.setRecoveryInterval(50);
      return container;
    }
  }

  @BeforeAll
  static void start() {
    app =
        new App(Stack.jdbc(TestStore.H2))
            .with("rm.queues.polling.concurrency=2-3")
            .with("rm.queues.transactional.require-exactly-once=true")
            .with("rm.queues.managed.require-exactly-once=true")
            .start(Containers.class, Writing.class);
    reachable.set(true);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"polling", "simple", "late", "unreachable"})
  void aFailedMessageComesAgain(String queue) {
    app.send(queue, text, Scripts.failingOnce(new IllegalStateException("first")));

    App.until(() -> app.scripts.deliveriesOf(text).size() == 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"polling", "simple", "late", "unreachable"})
  void anUndeclaredCheckedExceptionIsAFailureToo(String queue) {
    app.send(queue, text, Scripts.failingOnce(new IOException("first")));

    App.until(() -> app.scripts.deliveriesOf(text).size() == 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"polling", "simple", "late", "unreachable"})
  void aRejectedMessageIsDeadLetteredAtOnce(String queue) {
    app.send(
        queue,
        text,
        delivery -> {
          throw new DeadLetterException("no");
        });

    assertThat(app.jms.receiveAndConvert("DLQ")).isEqualTo(text);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"transactional", "managed"})
  void aTransactionalListenerWritesOnce(String queue) {
    app.send(
        queue,
        text,
        delivery -> {
          app.write(text);
          if (delivery == 1) {
            throw new IOException("first");
          }
        });

    app.awaitAcknowledged(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
    assertThat(app.written(text)).isOne();
  }

  @Test
  void theQueuesConcurrencyApplies() {
    var container = app.context.getBean("polling", DefaultMessageListenerContainer.class);

    assertThat(container.getMaxConcurrentConsumers()).isEqualTo(3);
  }
}
