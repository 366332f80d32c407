package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.message.RmMessage;
import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is behind a JMSProducer. {@link SimplifiedApi} calls the public methods, and sends options
 * to a classic producer, and headers and properties to a message that holds them for each send.
 */
final class RmContextProducer implements SimplifiedApi.Targets {

  private final RmSession session;
  private final RmProducer producer;
  private final RmMessage template = new RmMessage();
  private @Nullable CompletionListener completionListener;

  RmContextProducer(RmSession session) throws JMSException {
    this.session = session;
    this.producer = session.createProducer(null);
  }

  @Override
  public Object target(Class<?> declaring) {
    if (declaring == MessageProducer.class) {
      return producer;
    }
    return declaring == Message.class ? template : this;
  }

  public void send(@Nullable Destination destination, Message message) throws JMSException {
    if (message != null) {
      applyTemplate(message);
    }
    if (completionListener == null) {
      producer.send(destination, message);
    } else {
      producer.send(destination, message, completionListener);
    }
  }

  private void applyTemplate(Message message) throws JMSException {
    for (String name : Collections.list(template.getPropertyNames())) {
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

  public void send(@Nullable Destination destination, @Nullable String body) throws JMSException {
    send(destination, session.createTextMessage(body));
  }

  public void send(@Nullable Destination destination, @Nullable Map<String, Object> body)
      throws JMSException {
    MapMessage message = session.createMapMessage();
    if (body != null) {
      for (Map.Entry<String, Object> entry : body.entrySet()) {
        message.setObject(entry.getKey(), entry.getValue());
      }
    }
    send(destination, message);
  }

  public void send(@Nullable Destination destination, byte @Nullable [] body) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    if (body != null) {
      message.writeBytes(body);
    }
    send(destination, message);
  }

  public void send(@Nullable Destination destination, @Nullable Serializable body)
      throws JMSException {
    send(destination, session.createObjectMessage(body));
  }

  public void setAsync(@Nullable CompletionListener listener) {
    completionListener = listener;
  }

  public @Nullable CompletionListener getAsync() {
    return completionListener;
  }

  public Set<String> getPropertyNames() {
    return Collections.unmodifiableSet(
        new LinkedHashSet<>(Collections.list(template.getPropertyNames())));
  }
}
