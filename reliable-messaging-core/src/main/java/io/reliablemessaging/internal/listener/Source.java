package io.reliablemessaging.internal.listener;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.selector.Selector;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.logging.LogFactory;
import org.springframework.jms.JmsException;
import org.springframework.jms.listener.AbstractMessageListenerContainer;

/** The queue or topic that a container listens to, and its settings. */
record Source(String name, boolean topic, QueuePolicy policy) {

  /**
   * Fails for a destination or selector that cannot be used, which a container would retry for
   * ever.
   */
  static Source of(AbstractMessageListenerContainer container, Engine engine, String listener) {
    try {
      RmDestination destination = RmDestination.from(destination(container));
      Selector.parse(container.getMessageSelector());
      String name = destination.name();
      if (destination.isTopic()) {
        engine.catalog().requireTopic(destination);
      }
      QueuePolicy policy =
          destination.isTopic()
              ? new QueuePolicies(engine.settings())
                  .resolveSubscription(name, container.isSubscriptionDurable(), Map.of())
              : engine.queue(name).policy();
      return new Source(name, destination.isTopic(), policy);
    } catch (JMSException | JmsException e) {
      throw new ConfigurationException(
          "Listener " + listener + " cannot consume. " + e.getMessage(),
          "Correct the listener's destination or selector, or declare it under rm.queues or rm.topics.",
          e);
    }
  }

  /** The application's resolver may map the name to another. */
  private static Destination destination(AbstractMessageListenerContainer container)
      throws JMSException {
    Destination given = container.getDestination();
    if (given != null) {
      return given;
    }
    String name = Objects.requireNonNullElse(container.getDestinationName(), "");
    // A pool would keep the connection, and the container could then give it no client id.
    ConnectionFactory factory =
        Engines.unpooled(Objects.requireNonNull(container.getConnectionFactory()));
    try (Connection connection = factory.createConnection()) {
      // A wrapper that shows no target may have such a pool inside.
      if (container.getClientId() != null && Engines.find(factory) == null) {
        offerClientId(connection, container.getClientId());
      }
      try (Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE)) {
        return container
            .getDestinationResolver()
            .resolveDestinationName(session, name, container.isPubSubDomain());
      }
    }
  }

  private static void offerClientId(Connection connection, String id) {
    try {
      connection.setClientID(id);
    } catch (JMSException e) {
      LogFactory.getLog(Source.class).debug("The container will ask for its client id again", e);
    }
  }

  @Override
  public String toString() {
    return (topic ? "topic '" : "queue '") + name + "'";
  }
}
