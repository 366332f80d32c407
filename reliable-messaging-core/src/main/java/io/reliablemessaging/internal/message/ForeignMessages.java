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
public final class ForeignMessages {
  private ForeignMessages() {}

  static RmMessage copy(Message foreign, TrustedClasses trusted, long sizeLimit)
      throws JMSException {
    RmMessage copy = MessageCodec.create(MessageCodec.bodyType(foreign), trusted);
    copy.limitSize(sizeLimit);
    copyBody(foreign, copy);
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

  /** Between messages of one kind, of any providers. */
  public static void copyBody(Message foreign, Message copy) throws JMSException {
    if (copy instanceof TextMessage to) {
      to.setText(((TextMessage) foreign).getText());
    } else if (copy instanceof ObjectMessage to) {
      to.setObject(((ObjectMessage) foreign).getObject());
    } else if (copy instanceof BytesMessage to && foreign instanceof BytesMessage from) {
      byte[] chunk = new byte[4096];
      from.reset();
      for (int count = from.readBytes(chunk); count > 0; count = from.readBytes(chunk)) {
        to.writeBytes(chunk, 0, count);
      }
      from.reset();
    } else if (copy instanceof MapMessage to && foreign instanceof MapMessage from) {
      for (Enumeration<?> names = from.getMapNames(); names.hasMoreElements(); ) {
        String name = (String) names.nextElement();
        to.setObject(name, from.getObject(name));
      }
    } else if (copy instanceof StreamMessage to && foreign instanceof StreamMessage from) {
      from.reset();
      try {
        while (true) {
          to.writeObject(from.readObject());
        }
      } catch (MessageEOFException end) {
        from.reset();
      }
    }
  }
}
