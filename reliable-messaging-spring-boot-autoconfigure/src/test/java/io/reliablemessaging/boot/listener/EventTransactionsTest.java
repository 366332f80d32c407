package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.listener.QueuedEventListener;
import io.reliablemessaging.testing.TestStore;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.transaction.annotation.Transactional;

/** Events in the transactions of their publisher and of their listeners. */
@Timeout(90)
class EventTransactionsTest {

  record OrderPlaced(String name) {}

  static class Listeners {
    private final Set<String> failed = ConcurrentHashMap.newKeySet();
    @Autowired App app;

    @QueuedEventListener(id = "invoicing")
    @Transactional
    void invoice(OrderPlaced event) {
      app.write("invoice " + event.name());
      if (failed.add(event.name())) {
        throw new IllegalStateException("the first attempt");
      }
    }

    @QueuedEventListener
    @Transactional
    void ship(OrderPlaced event) {
      app.write("shipment " + event.name());
    }
  }

  static Stream<Stack> stacks() {
    return Stream.concat(
        OnEachServer.stacks(), Stream.of(new Stack(TestStore.H2, true, true, false, true)));
  }

  @ParameterizedTest
  @MethodSource("stacks")
  void eachListenerHasItsEffectOnceForACommittedEventAndNeverForARolledBackOne(Stack stack) {
    try (App app = new App(stack).with("spring.jms.listener.auto-startup=false")) {
      app.context.getBeanFactory().registerResolvableDependency(App.class, app);
      app.start(Listeners.class);
      OnEachStack.rolledBack(
          app.transaction(), () -> app.context.publishEvent(new OrderPlaced("undone")));
      app.inTransaction(
          () -> {
            app.write("order");
            app.context.publishEvent(new OrderPlaced("kept"));
            assertThat(app.unacknowledged("events.invoicing")).isZero();
          });
      assertThat(app.unacknowledged("events.invoicing")).isOne();

      for (String queue : new String[] {"events.invoicing", "events.Listeners.ship"}) {
        app.container(queue).start();
        app.awaitAcknowledged(queue);
        assertThat(app.listenerOn(queue).guarantee()).isEqualTo("exactly-once");
      }
      assertThat(app.written("invoice kept")).isOne();
      assertThat(app.written("shipment kept")).isOne();
      assertThat(app.count("select count(*) from effect")).isEqualTo(3);
      assertThat(app.scripts.errors).hasSize(1);
    }
  }
}
