package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.QueueSender;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A producer: default send options and, perhaps, a destination. Its session does not track it. */
final class RmProducer implements QueueSender, TopicPublisher {

  private final RmSession session;
  private final @Nullable RmDestination fixedDestination;
  private int deliveryMode = Message.DEFAULT_DELIVERY_MODE;
  private int priority = Message.DEFAULT_PRIORITY;
  private long timeToLive = Message.DEFAULT_TIME_TO_LIVE;
  private long deliveryDelay = Message.DEFAULT_DELIVERY_DELAY;
  private boolean disableMessageId;
  private boolean disableMessageTimestamp;
  private boolean closed;

  RmProducer(RmSession session, @Nullable RmDestination fixedDestination) {
    this.session = session;
    this.fixedDestination = fixedDestination;
  }

  @Override
  public void send(Message message) throws JMSException {
    send(message, deliveryMode, priority, timeToLive);
  }

  @Override
  public void send(Message message, int deliveryMode, int priority, long timeToLive)
      throws JMSException {
    dispatch(fixed(), message, deliveryMode, priority, timeToLive, null);
  }

  @Override
  public void send(@Nullable Destination destination, Message message) throws JMSException {
    send(destination, message, deliveryMode, priority, timeToLive);
  }

  @Override
  public void send(
      @Nullable Destination destination,
      Message message,
      int deliveryMode,
      int priority,
      long timeToLive)
      throws JMSException {
    dispatch(given(destination), message, deliveryMode, priority, timeToLive, null);
  }

  @Override
  public void send(Message message, @Nullable CompletionListener listener) throws JMSException {
    send(message, deliveryMode, priority, timeToLive, listener);
  }

  @Override
  public void send(
      Message message,
      int deliveryMode,
      int priority,
      long timeToLive,
      @Nullable CompletionListener listener)
      throws JMSException {
    dispatch(fixed(), message, deliveryMode, priority, timeToLive, require(listener));
  }

  @Override
  public void send(
      @Nullable Destination destination, Message message, @Nullable CompletionListener listener)
      throws JMSException {
    send(destination, message, deliveryMode, priority, timeToLive, listener);
  }

  @Override
  public void send(
      @Nullable Destination destination,
      Message message,
      int deliveryMode,
      int priority,
      long timeToLive,
      @Nullable CompletionListener listener)
      throws JMSException {
    dispatch(given(destination), message, deliveryMode, priority, timeToLive, require(listener));
  }

  @Override
  public void send(@Nullable Queue queue, Message message) throws JMSException {
    send((Destination) queue, message);
  }

  @Override
  public void send(
      @Nullable Queue queue, Message message, int deliveryMode, int priority, long timeToLive)
      throws JMSException {
    send((Destination) queue, message, deliveryMode, priority, timeToLive);
  }

  @Override
  public void publish(Message message) throws JMSException {
    send(message);
  }

  @Override
  public void publish(Message message, int deliveryMode, int priority, long timeToLive)
      throws JMSException {
    send(message, deliveryMode, priority, timeToLive);
  }

  @Override
  public void publish(@Nullable Topic topic, Message message) throws JMSException {
    send(topic, message);
  }

  @Override
  public void publish(
      @Nullable Topic topic, Message message, int deliveryMode, int priority, long timeToLive)
      throws JMSException {
    send(topic, message, deliveryMode, priority, timeToLive);
  }

  private void dispatch(
      RmDestination destination,
      Message message,
      int deliveryMode,
      int priority,
      long timeToLive,
      @Nullable CompletionListener listener)
      throws JMSException {
    RmMessage own = RmMessage.from(message, session.shards().trusted(), session.sizeLimit());
    Outgoing outgoing =
        Outgoing.stamp(own, destination, deliveryMode, priority, timeToLive, deliveryDelay);
    if (!(message instanceof RmMessage)) {
      own.copySendHeadersTo(message);
    }
    if (session.gathered != null) {
      session.gathered.add(outgoing);
      return;
    }
    RmConnection connection = session.connection;
    Engine engine = session.engine();
    List<QueueEntry> targets =
        destination.isTopic()
            ? Topics.of(engine).routes().match(destination, own, connection.origin())
            : List.of(engine.sendTarget(destination));
    if (listener == null) {
      session.work.sends(engine).send(targets, outgoing);
    } else {
      session.complete(session.work.sends(engine).sendAsync(targets, outgoing), message, listener);
    }
  }

  private RmDestination fixed() throws JMSException {
    checkOpen();
    if (fixedDestination == null) {
      throw new UnsupportedOperationException(
          "This producer was created without a destination, so each send must name one");
    }
    return fixedDestination;
  }

  private RmDestination given(@Nullable Destination destination) throws JMSException {
    checkOpen();
    if (fixedDestination != null && destination != null) {
      throw new UnsupportedOperationException(
          "This producer was created for "
              + fixedDestination.name()
              + ", so a send cannot name a destination");
    }
    return RmDestination.from(destination);
  }

  private static CompletionListener require(@Nullable CompletionListener listener) {
    if (listener == null) {
      throw new IllegalArgumentException("The CompletionListener is null");
    }
    return listener;
  }

  @Override
  public @Nullable Destination getDestination() throws JMSException {
    checkOpen();
    return fixedDestination;
  }

  @Override
  public @Nullable Queue getQueue() throws JMSException {
    return (Queue) getDestination();
  }

  @Override
  public @Nullable Topic getTopic() throws JMSException {
    return (Topic) getDestination();
  }

  @Override
  public int getDeliveryMode() throws JMSException {
    checkOpen();
    return deliveryMode;
  }

  @Override
  public void setDeliveryMode(int deliveryMode) throws JMSException {
    checkOpen();
    Outgoing.checkDeliveryMode(deliveryMode);
    this.deliveryMode = deliveryMode;
  }

  @Override
  public int getPriority() throws JMSException {
    checkOpen();
    return priority;
  }

  @Override
  public void setPriority(int priority) throws JMSException {
    checkOpen();
    Outgoing.checkPriority(priority);
    this.priority = priority;
  }

  @Override
  public long getTimeToLive() throws JMSException {
    checkOpen();
    return timeToLive;
  }

  @Override
  public void setTimeToLive(long timeToLive) throws JMSException {
    checkOpen();
    Outgoing.checkTimeToLive(timeToLive);
    this.timeToLive = timeToLive;
  }

  @Override
  public long getDeliveryDelay() throws JMSException {
    checkOpen();
    return deliveryDelay;
  }

  @Override
  public void setDeliveryDelay(long deliveryDelay) throws JMSException {
    checkOpen();
    this.deliveryDelay = deliveryDelay;
  }

  @Override
  public boolean getDisableMessageID() throws JMSException {
    checkOpen();
    return disableMessageId;
  }

  @Override
  public void setDisableMessageID(boolean disableMessageId) throws JMSException {
    checkOpen();
    this.disableMessageId = disableMessageId;
  }

  @Override
  public boolean getDisableMessageTimestamp() throws JMSException {
    checkOpen();
    return disableMessageTimestamp;
  }

  @Override
  public void setDisableMessageTimestamp(boolean disableMessageTimestamp) throws JMSException {
    checkOpen();
    this.disableMessageTimestamp = disableMessageTimestamp;
  }

  @Override
  public void close() throws JMSException {
    session.awaitCompletions("close its own producer");
    closed = true;
  }

  private void checkOpen() throws JMSException {
    if (closed) {
      throw new IllegalStateException("The producer is closed");
    }
    session.checkOpen();
  }
}
