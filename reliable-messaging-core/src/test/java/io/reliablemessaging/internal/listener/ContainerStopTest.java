package io.reliablemessaging.internal.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.MessageListener;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jms.core.JmsTemplate;

/** A context that closes waits for each container's callback, or else for 30 seconds. */
class ContainerStopTest {

  @Test
  void aStopCallsBackOnceWhenNoListenerRunsEvenStraightAfterAStart() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    var heard = new CompletableFuture<Void>();
    var proceed = new CompletableFuture<Void>();
    var callbacks = new AtomicInteger();
    try (var database = TestDatabase.create(TestStore.POSTGRESQL);
        var node = new ReliableMessagingConnectionFactory(settings, database.dataSource())) {
      var container = new ReliableListenerContainer();
      container.setConnectionFactory(node);
      container.setDestinationName("orders");
      container.setMessageListener(
          (MessageListener)
              message -> {
                heard.complete(null);
                proceed.join();
              });
      container.afterPropertiesSet();
      try {
        container.start();
        new JmsTemplate(node).convertAndSend("orders", "1");
        until(heard::isDone);
        // The provider's connection may wait for the listener.
        var stopping = CompletableFuture.runAsync(() -> container.stop(callbacks::incrementAndGet));
        until(() -> !container.isRunning());
        assertThat(callbacks).hasValue(0);
        proceed.complete(null);
        until(() -> stopping.isDone() && callbacks.get() == 1);

        // The lock keeps the container's thread from waking between the start and the stop.
        var lock = (Lock) new DirectFieldAccessor(container).getPropertyValue("lifecycleLock");
        lock.lock();
        try {
          container.start();
          container.stop(callbacks::incrementAndGet);
        } finally {
          lock.unlock();
        }
        until(() -> callbacks.get() == 2);
      } finally {
        proceed.complete(null);
        container.shutdown();
      }
      assertThat(callbacks).hasValue(2);
    }
  }

  private static void until(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(20)).until(condition);
  }
}
