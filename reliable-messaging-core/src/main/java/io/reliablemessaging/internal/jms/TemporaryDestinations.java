package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmTemporaryQueue;
import io.reliablemessaging.internal.message.RmTemporaryTopic;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.util.Collection;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The temporary destinations of one connection, which alone may consume them. A temporary topic is
 * only a name: the store holds nothing for it but its subscriptions.
 */
final class TemporaryDestinations {

  private final Engine engine;
  private final Map<RmDestination, Integer> consumerCounts = new ConcurrentHashMap<>();

  TemporaryDestinations(Engine engine) {
    this.engine = engine;
  }

  RmTemporaryQueue createQueue() throws JMSException {
    QueueEntry queue = Engine.call(engine.catalog()::createTemporary);
    engine.lane(queue).consumers().created(queue);
    String name = queue.name();
    return own(new RmTemporaryQueue(name, () -> delete(new RmTemporaryQueue(name, null))));
  }

  RmTemporaryTopic createTopic() {
    String name = RmDestination.TEMPORARY_PREFIX + UUID.randomUUID();
    return own(new RmTemporaryTopic(name, () -> delete(new RmTemporaryTopic(name, null))));
  }

  private <D extends RmDestination> D own(D destination) {
    consumerCounts.put(destination, 0);
    return destination;
  }

  void addConsumer(RmDestination destination) throws InvalidDestinationException {
    if (consumerCounts.computeIfPresent(destination, (key, count) -> count + 1) == null) {
      throw new InvalidDestinationException(
          destination.name()
              + " was deleted or belongs to another connection. Only the connection that created a"
              + " temporary destination can consume it.");
    }
  }

  void removeConsumer(RmDestination destination) {
    consumerCounts.computeIfPresent(destination, (key, count) -> count - 1);
  }

  /** Tries every one, and then throws the first failure. */
  static void deleteAll(Collection<TemporaryDestinations> ofStores) throws JMSException {
    JMSException first = null;
    for (TemporaryDestinations own : ofStores) {
      for (RmDestination destination : own.consumerCounts.keySet()) {
        try {
          own.delete(destination);
        } catch (JMSException e) {
          if (first == null) {
            first = e;
          } else {
            first.addSuppressed(e);
          }
        }
      }
    }
    if (first != null) {
      throw first;
    }
  }

  private void delete(RmDestination destination) throws JMSException {
    if (consumerCounts.remove(destination, 0)) {
      QueueEntry queue = engine.catalog().known(Keys.of(destination.name()));
      if (queue != null && !destination.isTopic()) {
        try {
          engine.catalog().delete(queue);
        } catch (StoreException e) {
          throw e.toJmsException();
        }
      }
    } else if (consumerCounts.containsKey(destination)) {
      throw new IllegalStateException(
          destination.name() + " has an open consumer; close it before deleting the destination");
    }
  }
}
