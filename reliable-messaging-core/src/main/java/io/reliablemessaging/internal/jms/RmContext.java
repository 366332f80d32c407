package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.topics.SubscriptionType;
import jakarta.jms.BytesMessage;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The simplified API: one session, on a connection that closes with the last of its contexts. */
final class RmContext implements JMSContext {

  private final RmConnection connection;
  private final AtomicInteger openContexts;
  private final int sessionMode;
  private final Lifetime lifetime = new Lifetime("context");
  private boolean autoStart = true;

  /** Made on first use, because a client id can be set only before there is a session. */
  private volatile @Nullable RmSession session;

  RmContext(RmConnection connection, int sessionMode) throws JMSException {
    this(connection, new AtomicInteger(), sessionMode);
  }

  private RmContext(RmConnection connection, AtomicInteger openContexts, int sessionMode)
      throws JMSException {
    RmSession.checkMode(sessionMode);
    this.connection = connection;
    this.openContexts = openContexts;
    this.sessionMode = sessionMode;
    openContexts.incrementAndGet();
  }

  private RmConnection connection() throws JMSException {
    lifetime.checkOpen();
    return connection;
  }

  private RmSession session() throws JMSException {
    RmSession current = session;
    if (current == null) {
      current = connection().openSession(RmSession.Domain.BOTH, sessionMode);
      session = current;
    }
    return current;
  }

  private JMSConsumer consumer(Unchecked.Call<RmConsumer> open) {
    JMSConsumer consumer = new RmContextConsumer(Unchecked.get(open));
    if (autoStart) {
      start();
    }
    return consumer;
  }

  @Override
  public JMSContext createContext(int mode) {
    return Unchecked.get(() -> new RmContext(connection(), openContexts, mode));
  }

  @Override
  public void close() {
    Unchecked.run(this::closeSessionAndConnection);
  }

  private void closeSessionAndConnection() throws JMSException {
    RmSession current = session;
    if (current != null) {
      current.checkNotInCallback("close its own context");
      current.close();
    }
    lifetime.end(
        () -> {
          if (openContexts.decrementAndGet() == 0) {
            connection.close();
          }
        });
  }

  @Override
  public JMSProducer createProducer() {
    return Unchecked.get(() -> new RmContextProducer(session()));
  }

  @Override
  public @Nullable String getClientID() {
    return Unchecked.find(() -> connection().getClientID());
  }

  @Override
  public void setClientID(@Nullable String id) {
    Unchecked.run(() -> connection().setClientID(id));
  }

  @Override
  public ConnectionMetaData getMetaData() {
    return Unchecked.get(() -> connection().getMetaData());
  }

  @Override
  public @Nullable ExceptionListener getExceptionListener() {
    return Unchecked.find(() -> connection().getExceptionListener());
  }

  @Override
  public void setExceptionListener(@Nullable ExceptionListener listener) {
    Unchecked.run(() -> connection().setExceptionListener(listener));
  }

  @Override
  public void start() {
    Unchecked.run(() -> connection().start());
  }

  @Override
  public void stop() {
    Unchecked.run(() -> connection().stop());
  }

  @Override
  public void setAutoStart(boolean autoStart) {
    Unchecked.run(this::connection);
    this.autoStart = autoStart;
  }

  @Override
  public boolean getAutoStart() {
    Unchecked.run(this::connection);
    return autoStart;
  }

  @Override
  public int getSessionMode() {
    Unchecked.run(this::connection);
    return sessionMode;
  }

  @Override
  public boolean getTransacted() {
    return getSessionMode() == SESSION_TRANSACTED;
  }

  @Override
  public void commit() {
    Unchecked.run(() -> session().commit());
  }

  @Override
  public void rollback() {
    Unchecked.run(() -> session().rollback());
  }

  @Override
  public void recover() {
    Unchecked.run(() -> session().recover());
  }

  @Override
  public void acknowledge() {
    Unchecked.run(() -> session().acknowledge());
  }

  @Override
  public Message createMessage() {
    return Unchecked.get(() -> session().createMessage());
  }

  @Override
  public BytesMessage createBytesMessage() {
    return Unchecked.get(() -> session().createBytesMessage());
  }

  @Override
  public MapMessage createMapMessage() {
    return Unchecked.get(() -> session().createMapMessage());
  }

  @Override
  public StreamMessage createStreamMessage() {
    return Unchecked.get(() -> session().createStreamMessage());
  }

  @Override
  public ObjectMessage createObjectMessage() {
    return Unchecked.get(() -> session().createObjectMessage());
  }

  @Override
  public ObjectMessage createObjectMessage(@Nullable Serializable object) {
    return Unchecked.get(() -> session().createObjectMessage(object));
  }

  @Override
  public TextMessage createTextMessage() {
    return Unchecked.get(() -> session().createTextMessage());
  }

  @Override
  public TextMessage createTextMessage(@Nullable String text) {
    return Unchecked.get(() -> session().createTextMessage(text));
  }

  @Override
  public Queue createQueue(@Nullable String name) {
    return Unchecked.get(() -> session().createQueue(name));
  }

  @Override
  public Topic createTopic(@Nullable String name) {
    return Unchecked.get(() -> session().createTopic(name));
  }

  @Override
  public TemporaryQueue createTemporaryQueue() {
    return Unchecked.get(() -> session().createTemporaryQueue());
  }

  @Override
  public TemporaryTopic createTemporaryTopic() {
    return Unchecked.get(() -> session().createTemporaryTopic());
  }

  @Override
  public QueueBrowser createBrowser(@Nullable Queue queue) {
    return Unchecked.get(() -> session().createBrowser(queue));
  }

  @Override
  public QueueBrowser createBrowser(@Nullable Queue queue, @Nullable String selector) {
    return Unchecked.get(() -> session().createBrowser(queue, selector));
  }

  @Override
  public void unsubscribe(@Nullable String name) {
    Unchecked.run(() -> session().unsubscribe(name));
  }

  @Override
  public JMSConsumer createConsumer(@Nullable Destination destination) {
    return createConsumer(destination, null);
  }

  @Override
  public JMSConsumer createConsumer(@Nullable Destination destination, @Nullable String selector) {
    return createConsumer(destination, selector, false);
  }

  @Override
  public JMSConsumer createConsumer(
      @Nullable Destination destination, @Nullable String selector, boolean noLocal) {
    return consumer(() -> session().createConsumer(destination, selector, noLocal));
  }

  @Override
  public JMSConsumer createDurableConsumer(@Nullable Topic topic, @Nullable String name) {
    return createDurableConsumer(topic, name, null, false);
  }

  @Override
  public JMSConsumer createDurableConsumer(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector, boolean noLocal) {
    return consumer(
        () -> session().subscribe(SubscriptionType.DURABLE, topic, name, selector, noLocal));
  }

  @Override
  public JMSConsumer createSharedConsumer(@Nullable Topic topic, @Nullable String name) {
    return createSharedConsumer(topic, name, null);
  }

  @Override
  public JMSConsumer createSharedConsumer(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector) {
    return consumer(
        () -> session().subscribe(SubscriptionType.SHARED, topic, name, selector, false));
  }

  @Override
  public JMSConsumer createSharedDurableConsumer(@Nullable Topic topic, @Nullable String name) {
    return createSharedDurableConsumer(topic, name, null);
  }

  @Override
  public JMSConsumer createSharedDurableConsumer(
      @Nullable Topic topic, @Nullable String name, @Nullable String selector) {
    return consumer(
        () -> session().subscribe(SubscriptionType.SHARED_DURABLE, topic, name, selector, false));
  }
}
