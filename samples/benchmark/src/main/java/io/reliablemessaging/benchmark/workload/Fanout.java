package io.reliablemessaging.benchmark.workload;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.Objects;
import org.springframework.boot.jms.ConnectionFactoryUnwrapper;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.listener.AbstractJmsListeningContainer;

/**
 * A topic with four durable subscriptions. The rate counts sends, so there are four times as many
 * deliveries.
 */
final class Fanout {
  private static final int SUBSCRIPTIONS = 4;

  record Subscribers(Ledger ledger) {
    @JmsListener(destination = Listeners.QUEUE, subscription = "s0", id = "s0")
    void first(String body) {
      ledger.deliver(body, 0);
    }

    @JmsListener(destination = Listeners.QUEUE, subscription = "s1", id = "s1")
    void second(String body) {
      ledger.deliver(body, 1);
    }

    @JmsListener(destination = Listeners.QUEUE, subscription = "s2", id = "s2")
    void third(String body) {
      ledger.deliver(body, 2);
    }

    @JmsListener(destination = Listeners.QUEUE, subscription = "s3", id = "s3")
    void fourth(String body) {
      ledger.deliver(body, 3);
    }
  }

  private Fanout() {}

  static void run(Run run) throws Exception {
    AppBuilder builder =
        run.app()
            .listeners(Subscribers.class)
            .with("spring.jms.pub-sub-domain=true", "spring.jms.subscription-durable=true")
            .ledger(new Ledger(run.options().bodySize(), SUBSCRIPTIONS));
    try (App app = builder.start()) {
      for (int i = 0; i < SUBSCRIPTIONS; i++) {
        subscribe(app, "s" + i);
      }
      run.reportRate(Measures.steadyRate(run, app, Traffic.FANIN));
    }
  }

  /** A container subscribes some time after it starts, which would miss the first messages. */
  private static void subscribe(App app, String name) throws JMSException {
    String clientId = app.queue() + "-" + name;
    try (Connection connection =
        ConnectionFactoryUnwrapper.unwrapCaching(app.connectionFactory()).createConnection()) {
      connection.setClientID(clientId);
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      session.createDurableSubscriber(session.createTopic(app.queue()), name).close();
    }
    Object container = app.bean(JmsListenerEndpointRegistry.class).getListenerContainer(name);
    ((AbstractJmsListeningContainer) Objects.requireNonNull(container)).setClientId(clientId);
  }
}
