package io.reliablemessaging.benchmark.workload;

import io.micrometer.observation.ObservationRegistry;
import jakarta.jms.ConnectionFactory;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.core.JmsTemplate;

/** The running application. Closing it fails if a message arrived that should not have. */
record App(ConfigurableApplicationContext context, String queue, Ledger ledger)
    implements AutoCloseable {
  /** How long a provider may make no progress before its workload fails. */
  static final Duration PATIENCE = Duration.ofSeconds(60);

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  JmsTemplate jms() {
    return context.getBean("jmsTemplate", JmsTemplate.class);
  }

  ConnectionFactory connectionFactory() {
    return Objects.requireNonNull(jms().getConnectionFactory());
  }

  JmsTemplate transactedJms() {
    JmsTemplate jms = new JmsTemplate(connectionFactory());
    jms.setSessionTransacted(true);
    context.getBeanProvider(ObservationRegistry.class).ifAvailable(jms::setObservationRegistry);
    return jms;
  }

  String url() {
    return "http://127.0.0.1:" + context.getEnvironment().getRequiredProperty("local.server.port");
  }

  /** Starts the JMS listeners. Any other kind runs for as long as the application does. */
  void startListeners() {
    context
        .getBeanProvider(JmsListenerEndpointRegistry.class)
        .ifAvailable(JmsListenerEndpointRegistry::start);
  }

  void stopListeners() throws InterruptedException {
    JmsListenerEndpointRegistry registry =
        context.getBeanProvider(JmsListenerEndpointRegistry.class).getIfAvailable();
    if (registry == null) {
      return;
    }
    CountDownLatch stopped = new CountDownLatch(1);
    registry.stop(stopped::countDown);
    if (!stopped.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
      throw new IllegalStateException("The listeners did not stop");
    }
  }

  /**
   * Waits for all that was sent, and gives the rate at which that many messages got through since
   * the start.
   */
  double rateOnceDelivered(int messages, long start) {
    ledger.await(ledger.sent(), PATIENCE);
    return messages * 1e9 / (ledger.lastDelivery() - start);
  }

  @Override
  public void close() {
    context.close();
    ledger.checkFaults();
  }
}
