package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.message.JmsAction;
import io.reliablemessaging.internal.message.RmMessage;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The headers and properties that a JMSProducer puts on what it sends. They are kept in a message,
 * so the rules for names and conversions are a message's.
 */
abstract class ProducerHeaders implements JMSProducer {

  private final Message template = new RmMessage();

  void applyTo(Message message) throws JMSException {
    for (Enumeration<?> names = template.getPropertyNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      message.setObjectProperty(name, template.getObjectProperty(name));
    }
    if (template.getJMSCorrelationID() != null) {
      message.setJMSCorrelationID(template.getJMSCorrelationID());
    }
    if (template.getJMSType() != null) {
      message.setJMSType(template.getJMSType());
    }
    if (template.getJMSReplyTo() != null) {
      message.setJMSReplyTo(template.getJMSReplyTo());
    }
  }

  JMSProducer with(JmsAction change) {
    Unchecked.run(change);
    return this;
  }

  @Override
  public JMSProducer setProperty(String name, boolean value) {
    return with(() -> template.setBooleanProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, byte value) {
    return with(() -> template.setByteProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, short value) {
    return with(() -> template.setShortProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, int value) {
    return with(() -> template.setIntProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, long value) {
    return with(() -> template.setLongProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, float value) {
    return with(() -> template.setFloatProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, double value) {
    return with(() -> template.setDoubleProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, @Nullable String value) {
    return with(() -> template.setStringProperty(name, value));
  }

  @Override
  public JMSProducer setProperty(String name, @Nullable Object value) {
    return with(() -> template.setObjectProperty(name, value));
  }

  @Override
  public boolean getBooleanProperty(String name) {
    return Unchecked.get(() -> template.getBooleanProperty(name));
  }

  @Override
  public byte getByteProperty(String name) {
    return Unchecked.get(() -> template.getByteProperty(name));
  }

  @Override
  public short getShortProperty(String name) {
    return Unchecked.get(() -> template.getShortProperty(name));
  }

  @Override
  public int getIntProperty(String name) {
    return Unchecked.get(() -> template.getIntProperty(name));
  }

  @Override
  public long getLongProperty(String name) {
    return Unchecked.get(() -> template.getLongProperty(name));
  }

  @Override
  public float getFloatProperty(String name) {
    return Unchecked.get(() -> template.getFloatProperty(name));
  }

  @Override
  public double getDoubleProperty(String name) {
    return Unchecked.get(() -> template.getDoubleProperty(name));
  }

  @Override
  public @Nullable String getStringProperty(String name) {
    return Unchecked.find(() -> template.getStringProperty(name));
  }

  @Override
  public @Nullable Object getObjectProperty(String name) {
    return Unchecked.find(() -> template.getObjectProperty(name));
  }

  @Override
  public JMSProducer clearProperties() {
    return with(template::clearProperties);
  }

  @Override
  public boolean propertyExists(String name) {
    return Unchecked.get(() -> template.propertyExists(name));
  }

  @Override
  public Set<String> getPropertyNames() {
    Enumeration<?> all = Unchecked.get(template::getPropertyNames);
    Set<String> names = new LinkedHashSet<>();
    all.asIterator().forEachRemaining(name -> names.add((String) name));
    return Collections.unmodifiableSet(names);
  }

  @Override
  public JMSProducer setJMSCorrelationIDAsBytes(byte @Nullable [] id) {
    return with(() -> template.setJMSCorrelationIDAsBytes(id));
  }

  @Override
  public byte @Nullable [] getJMSCorrelationIDAsBytes() {
    return Unchecked.find(template::getJMSCorrelationIDAsBytes);
  }

  @Override
  public JMSProducer setJMSCorrelationID(@Nullable String id) {
    return with(() -> template.setJMSCorrelationID(id));
  }

  @Override
  public @Nullable String getJMSCorrelationID() {
    return Unchecked.find(template::getJMSCorrelationID);
  }

  @Override
  public JMSProducer setJMSType(@Nullable String type) {
    return with(() -> template.setJMSType(type));
  }

  @Override
  public @Nullable String getJMSType() {
    return Unchecked.find(template::getJMSType);
  }

  @Override
  public JMSProducer setJMSReplyTo(@Nullable Destination replyTo) {
    return with(() -> template.setJMSReplyTo(replyTo));
  }

  @Override
  public @Nullable Destination getJMSReplyTo() {
    return Unchecked.find(template::getJMSReplyTo);
  }
}
