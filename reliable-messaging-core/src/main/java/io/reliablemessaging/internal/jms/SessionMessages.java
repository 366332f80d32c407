package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.message.RmBytesMessage;
import io.reliablemessaging.internal.message.RmMapMessage;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.RmObjectMessage;
import io.reliablemessaging.internal.message.RmStreamMessage;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.message.TrustedClasses;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** The part of a session that makes messages. */
abstract class SessionMessages implements Session {

  abstract void checkOpen() throws JMSException;

  abstract TrustedClasses trustedClasses();

  abstract RmConnection connection();

  /** The most bytes that a message may have. */
  final long sizeLimit() {
    return connection().node().engine().settings().getProducer().getMaxMessageSize().toBytes();
  }

  private <T extends RmMessage> T limited(T message) {
    message.limitSize(sizeLimit());
    return message;
  }

  @Override
  public Message createMessage() throws JMSException {
    checkOpen();
    return limited(new RmMessage());
  }

  @Override
  public BytesMessage createBytesMessage() throws JMSException {
    checkOpen();
    return limited(new RmBytesMessage());
  }

  @Override
  public MapMessage createMapMessage() throws JMSException {
    checkOpen();
    return limited(new RmMapMessage());
  }

  @Override
  public StreamMessage createStreamMessage() throws JMSException {
    checkOpen();
    return limited(new RmStreamMessage());
  }

  @Override
  public ObjectMessage createObjectMessage() throws JMSException {
    checkOpen();
    return limited(new RmObjectMessage(trustedClasses()));
  }

  @Override
  public ObjectMessage createObjectMessage(@Nullable Serializable object) throws JMSException {
    ObjectMessage message = createObjectMessage();
    message.setObject(object);
    return message;
  }

  @Override
  public TextMessage createTextMessage() throws JMSException {
    checkOpen();
    return limited(new RmTextMessage());
  }

  @Override
  public TextMessage createTextMessage(@Nullable String text) throws JMSException {
    TextMessage message = createTextMessage();
    message.setText(text);
    return message;
  }
}
