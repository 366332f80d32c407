package io.reliablemessaging.internal.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The simplified API's producer, over a classic one with no destination. */
final class RmContextProducer extends ProducerHeaders {

  private final RmSession session;
  private final RmProducer producer;
  private @Nullable CompletionListener completionListener;

  RmContextProducer(RmSession session) throws JMSException {
    this.session = session;
    this.producer = session.createProducer(null);
  }

  @Override
  public JMSProducer send(@Nullable Destination destination, Message message) {
    return with(
        () -> {
          if (message != null) {
            applyTo(message);
          }
          if (completionListener == null) {
            producer.send(destination, message);
          } else {
            producer.send(destination, message, completionListener);
          }
        });
  }

  @Override
  public JMSProducer send(@Nullable Destination destination, @Nullable String body) {
    return with(() -> send(destination, session.createTextMessage(body)));
  }

  @Override
  public JMSProducer send(@Nullable Destination destination, @Nullable Map<String, Object> body) {
    return with(
        () -> {
          MapMessage message = session.createMapMessage();
          if (body != null) {
            for (Map.Entry<String, Object> entry : body.entrySet()) {
              message.setObject(entry.getKey(), entry.getValue());
            }
          }
          send(destination, message);
        });
  }

  @Override
  public JMSProducer send(@Nullable Destination destination, byte @Nullable [] body) {
    return with(
        () -> {
          BytesMessage message = session.createBytesMessage();
          if (body != null) {
            message.writeBytes(body);
          }
          send(destination, message);
        });
  }

  @Override
  public JMSProducer send(@Nullable Destination destination, @Nullable Serializable body) {
    return with(() -> send(destination, session.createObjectMessage(body)));
  }

  @Override
  public JMSProducer setAsync(@Nullable CompletionListener listener) {
    completionListener = listener;
    return this;
  }

  @Override
  public @Nullable CompletionListener getAsync() {
    return completionListener;
  }

  @Override
  public JMSProducer setDeliveryMode(int deliveryMode) {
    return with(() -> producer.setDeliveryMode(deliveryMode));
  }

  @Override
  public int getDeliveryMode() {
    return Unchecked.get(producer::getDeliveryMode);
  }

  @Override
  public JMSProducer setPriority(int priority) {
    return with(() -> producer.setPriority(priority));
  }

  @Override
  public int getPriority() {
    return Unchecked.get(producer::getPriority);
  }

  @Override
  public JMSProducer setTimeToLive(long timeToLive) {
    return with(() -> producer.setTimeToLive(timeToLive));
  }

  @Override
  public long getTimeToLive() {
    return Unchecked.get(producer::getTimeToLive);
  }

  @Override
  public JMSProducer setDeliveryDelay(long deliveryDelay) {
    return with(() -> producer.setDeliveryDelay(deliveryDelay));
  }

  @Override
  public long getDeliveryDelay() {
    return Unchecked.get(producer::getDeliveryDelay);
  }

  @Override
  public JMSProducer setDisableMessageID(boolean disableMessageId) {
    return with(() -> producer.setDisableMessageID(disableMessageId));
  }

  @Override
  public boolean getDisableMessageID() {
    return Unchecked.get(producer::getDisableMessageID);
  }

  @Override
  public JMSProducer setDisableMessageTimestamp(boolean disableMessageTimestamp) {
    return with(() -> producer.setDisableMessageTimestamp(disableMessageTimestamp));
  }

  @Override
  public boolean getDisableMessageTimestamp() {
    return Unchecked.get(producer::getDisableMessageTimestamp);
  }
}
