package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.SessionWork;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.topics.SubscriptionType;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.QueueReceiver;
import jakarta.jms.QueueSender;
import jakarta.jms.QueueSession;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSession;
import jakarta.jms.TopicSubscriber;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A session. Acknowledgements and transactions are the engine's {@link SessionWork}. */
final class RmSession extends SessionMessages implements QueueSession, TopicSession {

  private final RmConnection connection;
  private final Domain domain;
  private final int mode;
  private final SessionWork work;
  private final SessionConsumers consumers = new SessionConsumers(this);
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile @Nullable Completions completions;

  RmSession(RmConnection connection, Domain domain, int mode) throws JMSException {
    checkMode(mode);
    this.connection = connection;
    this.domain = domain;
    this.mode = mode;
    this.work = connection.node().engine().openSession(mode, connection::report);
  }

  static void checkMode(int mode) throws JMSException {
    if (mode < SESSION_TRANSACTED || mode > DUPS_OK_ACKNOWLEDGE) {
      throw new JMSException(
          "Unknown session mode "
              + mode
              + ". Use SESSION_TRANSACTED, AUTO_ACKNOWLEDGE, CLIENT_ACKNOWLEDGE or"
              + " DUPS_OK_ACKNOWLEDGE.");
    }
  }

  @Override
  public boolean getTransacted() throws JMSException {
    return getAcknowledgeMode() == SESSION_TRANSACTED;
  }

  @Override
  public int getAcknowledgeMode() throws JMSException {
    try {
      checkOpen();
    } catch (IllegalStateException closedAlready) {
      // JmsTemplate asks after each send and receive, which must not then seem to have failed.
      if (!connection.isClosedByProvider()) {
        throw closedAlready;
      }
    }
    return mode;
  }

  @Override
  public void commit() throws JMSException {
    prepareToEndTransaction("commit its own session");
    // Spring commits a session after the transaction that has already stored its sends.
    if (!work.isSettled()) {
      checkOpen();
    }
    work.commit();
  }

  @Override
  public void rollback() throws JMSException {
    checkOpen();
    prepareToEndTransaction("roll back its own session");
    work.rollback();
    consumers.afterRedelivery();
  }

  private void prepareToEndTransaction(String action) throws JMSException {
    if (!getTransacted()) {
      throw new IllegalStateException("The session is not transacted");
    }
    awaitCompletions(action);
  }

  @Override
  public void recover() throws JMSException {
    checkOpen();
    if (getTransacted()) {
      throw new IllegalStateException("A transacted session cannot recover; call rollback");
    }
    work.recover();
    consumers.afterRedelivery();
  }

  void acknowledge() throws JMSException {
    checkOpen();
    work.acknowledge();
  }

  @Override
  public void close() throws JMSException {
    if (closed.get()) {
      return;
    }
    checkNotInCallback("close its own session");
    quiesce();
    if (closed.compareAndSet(false, true)) {
      work.close();
      consumers.closeAll();
      connection.remove(this);
    }
  }

  /** Ends delivery, and waits for receives, listeners and asynchronous sends in progress. */
  void quiesce() {
    consumers.haltAll();
    Completions pending = completions;
    if (pending != null) {
      pending.awaitAll();
    }
  }

  @Override
  public @Nullable MessageListener getMessageListener() throws JMSException {
    checkOpen();
    return null;
  }

  @Override
  public void setMessageListener(@Nullable MessageListener listener) throws JMSException {
    checkOpen();
    if (listener != null) {
      throw new IllegalStateException(WithoutConnectionConsumers.OUT_OF_SCOPE);
    }
  }

  @Override
  public void run() {
    throw new UnsupportedOperationException(WithoutConnectionConsumers.OUT_OF_SCOPE);
  }

  @Override
  public Queue createQueue(@Nullable String name) throws JMSException {
    checkQueues();
    return Destinations.queue(name);
  }

  @Override
  public Topic createTopic(@Nullable String name) throws JMSException {
    checkTopics();
    return Destinations.topic(name);
  }

  @Override
  public TemporaryQueue createTemporaryQueue() throws JMSException {
    checkQueues();
    return connection.temporaries().createQueue();
  }

  @Override
  public TemporaryTopic createTemporaryTopic() throws JMSException {
    checkTopics();
    return connection.temporaries().createTopic();
  }

  @Override
  public MessageProducer createProducer(@Nullable Destination destination) throws JMSException {
    return producer(destination);
  }

  @Override
  public QueueSender createSender(@Nullable Queue queue) throws JMSException {
    return producer(queue);
  }

  @Override
  public TopicPublisher createPublisher(@Nullable Topic topic) throws JMSException {
    return producer(topic);
  }

  RmProducer producer(@Nullable Destination destination) throws JMSException {
    checkOpen();
    return new RmProducer(this, destination == null ? null : RmDestination.from(destination));
  }

