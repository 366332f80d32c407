package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.listener.RetryAfterException;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import org.springframework.boot.jms.ConnectionFactoryUnwrapper;
import org.springframework.boot.jms.autoconfigure.DefaultJmsListenerContainerFactoryConfigurer;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;

/** The listeners of the workloads that use no database. Each class has eight threads. */
final class Listeners {
  static final String QUEUE = "${benchmark.queue}";
  static final String THREADS = "8-8";
  static final int SLOW_MILLIS = 20;

  /** A payload that travels as JSON. */
  public record Order(int customer, String note) {}

  private Listeners() {}

  static String region(int number) {
    return number % 2 == 0 ? "east" : "west";
  }

  record Plain(Ledger ledger) {
    @JmsListener(destination = QUEUE, concurrency = THREADS)
    void on(String body) {
      ledger.deliver(body);
    }
  }

  record Slow(Ledger ledger) {
    @JmsListener(destination = QUEUE, concurrency = THREADS)
    void on(String body) throws InterruptedException {
      Thread.sleep(SLOW_MILLIS);
      ledger.deliver(body);
    }
  }

  record Json(Ledger ledger) {
    @JmsListener(destination = QUEUE, concurrency = THREADS)
    void on(Order order) {
      ledger.deliver(order.note());
    }
  }

  static class Echo {
    @JmsListener(destination = QUEUE, concurrency = THREADS)
    String on(String body) {
      return body;
    }
  }

  record Regions(Ledger ledger) {
    @JmsListener(destination = QUEUE, concurrency = "4-4", selector = "region = 'east'")
    void east(String body) {
      deliver(body, "east");
    }

    @JmsListener(destination = QUEUE, concurrency = "4-4", selector = "region = 'west'")
    void west(String body) {
      deliver(body, "west");
    }

    private void deliver(String body, String region) {
      if (!region(Ledger.number(body)).equals(region)) {
        ledger.fault("A message reached a listener whose selector it does not match");
      }
      ledger.deliver(body);
    }
  }

  /** Checks the order within each group. A group named {@value #STUCK} always fails. */
  static class Groups {
    static final String STUCK = "stuck";

    private final Ledger ledger;
    private final GroupOrder order;

    Groups(Ledger ledger) {
      this.ledger = ledger;
      this.order = new GroupOrder(ledger, Traffic.FANIN.threads() * Senders.GROUPS_PER_THREAD);
    }

    @JmsListener(destination = QUEUE, concurrency = THREADS)
    void on(TextMessage message) throws JMSException {
      String group = message.getStringProperty(Senders.GROUP_ID);
      if (STUCK.equals(group)) {
        throw new IllegalStateException("This group is stuck on purpose");
      }
      String body = message.getText();
      order.check(group, body);
      ledger.deliver(body);
    }
  }

  /** Checks the order within each group, and retries one message in twenty once. */
  static class Mixed {
    private final Ledger ledger;
    private final GroupOrder order;

    Mixed(Ledger ledger) {
      this.ledger = ledger;
      this.order = new GroupOrder(ledger, Traffic.FANIN.threads() * Senders.GROUPS_PER_THREAD);
    }

    @JmsListener(destination = QUEUE, concurrency = THREADS)
    void on(TextMessage message) throws JMSException {
      String body = message.getText();
      if (Ledger.number(body) % 20 == 0 && !message.getJMSRedelivered()) {
        throw new RetryAfterException(Duration.ofMillis(1), "This is retried on purpose");
      }
      String group = message.getStringProperty(Senders.GROUP_ID);
      if (group != null) {
        order.check(group, body);
      }
      ledger.deliver(body);
    }
  }

  /** The container factory that an application declares for itself. */
  static class StockFactory {
    @Bean
    DefaultJmsListenerContainerFactory jmsListenerContainerFactory(
        DefaultJmsListenerContainerFactoryConfigurer configurer, ConnectionFactory connections) {
      DefaultJmsListenerContainerFactory factory = new DefaultJmsListenerContainerFactory();
      configurer.configure(factory, ConnectionFactoryUnwrapper.unwrapCaching(connections));
      return factory;
    }
  }
}
