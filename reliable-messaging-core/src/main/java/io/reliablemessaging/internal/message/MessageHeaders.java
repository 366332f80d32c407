package io.reliablemessaging.internal.message;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The header fields of a message, which stay writable after it is received. */
abstract class MessageHeaders implements Message {
  private @Nullable String messageId;
  private long timestamp;
  private @Nullable String correlationId;
  private @Nullable Destination replyTo;
  private @Nullable Destination destination;
  private int deliveryMode = DEFAULT_DELIVERY_MODE;
  private boolean redelivered;
  private @Nullable String type;
  private long expiration;
  private long deliveryTime;
  private int priority = DEFAULT_PRIORITY;

  @Override
  public @Nullable String getJMSMessageID() {
    return messageId;
  }

  @Override
  public void setJMSMessageID(@Nullable String messageId) {
    this.messageId = messageId;
  }

  @Override
  public long getJMSTimestamp() {
    return timestamp;
  }

  @Override
  public void setJMSTimestamp(long timestamp) {
    this.timestamp = timestamp;
  }

  @Override
  public @Nullable String getJMSCorrelationID() {
    return correlationId;
  }

  @Override
  public void setJMSCorrelationID(@Nullable String correlationId) {
    this.correlationId = correlationId;
  }

  @Override
  public @Nullable Destination getJMSReplyTo() {
    return replyTo;
  }

  @Override
  public void setJMSReplyTo(@Nullable Destination replyTo) {
    this.replyTo = replyTo;
  }

  @Override
  public @Nullable Destination getJMSDestination() {
    return destination;
  }

  @Override
  public void setJMSDestination(@Nullable Destination destination) {
    this.destination = destination;
  }

  @Override
  public int getJMSDeliveryMode() {
    return deliveryMode;
  }

  @Override
  public void setJMSDeliveryMode(int deliveryMode) {
    this.deliveryMode = deliveryMode;
  }

  @Override
  public boolean getJMSRedelivered() {
    return redelivered;
  }

  @Override
  public void setJMSRedelivered(boolean redelivered) {
    this.redelivered = redelivered;
  }

  @Override
  public @Nullable String getJMSType() {
    return type;
  }

  @Override
  public void setJMSType(@Nullable String type) {
    this.type = type;
  }

  @Override
  public long getJMSExpiration() {
    return expiration;
  }

  @Override
  public void setJMSExpiration(long expiration) {
    this.expiration = expiration;
  }

  @Override
  public long getJMSDeliveryTime() {
    return deliveryTime;
  }

  @Override
  public void setJMSDeliveryTime(long deliveryTime) {
    this.deliveryTime = deliveryTime;
  }

  @Override
  public int getJMSPriority() {
    return priority;
  }

  @Override
  public void setJMSPriority(int priority) {
    this.priority = priority;
  }

  /** Each byte is one character of the id, so a replier that copies the text keeps the bytes. */
  @Override
  public void setJMSCorrelationIDAsBytes(byte @Nullable [] bytes) {
    correlationId = bytes == null ? null : new String(bytes, StandardCharsets.ISO_8859_1);
  }

  @Override
  public byte @Nullable [] getJMSCorrelationIDAsBytes() {
    return correlationId == null ? null : correlationId.getBytes(StandardCharsets.ISO_8859_1);
  }

  /** Gives another provider's message the headers that sending this copy of it has set. */
  public void copySendHeadersTo(Message original) {
    offer(() -> original.setJMSMessageID(messageId));
    offer(() -> original.setJMSTimestamp(timestamp));
    offer(() -> original.setJMSDestination(destination));
    offer(() -> original.setJMSDeliveryMode(deliveryMode));
    offer(() -> original.setJMSExpiration(expiration));
    offer(() -> original.setJMSDeliveryTime(deliveryTime));
    offer(() -> original.setJMSPriority(priority));
  }

  private static void offer(JmsAction setter) {
    try {
      setter.run();
    } catch (JMSException | RuntimeException | AbstractMethodError refused) {
      // Its provider may predate the header or take only its own values. The copy has them all.
    }
  }
}
