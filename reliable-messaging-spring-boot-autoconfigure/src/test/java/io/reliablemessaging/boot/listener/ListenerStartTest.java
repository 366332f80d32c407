package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Listeners start with all their guarantees, whatever else goes on at start-up. */
class ListenerStartTest {

  static class Writing {

    @Autowired Scripts scripts;

    @JmsListener(destination = "work")
    @Transactional
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  /** Holds the pool's connections from when the store is open until the listeners are set up. */
  static class Hog implements ApplicationListener<ContextRefreshedEvent> {

    private final List<java.sql.Connection> held = new ArrayList<>();

    Hog(HikariDataSource pool, ConnectionFactory opened) throws SQLException {
      while (held.size() < pool.getMaximumPoolSize()) {
        held.add(pool.getConnection());
      }
    }

    @Override
    public void onApplicationEvent(ContextRefreshedEvent started) {
      held.forEach(JdbcUtils::closeConnection);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBusyPoolDoesNotTurnExactlyOnceOff(boolean jpa) {
    try (App app = new App(new Stack(TestStore.H2, jpa, true, false, false))) {
      app.context.registerBean(
          Hog.class,
          () -> {
            try {
              return new Hog(app.pool, app.bean(ConnectionFactory.class));
            } catch (SQLException e) {
              throw new IllegalStateException(e);
            }
          });
      app.withPoolWait(Duration.ofSeconds(1))
          .with("rm.queues.work.require-exactly-once=true")
          .start(Writing.class);

      app.send("work", "a", delivery -> app.write("a"));

      app.awaitAcknowledged("work");
      assertThat(app.written("a")).isOne();
    }
  }

  static class Subscribers {

    @Autowired Scripts scripts;

    @JmsListener(destination = "news", subscription = "one", id = "one")
    @JmsListener(destination = "news", id = "two", subscription = "two")
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  @Test
  void durableListenersShareTheirClientIdWithEachOtherOnly() throws JMSException {
    try (App app =
        App.embedded()
            .with("spring.jms.client-id=shop", "spring.jms.pub-sub-domain=true")
            .with("spring.jms.subscription-durable=true")
            .start(Subscribers.class)) {
      app.jms.convertAndSend("news", "a");

      App.until(() -> app.scripts.deliveriesOf("a").size() == 2);
      app.container("one").shutdown();
      try (Connection other = app.bean(ConnectionFactory.class).createConnection()) {
        assertThatThrownBy(() -> other.setClientID("shop"))
            .isInstanceOf(InvalidClientIDException.class);
      }
    }
  }

  /** Its containers' threads begin well after the start, as they may on a busy machine. */
  static class LateThreads {

    @Bean
    ReliableListenerContainerFactory jmsListenerContainerFactory(
        ConnectionFactory connections, JmsTemplate jms) {
      var factory = new ReliableListenerContainerFactory();
      factory.setConnectionFactory(connections);
      factory.setPubSubDomain(jms.isPubSubDomain());
      factory.setTaskExecutor(
          CompletableFuture.delayedExecutor(
              500, TimeUnit.MILLISECONDS, new SimpleAsyncTaskExecutor()));
      return factory;
    }
  }

  @Test
  void whatIsPublishedStraightAfterTheStartArrives() {
    try (App app =
        App.embedded()
            .with("spring.jms.pub-sub-domain=true")
            .start(LateThreads.class, Plain.class)) {
      app.jms.convertAndSend("news", "a");

      App.until(() -> app.scripts.deliveriesOf("a").size() == 1);
    }
  }

  static class Plain {

    @Autowired Scripts scripts;

    @JmsListener(destination = "news")
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  @Test
  void awaitIdleWaitsForAStartedListenerThatHasNoConsumerYet() {
    try (App app =
        App.embedded().with("rm.store.temporary=true").start(LateThreads.class, Plain.class)) {
      app.jms.convertAndSend("news", "a");
      app.bean(ReliableMessagingConnectionFactory.class).getQueueTester().awaitIdle();
      assertThat(app.scripts.deliveriesOf("a")).hasSize(1);
    }
  }

  @Test
  void awaitIdleDoesNotWaitForAListenerThatWasNeverStarted() {
    try (App app =
        App.embedded()
            .with("rm.store.temporary=true", "spring.jms.listener.auto-startup=false")
            .start(Plain.class)) {
      app.jms.convertAndSend("news", "a");
      app.bean(ReliableMessagingConnectionFactory.class).getQueueTester().awaitIdle();
      assertThat(app.jms.receiveAndConvert("news")).isEqualTo("a");
    }
  }

  @Test
  void listenersStartUnderLazyInitialization() {
    try (App app = App.embedded()) {
      app.context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
      app.start(Subscribers.class);

      app.jms.convertAndSend("news", "a");

      App.until(() -> app.scripts.deliveriesOf("a").size() == 1);
    }
  }

  interface Mailer {}

  interface Unused {}

  static class ListeningMailer extends Subscribers implements Mailer {}

  static class BehindInterfaces {

    @Bean
    Mailer mailer() {
      return new ListeningMailer();
    }

    @Bean
    Unused unused() {
      return new Unused() {};
    }
  }

  @Test
  void aListenerStartsUnderLazyInitializationThoughItsDeclaredTypeHidesIt() {
    try (App app = App.embedded()) {
      app.context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
      AutoConfigurationPackages.register(app.context, getClass().getPackageName());
      app.start(BehindInterfaces.class);

      app.jms.convertAndSend("news", "a");

      App.until(() -> app.scripts.deliveriesOf("a").size() == 1);
      assertThat(app.context.getBeanFactory().containsSingleton("unused")).isFalse();
    }
  }
}
