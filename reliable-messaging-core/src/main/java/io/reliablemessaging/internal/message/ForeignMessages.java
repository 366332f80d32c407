package io.reliablemessaging.internal.message;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.Enumeration;

/** Copies another provider's message through the standard interfaces (section 3.12). */
final class ForeignMessages {
  private ForeignMessages() {}

  static RmMessage copy(Message foreign, TrustedClasses trusted, long sizeLimit)
      throws JMSException {
    RmMessage copy = copyBody(foreign, trusted, sizeLimit);
    copyCorrelationId(foreign, copy);
    copy.setJMSReplyTo(foreign.getJMSReplyTo());
    copy.setJMSType(foreign.getJMSType());
    for (Enumeration<?> names = foreign.getPropertyNames(); names.hasMoreElements(); ) {
      // The name is not checked: its provider accepted it, and a bridge cannot rename it.
      String name = (String) names.nextElement();
      Object value = foreign.getObjectProperty(name);
      PropertyRules.checkValue(name, value);
      copy.properties().put(name, value);
    }
    return copy;
  }

  /** A provider that holds the id as bytes gives null for the text, or throws. */
  private static void copyCorrelationId(Message foreign, RmMessage copy) throws JMSException {
    String text;
    try {
      text = foreign.getJMSCorrelationID();
    } catch (JMSException | RuntimeException notText) {
      copy.setJMSCorrelationIDAsBytes(foreign.getJMSCorrelationIDAsBytes());
      return;
    }
    copy.setJMSCorrelationID(text);
    if (text == null) {
      try {
        byte[] bytes = foreign.getJMSCorrelationIDAsBytes();
        copy.setJMSCorrelationIDAsBytes(bytes == null || bytes.length == 0 ? null : bytes);
      } catch (JMSException | RuntimeException none) {
        // Ids as bytes are optional, and some providers throw when there is no id.
      }
    }
  }

  private static RmMessage copyBody(Message foreign, TrustedClasses trusted, long sizeLimit)
      throws JMSException {
    if (foreign instanceof TextMessage text) {
      RmTextMessage copy = new RmTextMessage();
      copy.setText(text.getText());
      return copy;
    }
    if (foreign instanceof ObjectMessage object) {
      RmObjectMessage copy = new RmObjectMessage(trusted);
      copy.limitSize(sizeLimit);
      copy.setObject(object.getObject());
      return copy;
    }
    if (foreign instanceof BytesMessage bytes) {
      return copyBytes(bytes, sizeLimit);
    }
    if (foreign instanceof MapMessage map) {
      return copyMap(map, sizeLimit);
    }
    return foreign instanceof StreamMessage stream
        ? copyStream(stream, sizeLimit)
        : new RmMessage();
  }

  private static RmMessage copyBytes(BytesMessage foreign, long sizeLimit) throws JMSException {
    RmBytesMessage copy = new RmBytesMessage();
    copy.limitSize(sizeLimit);
    byte[] chunk = new byte[4096];
    foreign.reset();
    for (int count = foreign.readBytes(chunk); count > 0; count = foreign.readBytes(chunk)) {
      copy.writeBytes(chunk, 0, count);
    }
    foreign.reset();
    return copy;
  }

  private static RmMessage copyMap(MapMessage foreign, long sizeLimit) throws JMSException {
    RmMapMessage copy = new RmMapMessage();
    copy.limitSize(sizeLimit);
    for (Enumeration<?> names = foreign.getMapNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      copy.setObject(name, foreign.getObject(name));
    }
    return copy;
  }

  private static RmMessage copyStream(StreamMessage foreign, long sizeLimit) throws JMSException {
    RmStreamMessage copy = new RmStreamMessage();
    copy.limitSize(sizeLimit);
    foreign.reset();
    try {
      while (true) {
        copy.writeObject(foreign.readObject());
      }
    } catch (MessageEOFException end) {
      foreign.reset();
      return copy;
    }
  }
}
