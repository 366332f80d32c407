package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.listener.QueuedEventListener;
import io.reliablemessaging.testing.TestStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.jms.support.converter.JacksonJsonMessageConverter;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.destination.DestinationResolver;

/** How event listeners are found, and which of them stop start-up. */
@Timeout(60)
class EventStartTest {

  record Ping(int n) {}

  static class Pings {
    final List<Ping> got = new CopyOnWriteArrayList<>();

    @QueuedEventListener
    void on(Ping event) {
      got.add(event);
    }
  }

  static class Overloads {
    @QueuedEventListener
    void on(Ping event) {}

    @QueuedEventListener
    void on(String event) {}
  }

  static class TakesAnything {
    @QueuedEventListener
    void on(Object event) {}
  }

  static class TakesNothing {
    @QueuedEventListener
    void on() {}
  }

  static class Replies {
    @QueuedEventListener
    Ping on(Ping event) {
      return event;
    }
  }

  static class BadExpression {
    @QueuedEventListener(group = "#event.(")
    void on(Ping event) {}
  }

  static class BadId {
    @QueuedEventListener(id = "a,b")
    void on(Ping event) {}
  }

  static Stream<Arguments> refused() {
    return Stream.of(
        Arguments.of(Overloads.class, "both have the id 'Overloads.on'"),
        Arguments.of(TakesAnything.class, "TakesAnything.on cannot take a java.lang.Object"),
        Arguments.of(TakesNothing.class, "TakesNothing.on has no parameter"),
        Arguments.of(Replies.class, "Replies.on returns a value"),
        Arguments.of(BadExpression.class, "group of the event listener BadExpression.on"),
        Arguments.of(BadId.class, "'events.a,b' has a comma"));
  }

  @ParameterizedTest
  @MethodSource("refused")
  void aListenerThatCannotWorkStopsStartUp(Class<?> listener, String problem) {
    assertThatThrownBy(() -> App.embedded().start(listener).close())
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining(problem);
  }

  static class Seeder {
    Seeder(ApplicationEventPublisher events) {
      events.publishEvent(new Ping(1));
    }
  }

  @Test
  void anEventFromBeforeItsListenerExistsArrives() {
    try (App app = App.embedded().start(Seeder.class, Pings.class)) {
      App.until(() -> app.bean(Pings.class).got.contains(new Ping(1)));
    }
  }

  /** It asks for the client only so that the store closes after it. */
  record LastWords(ApplicationEventPublisher events, QueueClient queues) implements AutoCloseable {
    @Override
    public void close() {
      events.publishEvent(new Ping(1));
    }
  }

  @Test
  void anEventFromABeanThatIsBeingDestroyedIsStored() {
    try (App app = new App(Stack.jdbc(TestStore.POSTGRESQL)).start(LastWords.class, Pings.class)) {
      app.context.close();
      assertThat(app.unacknowledged("events.Pings.on")).isOne();
    }
  }

  static class OtherHabits {
    @Bean
    MessageConverter converter() {
      return new JacksonJsonMessageConverter();
    }

    @Bean
    DestinationResolver resolver() {
      return (session, name, topic) -> session.createTopic("elsewhere");
    }

    @Bean
    SimpleApplicationEventMulticaster applicationEventMulticaster() {
      var multicaster = new SimpleApplicationEventMulticaster();
      multicaster.setTaskExecutor(task -> new Thread(task).start());
      return multicaster;
    }
  }

  @Test
  void theApplicationsOtherMessagingChoicesDoNotReachEvents() {
    try (App app = new App(Stack.jdbc(TestStore.H2))) {
      app.with("spring.jms.pub-sub-domain=true", "spring.jms.subscription-durable=true");
      app.context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
      app.start(OtherHabits.class, Pings.class);
      OnEachStack.rolledBack(app.transaction(), () -> app.context.publishEvent(new Ping(1)));
      app.inTransaction(() -> app.context.publishEvent(new Ping(2)));
      app.awaitAcknowledged("events.Pings.on");
      assertThat(app.bean(Pings.class).got).containsExactly(new Ping(2));
    }
  }
}
