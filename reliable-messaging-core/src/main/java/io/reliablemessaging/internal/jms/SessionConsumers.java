package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.topics.Presence;
import io.reliablemessaging.internal.topics.SubscriptionRequest;
import io.reliablemessaging.internal.topics.SubscriptionType;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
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
    if (destination.isTemporary()) {
      connection.temporaries().addConsumer(destination);
    }
    RmConsumer consumer;
    try {
      Presence subscription = null;
      if (destination.isTopic() || type != SubscriptionType.PLAIN) {
        String ignored = noLocal ? connection.requireOrigin() : null;
        var request =
            new SubscriptionRequest(
                type, destination, connection.getClientID(), name, selector, ignored);
        subscription = connection.node.presences.subscribe(request, connection::fail);
      }
      consumer = new RmConsumer(session, destination, selector, noLocal, subscription);
    } catch (JMSException | RuntimeException e) {
      release(destination, null);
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

  /** Gives up what {@link #open} took. */
  void release(RmDestination destination, @Nullable Presence subscription) {
    if (destination.isTemporary()) {
      session.connection.temporaries().removeConsumer(destination);
    }
    if (subscription != null) {
      session.connection.node.presences.release(subscription);
    }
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
