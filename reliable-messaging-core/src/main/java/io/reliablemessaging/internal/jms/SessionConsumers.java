package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.jms.RmConsumer.Source;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.QueueEntry;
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
  private final ReentrantLock turn = new ReentrantLock(true);

  private final AtomicInteger redeliveries = new AtomicInteger();

  SessionConsumers(RmSession session) {
    this.session = session;
  }

  RmConsumer open(RmDestination destination, @Nullable String selector, boolean noLocal)
      throws JMSException {
    if (destination.isTopic()) {
      return subscribe(SubscriptionType.PLAIN, destination, null, selector, noLocal);
    }
    Selector parsed = Selector.parse(selector);
    return register(
        destination,
        () -> {
          QueueEntry queue = session.connection().node().engine().queue(destination.name());
          return new Source(destination, queue, parsed, false, null);
        });
  }

  RmConsumer subscribe(
      SubscriptionType type,
      RmDestination topic,
      @Nullable String name,
      @Nullable String selector,
      boolean noLocal)
      throws JMSException {
    RmConnection connection = session.connection();
    Selector parsed = Selector.parse(selector);
    SubscriptionRequest request =
        new SubscriptionRequest(
            type,
            topic,
            connection.getClientID(),
            name,
            parsed,
            noLocal ? connection.requireOrigin() : null);
    return register(
        topic,
        () -> {
          Presence subscription = connection.node().topics().subscribe(request, connection::fail);
          return new Source(topic, subscription.queue(), parsed, noLocal, subscription);
        });
  }

  private RmConsumer register(RmDestination destination, Unchecked.Call<Source> source)
      throws JMSException {
    RmConnection connection = session.connection();
    if (destination.isTemporary()) {
      connection.temporaries().addConsumer(destination);
    }
    RmConsumer consumer;
    try {
      consumer = new RmConsumer(session, source.call());
    } catch (JMSException | RuntimeException e) {
      releaseTemporary(destination);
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

  void remove(RmConsumer consumer) {
    open.remove(consumer);
    releaseTemporary(consumer.source().destination());
    Presence subscription = consumer.source().subscription();
    if (subscription != null) {
      subscription.release();
    }
  }

  private void releaseTemporary(RmDestination destination) {
    if (destination.isTemporary()) {
      session.connection().temporaries().removeConsumer(destination);
    }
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

  void closeAll() {
    open.forEach(RmConsumer::close);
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

  ReentrantLock turn() {
    return turn;
  }

  /** How many times the session has rolled back or recovered. */
  int redeliveries() {
    return redeliveries.get();
  }
}
