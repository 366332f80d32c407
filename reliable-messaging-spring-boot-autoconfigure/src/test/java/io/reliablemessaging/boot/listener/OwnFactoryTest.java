package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.failCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.UUID;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jms.autoconfigure.DefaultJmsListenerContainerFactoryConfigurer;
import org.springframework.boot.jms.autoconfigure.SimpleJmsListenerContainerFactoryConfigurer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.config.SimpleJmsListenerContainerFactory;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.connection.UserCredentialsConnectionFactoryAdapter;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Listeners keep their guarantees under container factories that the application declares. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.testing.TestStore#databases")
@ExtendWith(OutputCaptureExtension.class)
class OwnFactoryTest {

  private static App app;

  @Parameter TestStore store;

  private final String text = UUID.randomUUID().toString();

  record Order(int id) {}

  static class Factories {

    @Autowired ConnectionFactory connections;

    @Bean
    DefaultJmsListenerContainerFactory jmsListenerContainerFactory() {
      var factory = new DefaultJmsListenerContainerFactory();
      factory.setConnectionFactory(connections);
      factory.setReceiveTimeout(100L);
      return factory;
    }

    @Bean
    DefaultJmsListenerContainerFactory configured(
        DefaultJmsListenerContainerFactoryConfigurer configurer) {
      var factory = jmsListenerContainerFactory();
      configurer.configure(factory, connections);
      return factory;
    }

    @Bean
    DefaultJmsListenerContainerFactory client() {
      var factory = jmsListenerContainerFactory();
      factory.setSessionAcknowledgeMode(Session.CLIENT_ACKNOWLEDGE);
      return factory;
    }

    @Bean
    DefaultJmsListenerContainerFactory auto() {
      var factory = jmsListenerContainerFactory();
      factory.setSessionAcknowledgeMode(Session.AUTO_ACKNOWLEDGE);
      return factory;
    }

    @Bean
    DefaultJmsListenerContainerFactory managed(PlatformTransactionManager manager) {
      var factory = jmsListenerContainerFactory();
      factory.setTransactionManager(manager);
      return factory;
    }

    @Bean
    DefaultJmsListenerContainerFactory jmsManaged() {
      return managed(new JmsTransactionManager(connections));
    }

    @Bean
    DefaultJmsListenerContainerFactory caching() {
      var factory = jmsListenerContainerFactory();
      factory.setConnectionFactory(new CachingConnectionFactory(connections));
      return factory;
    }

    @Bean
    DefaultJmsListenerContainerFactory pooled() {
      var pool = new JmsPoolConnectionFactory();
      pool.setConnectionFactory(connections);
      var factory = jmsListenerContainerFactory();
      factory.setConnectionFactory(pool);
      factory.setClientId("pooled");
      return factory;
    }

    @Bean
    SimpleJmsListenerContainerFactory simple() {
      var factory = new SimpleJmsListenerContainerFactory();
      factory.setConnectionFactory(connections);
      return factory;
    }

    @Bean
    SimpleJmsListenerContainerFactory simpleConfigured(
        SimpleJmsListenerContainerFactoryConfigurer configurer) {
      var factory = simple();
      configurer.configure(factory, connections);
      return factory;
    }

    /** The adapter has no getter for its target, which here is a pool. */
    @Bean
    DefaultJmsListenerContainerFactory opaque() {
      var pool = new JmsPoolConnectionFactory();
      pool.setConnectionFactory(connections);
      var adapter = new UserCredentialsConnectionFactoryAdapter();
      adapter.setTargetConnectionFactory(pool);
      var factory = jmsListenerContainerFactory();
      factory.setConnectionFactory(adapter);
      factory.setClientId("opaque");
      return factory;
    }

    @Bean
    DefaultJmsListenerContainerFactory disguised() {
      var factory = jmsListenerContainerFactory();
      factory.setConnectionFactory(disguise(ConnectionFactory.class, connections));
      return factory;
    }

    /** Puts a proxy around the target and around every JMS object that comes from it. */
    private static <T> T disguise(Class<T> type, Object target) {
      var proxy = new ProxyFactory(target);
      proxy.setInterfaces(type);
      if (target instanceof TextMessage) {
        proxy.addInterface(TextMessage.class);
      }
      proxy.addAdvice(
          (MethodInterceptor)
              call -> {
                Object result = call.proceed();
                Class<?> returned = call.getMethod().getReturnType();
                return result != null && returned.getPackageName().equals("jakarta.jms")
                    ? disguise(returned, result)
                    : result;
              });
      return type.cast(proxy.getProxy());
    }

    @Bean
    PlatformTransactionManager elsewhere(DataSource dataSource) {
      return new JdbcTransactionManager(new LazyConnectionDataSourceProxy(dataSource));
    }
  }

  static class Listeners {

    @Autowired Scripts scripts;

