package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One node's part in topics and client ids. Thread-safe. An {@code onLoss} action runs if what was
 * held is taken away, and must not block.
 */
public final class Topics {

  private final Catalog catalog;
  private final Routes routes;
  private final Presences presences;

  /** Subscriptions that every publisher is known to see, so that joining one costs no wait. */
  private final Set<QueueEntry> announced =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  public Topics(Engine engine) {
    this.catalog = engine.catalog();
    this.routes = new Routes(engine);
    this.presences = new Presences(engine);
    presences.start();
  }

  /** The queues of the subscriptions that take this message. */
  public List<QueueEntry> route(RmDestination topic, RmMessage message, @Nullable String origin)
      throws JMSException {
    return routes.match(topic, message, origin);
  }

  /** Every publish that begins after this returns, on any node, reaches the subscription. */
  public Presence subscribe(SubscriptionRequest request, Consumer<JMSException> onLoss)
      throws JMSException {
    request.check();
    routes.requireUsable(request.topic());
    Presence presence =
        presences.acquire(
            rules -> rules.subscribe(request),
            queue -> new Presence(presences, queue.id(), catalog.remember(queue), onLoss));
    if (!announced.contains(presence.queue())) {
      routes.announce();
      announced.add(presence.queue());
    }
    return presence;
  }

  public void unsubscribe(@Nullable String clientId, @Nullable String name) throws JMSException {
    if (name == null) {
      throw new InvalidDestinationException("The subscription name is null");
    }
    presences.change(rules -> rules.unsubscribe(clientId, name));
  }

  public Presence takeClientId(@Nullable String clientId, Consumer<JMSException> onLoss)
      throws JMSException {
    if (clientId == null || clientId.isEmpty()) {
      throw new InvalidClientIDException("A client id must not be empty");
    }
    // No queue's name has a question mark, so this is no queue's key.
    long key = Keys.of("client?" + clientId);
    return presences.acquireClientId(key, clientId, onLoss);
  }

  public void close() {
    presences.close();
  }
}
