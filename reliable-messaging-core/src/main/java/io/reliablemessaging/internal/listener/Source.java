package io.reliablemessaging.internal.listener;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.Shards;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.Keys;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.LogFactory;
import org.springframework.jms.JmsException;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.support.destination.DestinationResolver;

/** The queue or topic that a container listens to, and its settings. */
record Source(String name, boolean topic, QueuePolicy policy) {

  /**
   * Fails for a destination or selector that cannot be used, which a container would retry for
   * ever.
   */
  static Source of(AbstractMessageListenerContainer container, Shards shards, String listener) {
    try {
      RmDestination destination = RmDestination.from(destination(container));
      Selector.parse(container.getMessageSelector());
      String name = destination.name();
      if (shards.isSplit()) {
        return inShards(destination, container, shards);
      }
      Engine engine = shards.current();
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

  /** No store is asked, since any may be down, and a shard may come later. */
  private static Source inShards(
      RmDestination destination, AbstractMessageListenerContainer container, Shards shards)
      throws JMSException {
    destination.checkName();
    String name = destination.name();
    var policies = new QueuePolicies(shards.settings());
    if (destination.isTopic()) {
      return new Source(
          name,
          true,
          policies.resolveSubscription(name, container.isSubscriptionDurable(), Map.of()));
    }
    if (!policies.allowsNewQueue(name)
        && shards.engines().stream().noneMatch(engine -> engine.catalog().exists(Keys.of(name)))) {
      throw new InvalidDestinationException("There is no queue '%s'.".formatted(name));
    }
    QueuePolicy policy = policies.resolve(name, Map.of());
    if (policy.leadsElsewhere()) {
      throw new InvalidDestinationException("Queue '%s' leads to another system.".formatted(name));
    }
    return new Source(name, false, policy);
  }

  /** Only for a container whose listener gets a {@link GuardedListener}, which enters the shard. */
  static void serveAllShards(AbstractMessageListenerContainer container) {
    IntSupplier threads =
        container instanceof DefaultMessageListenerContainer polling
            ? polling::getMaxConcurrentConsumers
            : () -> 1;
    UnaryOperator<Destination> mark =
        given -> given instanceof RmDestination own ? own.inAllShards(threads) : given;
    Destination fixed = container.getDestination();
    if (fixed != null) {
      container.setDestination(mark.apply(fixed));
    }
    DestinationResolver resolver = container.getDestinationResolver();
    container.setDestinationResolver(
        (session, name, topic) ->
            mark.apply(resolver.resolveDestinationName(session, name, topic)));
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