  @Override
  public QueueBrowser createBrowser(@Nullable Queue queue) throws JMSException {
    return createBrowser(queue, null);
  }

  @Override
  public QueueBrowser createBrowser(@Nullable Queue queue, @Nullable String selector)
      throws JMSException {
    checkQueues();
    return new RmBrowser(this, RmDestination.from(queue), selector);
  }

  @Override
  public MessageConsumer createConsumer(@Nullable Destination destination) throws JMSException {
    return createConsumer(destination, null);
  }

  @Override
  public MessageConsumer createConsumer(
      @Nullable Destination destination, @Nullable String selector) throws JMSException {
    return createConsumer(destination, selector, false);
  }

  @Override
  public RmConsumer createConsumer(
      @Nullable Destination destination, @Nullable String selector, boolean noLocal)
      throws JMSException {
    checkOpen();
    return consumers.open(RmDestination.from(destination), selector, noLocal);
  }

  @Override
  public QueueReceiver createReceiver(@Nullable Queue queue) throws JMSException {
    return createReceiver(queue, null);
  }

  @Override
  public QueueReceiver createReceiver(@Nullable Queue queue, @Nullable String selector)
      throws JMSException {
    return createConsumer(queue, selector, false);
  }

  @Override
  public TopicSubscriber createSubscriber(@Nullable Topic topic) throws JMSException {
    return createSubscriber(topic, null, false);
  }

  @Override
  public TopicSubscriber createSubscriber(
      @Nullable Topic topic, @Nullable String selector, boolean noLocal) throws JMSException {
    return createConsumer(topic, selector, noLocal);
  }

  @Override
  public TopicSubscriber createDurableSubscriber(@Nullable Topic topic, @Nullable String name)
      throws JMSException {
    return createDurableSubscriber(topic, name, null, false);
  }

  @Override
  public TopicSubscriber createDurableSubscriber(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector, boolean noLocal)
      throws JMSException {
    return subscribe(SubscriptionType.DURABLE, topic, name, selector, noLocal);
  }

  @Override
  public MessageConsumer createDurableConsumer(@Nullable Topic topic, @Nullable String name)
      throws JMSException {
    return createDurableConsumer(topic, name, null, false);
  }

  @Override
  public MessageConsumer createDurableConsumer(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector, boolean noLocal)
      throws JMSException {
    return subscribe(SubscriptionType.DURABLE, topic, name, selector, noLocal);
  }

  @Override
  public MessageConsumer createSharedConsumer(@Nullable Topic topic, @Nullable String name)
      throws JMSException {
    return createSharedConsumer(topic, name, null);
  }

  @Override
  public MessageConsumer createSharedConsumer(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector) throws JMSException {
    return subscribe(SubscriptionType.SHARED, topic, name, selector, false);
  }

  @Override
  public MessageConsumer createSharedDurableConsumer(@Nullable Topic topic, @Nullable String name)
      throws JMSException {
    return createSharedDurableConsumer(topic, name, null);
  }

  @Override
  public MessageConsumer createSharedDurableConsumer(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector) throws JMSException {
    return subscribe(SubscriptionType.SHARED_DURABLE, topic, name, selector, false);
  }

  RmConsumer subscribe(
      SubscriptionType type,
      @Nullable Topic topic,
      @Nullable String name,
      @Nullable String selector,
      boolean noLocal)
      throws JMSException {
    checkTopics();
    return consumers.subscribe(type, RmDestination.from(topic), name, selector, noLocal);
  }

  @Override
  public void unsubscribe(@Nullable String name) throws JMSException {
    checkTopics();
    connection.node().topics().unsubscribe(connection.getClientID(), name);
  }

  @Override
  void checkOpen() throws JMSException {
    if (closed.get()) {
      throw new IllegalStateException("The session is closed");
    }
    connection.checkOpen();
  }

  private void checkQueues() throws JMSException {
    checkOpen();
    domain.checkQueues();
  }

  private void checkTopics() throws JMSException {
    checkOpen();
    domain.checkTopics();
  }

  void checkNotInCallback(String action) throws IllegalStateException {
    consumers.checkNotInListener(action);
    Completions pending = completions;
    if (pending != null) {
      pending.checkNotInListener(action);
    }
  }

  void awaitCompletions(String action) throws IllegalStateException {
    Completions pending = completions;
    if (pending != null) {
      pending.checkNotInListener(action);
      pending.awaitAll();
    }
  }

  /** Called by the session's thread of control only. */
  Completions completions() {
    Completions pending = completions;
    if (pending == null) {
      pending = new Completions(connection.node().callbacks());
      completions = pending;
      connection.track();
    }
    return pending;
  }

  @Override
  TrustedClasses trustedClasses() {
    return connection.node().engine().messages().trusted();
  }

  RmConnection connection() {
    return connection;
  }

  SessionWork work() {
    return work;
  }

  SessionConsumers consumers() {
    return consumers;
  }
}
