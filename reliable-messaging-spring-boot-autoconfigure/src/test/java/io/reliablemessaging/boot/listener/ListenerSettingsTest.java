package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.listener.DeadLetterException;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import jakarta.jms.JMSException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.annotation.JmsListenerConfigurer;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.config.SimpleJmsListenerEndpoint;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.transaction.annotation.Transactional;

class ListenerSettingsTest {

  static class Listeners {

    final CompletableFuture<String> thread = new CompletableFuture<>();

    @JmsListener(destination = "a", id = "annotated", concurrency = "5")
    @JmsListener(destination = "a", id = "queue")
    @JmsListener(destination = "b", id = "other", containerFactory = "rmListenerContainerFactory")
    void on(String text) {
      thread.complete(Thread.currentThread().toString());
    }
  }

  static class BadName {
    @JmsListener(destination = "orders?consumer.prefetchSize=1")
    void on(String text) {}
  }

  static class BadSelector {
    @JmsListener(destination = "orders", selector = "price >")
    void on(String text) {}
  }

  static class Unproxied {
    @JmsListener(destination = "orders")
    @Transactional
    void on(String text) {}
  }

  static class Programmatic {

    @Bean
    JmsListenerConfigurer endpoints(Scripts scripts) {
      var endpoint = new SimpleJmsListenerEndpoint();
      endpoint.setId("by-hand");
      endpoint.setDestination("by-hand");
      endpoint.setMessageListener(
          message -> {
            throw new DeadLetterException("no");
          });
      return registrar -> registrar.registerEndpoint(endpoint);
    }
  }

  @Test
  void concurrencyComesFromTheAnnotationThenTheQueueThenTheDefaults() {
    try (App app =
        App.embedded()
            .with(
                "rm.queues.a.concurrency=4",
                "rm.defaults.concurrency=3",
                "spring.jms.listener.max-concurrency=2")
            .start(Listeners.class)) {
      assertThat(Stream.of("annotated", "queue", "other"))
          .extracting(id -> app.container(id).getMaxConcurrentConsumers())
          .containsExactly(5, 4, 3);
    }
  }

  @Test
  void bootsListenerSettingsAndTheErrorHandlerBeanApply() {
    try (App app =
        App.embedded()
            .with("spring.jms.listener.max-concurrency=2", "spring.jms.listener.auto-startup=false")
            .start(Listeners.class)) {
      DefaultMessageListenerContainer container = app.container("other");

      assertThat(container.getMaxConcurrentConsumers()).isEqualTo(2);
      assertThat(container.isRunning()).isFalse();
      assertThat(container.getErrorHandler()).isSameAs(app.scripts);
      assertThat(app.bean(DefaultJmsListenerContainerFactory.class))
          .isInstanceOf(ReliableListenerContainerFactory.class);
    }
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void listenersRunOnVirtualThreadsWhenBootIsToldSo() {
    try (App app =
        App.embedded().with("spring.threads.virtual.enabled=true").start(Listeners.class)) {
      app.jms.convertAndSend("b", "hello");

      assertThat(app.bean(Listeners.class).thread)
          .succeedsWithin(App.PATIENCE)
          .asString()
          .startsWith("VirtualThread");
    }
  }

  @Test
  void requireExactlyOnceStopsStartUpWithTheReason() {
    App app = App.embedded().with("rm.queues.orders.require-exactly-once=true");

    assertThatThrownBy(() -> app.start(Unproxied.class))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContainingAll("Unproxied.on", "'orders'", "takes a DataSource");
  }

  @Test
  void aBadDestinationOrSelectorStopsStartUp() {
    assertThatThrownBy(() -> App.embedded().start(BadName.class))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContainingAll("BadName.on", "options");
    assertThatThrownBy(() -> App.embedded().start(BadSelector.class))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining("BadSelector.on");
  }

  @Test
  void anEndpointRegisteredInCodeIsCoveredToo() throws JMSException {
    try (App app = App.embedded().start(Programmatic.class)) {
      app.jms.convertAndSend("by-hand", "hello");

      assertThat(app.jms.receive("DLQ").getStringProperty("JMS_RM_DeadReason"))
          .isEqualTo("rejected");
    }
  }
}
