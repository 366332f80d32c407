package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.SessionWork;
import io.reliablemessaging.internal.engine.Shards;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmBytesMessage;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMapMessage;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.RmObjectMessage;
import io.reliablemessaging.internal.message.RmStreamMessage;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.topics.SubscriptionType;
import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.QueueReceiver;
import jakarta.jms.QueueSender;
import jakarta.jms.QueueSession;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSession;
import jakarta.jms.TopicSubscriber;
import java.io.Serializable;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** A session. Acknowledgements and transactions are the engine's {@link SessionWork}. */
final class RmSession implements QueueSession, TopicSession {

  /** What a session was made for. A QueueSession must refuse topic operations, and the reverse. */
  enum Domain {
    BOTH,
    QUEUES,
    TOPICS
  }

  final RmConnection connection;
  private final Domain domain;
  private final int mode;
  final SessionWork work;
  private final Callbacks completions;
  final SessionConsumers consumers = new SessionConsumers(this);
  private final Lifetime lifetime = new Lifetime("session");

  /** While this is set, producers add to it in place of sending. See {@link ClientSending}. */
  @Nullable List<Outgoing> gathered;

  RmSession(RmConnection connection, Domain domain, int mode) throws JMSException {
    checkMode(mode);
    this.connection = connection;
    this.domain = domain;
    this.mode = mode;
    this.work = new SessionWork(shards().isSplit() ? null : engine(), mode, connection::report);
    this.completions =
        new Callbacks(connection.node.callbackThreads, "A CompletionListener", shards().clock());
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
      // JmsTemplate asks after each send and receive, and one that succeeded must not seem to fail.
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
    checkNotInCallback("close its own session");
    halt();
    lifetime.end(
        () -> {
          work.close();
          consumers.closeAll();
          connection.remove(this);
        });
  }

  /** Ends delivery, and waits for receives, listeners and asynchronous sends in progress. */
  void halt() {
    consumers.haltAll();
    completions.awaitAll();
  }

  @Override
  public Message createMessage() throws JMSException {
    return limited(new RmMessage());
  }

  @Override
  public BytesMessage createBytesMessage() throws JMSException {
    return limited(new RmBytesMessage());
  }

  @Override
  public MapMessage createMapMessage() throws JMSException {
    return limited(new RmMapMessage());
  }

  @Override
  public StreamMessage createStreamMessage() throws JMSException {
    return limited(new RmStreamMessage());
  }

  @Override
  public ObjectMessage createObjectMessage() throws JMSException {
    return limited(new RmObjectMessage(shards().trusted()));
  }

  @Override
  public ObjectMessage createObjectMessage(@Nullable Serializable object) throws JMSException {
    ObjectMessage message = createObjectMessage();
    message.setObject(object);
    return message;
  }

  @Override
  public TextMessage createTextMessage() throws JMSException {
    return limited(new RmTextMessage());
  }

  @Override
  public TextMessage createTextMessage(@Nullable String text) throws JMSException {
    TextMessage message = createTextMessage();
    message.setText(text);
    return message;
  }

  private <T extends RmMessage> T limited(T message) throws JMSException {
    checkOpen();
    message.limitSize(sizeLimit());
    return message;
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
    return (Queue) RmDestination.named(name, false);
  }

  @Override
  public Topic createTopic(@Nullable String name) throws JMSException {
    checkTopics();
    return (Topic) RmDestination.named(name, true);
  }

  @Override
  public TemporaryQueue createTemporaryQueue() throws JMSException {
    checkQueues();
    return connection.temporaries(engine()).createQueue();
  }

  @Override
  public TemporaryTopic createTemporaryTopic() throws JMSException {
    checkTopics();
    return connection.temporaries(engine()).createTopic();
  }

  @Override
  public RmProducer createProducer(@Nullable Destination destination) throws JMSException {
    checkOpen();
    return new RmProducer(this, destination == null ? null : RmDestination.from(destination));
  }

  @Override
  public QueueSender createSender(@Nullable Queue queue) throws JMSException {
    return createProducer(queue);
  }

  @Override
  public TopicPublisher createPublisher(@Nullable Topic topic) throws JMSException {
    return createProducer(topic);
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
    return consumers.open(
        SubscriptionType.PLAIN, RmDestination.from(destination), null, selector, noLocal);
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

  private RmConsumer subscribe(
      SubscriptionType type,
      @Nullable Topic topic,
      @Nullable String name,
      @Nullable String selector,
      boolean noLocal)
      throws JMSException {
    checkTopics();
    return consumers.open(type, RmDestination.from(topic), name, selector, noLocal);
  }

  @Override
  public void unsubscribe(@Nullable String name) throws JMSException {
    checkTopics();
    connection.presences(engine()).unsubscribe(connection.getClientID(), name);
  }

  void checkOpen() throws JMSException {
    lifetime.checkOpen();
    connection.checkOpen();
  }

  private void checkQueues() throws JMSException {
    checkOpen();
    if (domain == Domain.TOPICS) {
      throw new IllegalStateException("A TopicSession cannot work with queues; use createSession");
    }
  }

  private void checkTopics() throws JMSException {
    checkOpen();
    if (domain == Domain.QUEUES) {
      throw new IllegalStateException("A QueueSession cannot work with topics; use createSession");
    }
  }

  void checkNotInCallback(String action) throws IllegalStateException {
    consumers.checkNotInListener(action);
    completions.checkNotInListener(action);
  }

  void awaitCompletions(String action) throws IllegalStateException {
    completions.checkNotInListener(action);
    completions.awaitAll();
  }

  /** Calls the listener when the send has an outcome and the earlier sends' listeners are done. */
  void complete(CompletableFuture<Void> stored, Message message, CompletionListener listener) {
    connection.track();
    completions.add(
        true,
        () -> {
          try {
            stored.join();
          } catch (CompletionException e) {
            listener.onException(message, e.getCause() instanceof Exception cause ? cause : e);
            return;
          }
          listener.onCompletion(message);
        });
  }

  /** The most bytes that a message may have. */
  long sizeLimit() {
    return shards().settings().getProducer().getMaxMessageSize().toBytes();
  }

  Shards shards() {
    return connection.node.shards;
  }

  /** The engine of the thread's shard. */
  Engine engine() throws JMSException {
    return shards().current();
  }
}
