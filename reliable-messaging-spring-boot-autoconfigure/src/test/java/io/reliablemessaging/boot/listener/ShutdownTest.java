package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.testing.TcpProxy;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Message;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.transaction.annotation.Transactional;

/** Shutdown ends, whatever state the listeners are in, and costs no message anything. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.testing.TestStore#databases")
@Timeout(90)
class ShutdownTest {

  @Parameter TestStore store;

  static class Listeners {

    @Autowired Scripts scripts;

    @JmsListener(destination = "work", id = "work")
    @Transactional
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "plain", id = "plain")
    void plain(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  static class StockFactory {

    @Bean
    DefaultJmsListenerContainerFactory jmsListenerContainerFactory(ConnectionFactory connections) {
      var factory = new DefaultJmsListenerContainerFactory();
      factory.setConnectionFactory(connections);
      factory.setReceiveTimeout(100L);
      return factory;
    }
  }

  /** Boot would wait thirty seconds for listeners that cannot finish. */
  static class Impatient {

    @Bean
    DefaultLifecycleProcessor lifecycleProcessor() {
      var processor = new DefaultLifecycleProcessor();
      processor.setTimeoutPerShutdownPhase(500);
      return processor;
    }
  }

  /** Has Spring make the registry before the connection factory. */
  static class Controls {
    @Autowired JmsListenerEndpointRegistry registry;
  }

  private App app(TestDatabase database) {
    return new App(Stack.jdbc(store), database).with("rm.defaults.max-deliveries=1");
  }

  @Test
  void idleListenersDoNotWaitOutTheirReceiveTimeout() {
    try (App app =
        app(TestDatabase.create(store))
            .with("spring.jms.listener.receive-timeout=10m")
            .start(Listeners.class)) {
      App.until(() -> app.container("work").isRegisteredWithDestination());
      var stopped = new CompletableFuture<Void>();

      app.container("work").stop(() -> stopped.complete(null));

      assertThat(stopped).succeedsWithin(App.PATIENCE);
      app.container("work").start();
      app.jms.convertAndSend("work", "again");
      App.until(() -> app.scripts.deliveriesOf("again").size() == 1);
    }
  }

  @Test
  void aListenerInItsLongIdleWaitTakesAMessageAndStops() {
    try (App app =
        app(TestDatabase.create(store))
            .with("spring.jms.listener.receive-timeout=10ms")
            .start(Listeners.class)) {
      App.until(ShutdownTest::waitsIdly);
      app.jms.convertAndSend("plain", "news");
      App.until(() -> app.scripts.deliveriesOf("news").size() == 1 && waitsIdly());
      var stopped = new CompletableFuture<Void>();

      app.container("plain").stop(() -> stopped.complete(null));

      assertThat(stopped).succeedsWithin(App.PATIENCE.dividedBy(2));
    }
  }

  private static boolean waitsIdly() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(thread -> thread.getKey().getName().startsWith("plain-"))
        .flatMap(thread -> Stream.of(thread.getValue()))
        .anyMatch(frame -> frame.getMethodName().equals("receiveWhile"));
  }

  @Test
  void theMessageInHandFinishesAndTheRestGoBackUntouched() throws Exception {
    TestDatabase database = TestDatabase.create(store);
    try (App other = app(database).start()) {
      App app = app(database).with("rm.queues.plain.prefetch=10").start(Listeners.class);
      DefaultMessageListenerContainer container = app.container("plain");
      app.scripts.on("plain0", delivery -> App.until(() -> !container.isRunning()));
      app.sendMany("plain", 10);
      App.until(() -> !app.scripts.deliveriesOf("plain0").isEmpty());

      app.context.close();

      assertThat(other.unacknowledged("plain")).isEqualTo(9);
      for (int i = 1; i < 10; i++) {
        Message message = other.jms.receive("plain");
        assertThat(message.getBody(String.class)).isEqualTo("plain" + i);
        assertThat(message.getJMSRedelivered()).isFalse();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Impatient.class, StockFactory.class})
  void stoppingBusyListenersRaisesNoDeliveryCount(Class<?> variant) {
    int messages = 3000;
    try (App app =
        app(TestDatabase.create(store))
            .with("rm.defaults.concurrency=4-4", "spring.jms.listener.auto-startup=false")
            .start(variant, Listeners.class)) {
      DefaultMessageListenerContainer container = app.container("plain");
      for (int i = 0; i < messages; i += 100) {
        app.scripts.on("plain" + i, delivery -> container.stop());
      }
      app.sendMany("plain", messages);

      App.until(
          () -> {
            if (!container.isRunning()) {
              container.start();
            }
            return app.unacknowledged("plain") == 0;
          });

      assertThat(IntStream.range(0, messages))
          .allSatisfy(i -> assertThat(app.scripts.deliveriesOf("plain" + i)).containsExactly(1));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void listenersThatAreStuckOrOutOfConnectionsLoseNoAttempt(boolean stock) {
    TestDatabase database = TestDatabase.create(store);
    try (App other = app(database).start()) {
      App app =
          app(database)
              .withPoolOf(1)
              .with("rm.queues.work.concurrency=3-3", "spring.jms.listener.receive-timeout=100ms");
      if (stock) {
        app.context.register(StockFactory.class);
      }
      app.start(Impatient.class, Listeners.class);
      for (int i = 0; i < 3; i++) {
        app.scripts.on(
            "work" + i,
            delivery -> {
              try {
                new CountDownLatch(1).await();
              } catch (InterruptedException e) {
                throw new IllegalStateException(e);
              }
            });
      }
      app.sendMany("work", 3);
      App.until(() -> app.pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == 2);

      app.context.close();

      assertThat(Stream.generate(() -> other.jms.receiveAndConvert("work")).limit(3))
          .containsExactlyInAnyOrder("work0", "work1", "work2");
    }
  }

  @Test
  void slowListenersKeepTheirMessagesThoughShutdownOutlastsTheLease() throws Exception {
    TestDatabase database = TestDatabase.create(store);
    try (App other = app(database).with("rm.store.lease=2s").start()) {
      App app = app(database).with("rm.store.lease=2s").start(Listeners.class);
      List<String> queues = List.of("work", "plain");
      var begun = new CountDownLatch(queues.size());
      var finish = new CountDownLatch(1);
      for (String queue : queues) {
        app.send(
            queue,
            queue,
            delivery -> {
              begun.countDown();
              App.pass(finish);
              app.write(queue);
            });
      }
      App.pass(begun);
      var registry = app.bean(JmsListenerEndpointRegistry.class);

      var closed = CompletableFuture.runAsync(app.context::close);
      App.until(() -> !registry.isRunning());
      other.jms.setReceiveTimeout(2000);
      // The two waits add up to two leases.
      assertThat(queues).allSatisfy(queue -> assertThat(other.jms.receive(queue)).isNull());
      assertThat(closed).isNotDone();
      finish.countDown();

      assertThat(closed).succeedsWithin(App.PATIENCE);
      for (String queue : queues) {
        assertThat(other.written(queue)).isOne();
        assertThat(other.unacknowledged(queue)).isZero();
      }
      assertThat(other.unacknowledged("DLQ")).isZero();
    }
  }

  @Test
  void aStuckListenerIsInterruptedWithTheStoreOpenWhateverItsReceiveTimeout() throws Exception {
    TestDatabase database = TestDatabase.create(store);
    try (App other = app(database).start()) {
      App app =
          app(database)
              .with("spring.jms.listener.receive-timeout=0")
              .start(Controls.class, Impatient.class, Listeners.class);
      var begun = new CountDownLatch(1);
      app.send(
          "plain",
          "stuck",
          delivery -> {
            begun.countDown();
            try {
              new CountDownLatch(1).await();
            } catch (InterruptedException e) {
              app.jms.convertAndSend("farewell", "interrupted");
            }
          });
      App.pass(begun);

      assertThat(CompletableFuture.runAsync(app.context::close)).succeedsWithin(App.PATIENCE);

      assertThat(other.drain("farewell")).containsExactly("interrupted");
    }
  }

  @Test
  void aFrozenDatabaseDoesNotHoldUpShutdown() {
    assumeTrue(store != TestStore.H2, "needs a server");
    try (TestDatabase database = TestDatabase.create(store);
        TcpProxy proxy = TcpProxy.to(database);
        App app =
            app(database.through(proxy.port()))
                .with(
                    "rm.store.statement-timeout=1s",
                    "rm.store.lease=2s",
                    "spring.jms.listener.receive-timeout=100ms")
                .start(Impatient.class, Listeners.class);
        App other = app(database).with("rm.store.lease=2s").start()) {
      var frozen = new CountDownLatch(1);
      app.send(
          "work",
          "in hand",
          delivery -> {
            proxy.freeze();
            frozen.countDown();
          });
      App.until(() -> frozen.getCount() == 0);

      assertThat(CompletableFuture.runAsync(app.context::close)).succeedsWithin(App.PATIENCE);

      proxy.cut();
      assertThat(other.jms.receiveAndConvert("work")).isEqualTo("in hand");
    }
  }
}
