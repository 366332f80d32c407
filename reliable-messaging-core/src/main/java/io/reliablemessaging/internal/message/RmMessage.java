package io.reliablemessaging.internal.message;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotReadableException;
import jakarta.jms.MessageNotWriteableException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A message with headers and properties but no body, and the base of those that have one. */
public sealed class RmMessage extends MessageHeaders
    permits RmTextMessage, RmBytesMessage, RmMapMessage, RmStreamMessage, RmObjectMessage {
  private final Map<String, @Nullable Object> properties = new LinkedHashMap<>();
  private boolean propertiesReadOnly;
  private boolean bodyReadOnly;
  private boolean deduplicationIdReceived;
  private long sizeLimit = Long.MAX_VALUE;
  private long droppedBytes;
  private @Nullable Acknowledger acknowledger;

  /** Returns the message itself, or a copy if it is another provider's. */
  public static RmMessage from(@Nullable Message message, TrustedClasses trusted, long sizeLimit)
      throws JMSException {
    if (message == null) {
      throw new MessageFormatException("The message is null");
    }
    RmMessage own =
        message instanceof RmMessage ours
            ? ours
            : ForeignMessages.copy(message, trusted, sizeLimit);
    own.limitSize(sizeLimit);
    return own;
  }

  /** Sets the largest size that a send takes. A larger body is only measured, to save memory. */
  public final void limitSize(long bytes) {
    sizeLimit = bytes;
  }

  final long sizeLimit() {
    return sizeLimit;
  }

  /** The size of a body that was over the limit and so was not kept, or 0. */
  final long droppedBytes() {
    return droppedBytes;
  }

  final void dropBody(long bytes) {
    droppedBytes = bytes;
  }

  final void checkBodyKept() throws MessageFormatException {
    if (droppedBytes > 0) {
      throw tooLarge(droppedBytes);
    }
  }

  final MessageFormatException tooLarge(long bytes) {
    return tooLarge(bytes, getJMSDestination(), sizeLimit);
  }

  /** The refusal of a message that is over the size limit. */
  public static MessageFormatException tooLarge(
      long bytes, @Nullable Destination destination, long limit) {
    String target = destination instanceof RmDestination to ? " for '" + to.name() + "'" : "";
    return new MessageFormatException(
        "A message of %d bytes%s is over the limit of %d bytes. Send a reference to the data, or raise rm.producer.max-message-size."
            .formatted(bytes, target, limit));
  }

  /** Checks a value for a map or a stream. An array is copied, unless it is too large to send. */
  final @Nullable Object bodyValue(@Nullable Object value) throws MessageFormatException {
    if (value instanceof byte[] bytes) {
      return bytes.length > sizeLimit ? bytes : bytes.clone();
    }
    if (value == null || value instanceof Character || PropertyRules.isValue(value)) {
      return value;
    }
    throw Conversions.notABodyValue(value);
  }

  public final @Nullable Acknowledger getAcknowledger() {
    return acknowledger;
  }

  public final void setAcknowledger(@Nullable Acknowledger acknowledger) {
    this.acknowledger = acknowledger;
  }

  @Override
  public final void acknowledge() throws JMSException {
    if (acknowledger != null) {
      acknowledger.acknowledge();
    }
  }

  @Override
  public final void clearProperties() {
    properties.clear();
    propertiesReadOnly = false;
  }

  @Override
  public final boolean propertyExists(String name) {
    return properties.containsKey(name);
  }

  @Override
  public final Enumeration<String> getPropertyNames() {
    return Collections.enumeration(new ArrayList<>(properties.keySet()));
  }

  @Override
  public final boolean getBooleanProperty(String name) throws JMSException {
    return Conversions.asBoolean(properties.get(name));
  }

  @Override
  public final byte getByteProperty(String name) throws JMSException {
    return Conversions.asByte(properties.get(name));
  }

  @Override
  public final short getShortProperty(String name) throws JMSException {
    return Conversions.asShort(properties.get(name));
  }

  @Override
  public final int getIntProperty(String name) throws JMSException {
    return Conversions.asInt(properties.get(name));
  }

  @Override
  public final long getLongProperty(String name) throws JMSException {
    return Conversions.asLong(properties.get(name));
  }

  @Override
  public final float getFloatProperty(String name) throws JMSException {
    return Conversions.asFloat(properties.get(name));
  }

  @Override
  public final double getDoubleProperty(String name) throws JMSException {
    return Conversions.asDouble(properties.get(name));
  }

  @Override
  public final @Nullable String getStringProperty(String name) {
    return Objects.toString(properties.get(name), null);
  }

  @Override
  public final @Nullable Object getObjectProperty(String name) {
    return properties.get(name);
  }

  @Override
  public final void setBooleanProperty(String name, boolean value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setByteProperty(String name, byte value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setShortProperty(String name, short value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setIntProperty(String name, int value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setLongProperty(String name, long value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setFloatProperty(String name, float value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setDoubleProperty(String name, double value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setStringProperty(String name, @Nullable String value) throws JMSException {
    setObjectProperty(name, value);
  }

  @Override
  public final void setObjectProperty(String name, @Nullable Object value) throws JMSException {
    PropertyRules.checkName(name);
    if (propertiesReadOnly) {
      throw new MessageNotWriteableException(
          "The properties of a received message are read-only; call clearProperties() first");
    }
    PropertyRules.checkValue(name, value);
    properties.put(name, value);
    if (name.equals(PropertyRules.DEDUPLICATION_ID)) {
      deduplicationIdReceived = false;
    }
  }

  @Override
  public void clearBody() {
    bodyReadOnly = false;
    droppedBytes = 0;
  }

  @Override
  public final <T> @Nullable T getBody(Class<T> type) throws JMSException {
    checkBodyKept();
    Object body = body();
    if (body != null && !mayBeReadAs(type, body)) {
      throw new MessageFormatException(
          "The body is a "
              + body.getClass().getTypeName()
              + ", and cannot be read as a "
              + type.getTypeName());
    }
    return type.cast(body);
  }

  @Override
  @SuppressWarnings("rawtypes")
  public boolean isBodyAssignableTo(Class type) throws JMSException {
    try {
      Object body = body();
      return body == null || mayBeReadAs(type, body);
    } catch (MessageFormatException unavailable) {
      return false;
    }
  }

  /** Safe to log: it shows no body and no property. */
  @Override
  public final String toString() {
    return getClass().getSimpleName()
        + "[id="
        + getJMSMessageID()
        + ", destination="
        + getJMSDestination()
        + "]";
  }

  /** The body as {@code getBody} returns it, or null if there is none. */
  @Nullable Object body() throws JMSException {
    return null;
  }

  boolean mayBeReadAs(Class<?> type, Object body) {
    return type.isInstance(body);
  }

  void writeBody(Encoder out) {}

  /** Checks that the stored body is well formed and keeps it, to be decoded when first read. */
  void adoptBody(Decoder in) {}

  final Map<String, @Nullable Object> properties() {
    return properties;
  }

  /** A deduplication id that came with the message belongs to the send that brought it. */
  final boolean sendsProperty(String name) {
    return PropertyRules.isStored(name)
        && !(deduplicationIdReceived && name.equals(PropertyRules.DEDUPLICATION_ID));
  }

  public final void markPropertiesWritable() {
    propertiesReadOnly = false;
  }

  final void markReceived() {
    deduplicationIdReceived = true;
    propertiesReadOnly = true;
    bodyReadOnly = true;
  }

  final void markBodyReadOnly() {
    bodyReadOnly = true;
  }

  final boolean isBodyReadOnly() {
    return bodyReadOnly;
  }

  final void checkBodyWritable() throws MessageNotWriteableException {
    if (bodyReadOnly) {
      throw new MessageNotWriteableException("The body is read-only; call clearBody() first");
    }
  }

  final void checkBodyReadable() throws JMSException {
    checkBodyKept();
    if (!bodyReadOnly) {
      throw new MessageNotReadableException("The body is write-only; call reset() first");
    }
  }

  public final void markShard(String shard) {
    properties().put(PropertyRules.SHARD, shard);
  }
}