    @JmsListener(destination = "bare", id = "bare")
    @JmsListener(destination = "configured", containerFactory = "configured")
    @JmsListener(destination = "client", containerFactory = "client")
    @JmsListener(destination = "auto", containerFactory = "auto")
    @JmsListener(destination = "managed", containerFactory = "managed")
    @JmsListener(destination = "jms-managed", containerFactory = "jmsManaged")
    @JmsListener(destination = "caching", containerFactory = "caching")
    @JmsListener(destination = "pooled", containerFactory = "pooled")
    @JmsListener(destination = "simple", containerFactory = "simple")
    @JmsListener(destination = "simple-configured", containerFactory = "simpleConfigured")
    @JmsListener(destination = "opaque", containerFactory = "opaque")
    @JmsListener(destination = "memory")
    @SendTo("replies")
    @Transactional
    String transactional(TextMessage message) throws Exception {
      scripts.run(message);
      return "re " + message.getText();
    }

    @JmsListener(destination = "managed-plain", containerFactory = "managed")
    @JmsListener(destination = "bare-plain")
    @JmsListener(destination = "opaque-plain", containerFactory = "opaque")
    @JmsListener(destination = "client-plain", containerFactory = "client")
    @JmsListener(destination = "caching-plain", containerFactory = "caching")
    @JmsListener(destination = "pooled-plain", containerFactory = "pooled")
    @JmsListener(destination = "simple-plain", containerFactory = "simple")
    @SendTo("replies")
    String plain(TextMessage message) throws Exception {
      return transactional(message);
    }

    @JmsListener(destination = "disguised", containerFactory = "disguised")
    void disguised(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "read-only")
    @Transactional(readOnly = true)
    void readOnly(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "supports")
    @Transactional(propagation = Propagation.SUPPORTS)
    void supports(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "elsewhere")
    @Transactional("elsewhere")
    void elsewhere(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "json")
    @SendTo("json-replies")
    Order json(Order order) {
      return new Order(order.id() + 1);
    }
  }

  @BeforeParameterizedClassInvocation
  static void start(TestStore store) {
    app =
        new App(Stack.jdbc(store))
            .with(
                "rm.queues.bare.concurrency=2-3",
                "rm.queues.memory.persistent=false",
                "spring.jms.listener.receive-timeout=100ms")
            .start(Factories.class, Listeners.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      app = null;
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bare",
        "configured",
        "client",
        "managed",
        "managed-plain",
        "jms-managed",
        "caching",
        "pooled",
        "simple",
        "simple-configured",
        "opaque"
      })
  void writesAndRepliesOnceThoughTheFirstCommitFails(String queue) {
    app.send(
        queue,
        text,
        delivery -> {
          app.write(text);
          if (delivery == 1) {
            failCommit();
          }
        });

    app.awaitAcknowledged(queue);
    assertThat(app.listenerOn(queue).guarantee()).isEqualTo("exactly-once");
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
    assertThat(app.written(text)).isOne();
    assertThat(app.drain("replies")).containsExactly("re " + text);
  }

  @ParameterizedTest
  @CsvSource({
    "bare-plain, it is not @Transactional",
    "client-plain, it is not @Transactional",
    "caching-plain, it is not @Transactional",
    "pooled-plain, it is not @Transactional",
    "simple-plain, it is not @Transactional",
    "opaque-plain, it is not @Transactional",
    "read-only, its transaction is read-only",
    "supports, its propagation begins no transaction",
    "elsewhere, does not work on the DataSource that holds the queues",
    "memory, held in memory"
  })
  void deliversAtLeastOnceAndSaysWhyNoMore(String queue, String reason, CapturedOutput log) {
    app.send(queue, text, Scripts.failingOnce(new IllegalStateException("first")));

    App.until(() -> app.scripts.deliveriesOf(text).size() == 2);
    app.awaitAcknowledged(queue);
    app.drain("replies");
    assertThat(app.listenerOn(queue).guarantee()).isEqualTo("at-least-once");
    assertThat(app.listenerOn(queue).reason()).contains(reason);
    assertThat(log).containsPattern("on queue '" + queue + "': at least once, because .*" + reason);
  }

  @Test
  void redeliversBehindAWrapperThatReplacesEveryObject() {
    app.send("disguised", text, Scripts.failingOnce(new IllegalStateException("first")));
    app.awaitAcknowledged("disguised");

    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
  }

  @Test
  void respectsAChosenModeAndSaysWhatItCosts() {
    assertThat(app.listenerOn("auto").guarantee()).isEqualTo("at-most-once");
  }

  @Test
  void idleListenersHoldNoConnectionEvenWithAManager() {
    // Over several receive time-outs, since even a container that holds one lets go between two.
    await()
        .atMost(App.PATIENCE)
        .during(Duration.ofMillis(500))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> app.pool.getHikariPoolMXBean().getActiveConnections() == 0);
  }

  @Test
  void appliesTheQueuesConcurrency() {
    assertThat(app.container("bare").getConcurrentConsumers()).isEqualTo(2);
    assertThat(app.container("bare").getMaxConcurrentConsumers()).isEqualTo(3);
  }

  @Test
  void readsAndRepliesWithJson() {
    app.jms.convertAndSend("json", new Order(1));

    assertThat(app.jms.receiveAndConvert("json-replies")).isEqualTo("{\"id\":2}");
  }
}
