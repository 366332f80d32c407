package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Feeding;
import io.reliablemessaging.internal.engine.ShardFeeding;
import io.reliablemessaging.internal.engine.ShardSet;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.topics.Presence;
import io.reliablemessaging.internal.topics.Presences;
import io.reliablemessaging.internal.topics.SubscriptionRequest;
import io.reliablemessaging.internal.topics.SubscriptionType;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The consumers of one session. */
final class SessionConsumers {

  private final RmSession session;
  private final List<RmConsumer> open = new CopyOnWriteArrayList<>();

  /** Held around each listener call, since a session's listeners run one at a time. */
  final ReentrantLock turn = new ReentrantLock(true);

  private final AtomicInteger redeliveries = new AtomicInteger();

  SessionConsumers(RmSession session) {
    this.session = session;
  }

  /** A consumer of a queue is {@code PLAIN}, like that of a subscription without a name. */
  RmConsumer open(
      SubscriptionType type,
      RmDestination destination,
      @Nullable String name,
      @Nullable String selectorText,
      boolean noLocal)
      throws JMSException {
    RmConnection connection = session.connection;
    Selector selector = Selector.parse(selectorText);
    boolean subscribes = destination.isTopic() || type != SubscriptionType.PLAIN;
    SubscriptionRequest request =
        subscribes
            ? new SubscriptionRequest(
                type,
                destination,
                connection.getClientID(),
                name,
                selector,
                noLocal ? connection.requireOrigin() : null)
            : null;
    TemporaryDestinations temporaries =
        destination.isTemporary() ? connection.temporaries(session.engine()) : null;
    Runnable onClose =
        temporaries == null ? () -> {} : () -> temporaries.removeConsumer(destination);
    if (temporaries != null) {
      temporaries.addConsumer(destination);
    }
    RmConsumer consumer;
    try {
      Feeding feeding = feeding(destination, request, selector);
      consumer =
          new RmConsumer(session, destination, selector, noLocal && subscribes, feeding, onClose);
    } catch (JMSException | RuntimeException e) {
      onClose.run();
      throw e;
    }
    open.add(consumer);
    connection.track();
    try {
      session.checkOpen();
    } catch (JMSException e) {
      // Another thread closed the session meanwhile, and may have missed this consumer.
      consumer.close();
      throw e;
    }
    consumer.followConnection();
    return consumer;
  }

  private Feeding feeding(
      RmDestination destination, @Nullable SubscriptionRequest request, @Nullable Selector selector)
      throws JMSException {
    Feeding.Joiner joiner =
        (engine, onLoss) -> {
          if (request == null) {
            return new Feeding.Source(engine.queue(destination.name()), () -> {});
          }
          Presences presences = session.connection.presences(engine);
          Presence presence = presences.subscribe(request, onLoss);
          return new Feeding.Source(presence.queue(), () -> presences.release(presence));
        };
    // A subscription's selector was applied when each message was published.
    Selector applied = request == null ? selector : null;
    if (!(session.shards() instanceof ShardSet shards)) {
      Engine engine = session.engine();
      return Feeding.of(engine, joiner.join(engine, session.connection::fail), applied);
    }
    if (request != null) {
      request.check();
    }
    Object key =
        request == null
            ? List.of(destination.name(), selector == null ? "" : selector.text())
            : request.type() == SubscriptionType.PLAIN
                ? new Object()
                : Arrays.asList(request.type(), request.clientId(), request.name());
    Engine only = destination.isTemporary() ? session.engine() : null;
    return new ShardFeeding(
        shards, new ShardFeeding.Request(destination, key, applied, only, joiner), session.work);
  }

  void remove(RmConsumer consumer) {
    open.remove(consumer);
  }

  void afterRedelivery() {
    redeliveries.incrementAndGet();
  }

  void followConnection() {
    open.forEach(RmConsumer::followConnection);
  }

  void haltAll() {
    open.forEach(RmConsumer::halt);
    // A listener that has closed its own consumer may still be running.
    awaitListener();
  }

  void closeAll() throws JMSException {
    for (RmConsumer consumer : open) {
      consumer.close();
    }
  }

  void awaitListener() {
    turn.lock();
    turn.unlock();
  }

  void checkNotInListener(String action) throws IllegalStateException {
    if (turn.isHeldByCurrentThread()) {
      throw new IllegalStateException("A MessageListener must not " + action);
    }
  }

  /** How many times the session has rolled back or recovered. */
  int redeliveries() {
    return redeliveries.get();
  }
}
