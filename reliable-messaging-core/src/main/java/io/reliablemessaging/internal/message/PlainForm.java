package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;

/**
 * The form in which {@code rm_send} stores a text message, so that SQL need not know the binary
 * one. It is fields of UTF-8 with a zero byte between them:
 *
 * <ol>
 *   <li>the letter P;
 *   <li>the message id, the queue, the priority, the timestamp and the delivery time;
 *   <li>two for each property: its name, and its value after an s, n or b for its type in JSON;
 *   <li>an empty one;
 *   <li>the body, which is all the rest.
 * </ol>
 */
public final class PlainForm {

  private final byte[] data;
  private int position = 2;

  private PlainForm(byte[] data) {
    this.data = data;
  }

  /**
   * Stored data in the binary encoding. What cannot be read stays as it is, and fails to decode.
   */
  public static byte[] toBinary(byte[] data) {
    if (data.length < 2 || data[0] != 'P' || data[1] != 0) {
      return data;
    }
    try {
      return MessageCodec.encode(new PlainForm(data).read());
    } catch (JMSException | IllegalArgumentException e) {
      return data;
    }
  }

  private RmMessage read() throws JMSException {
    var message = new RmTextMessage();
    message.setJMSMessageID(field());
    message.setJMSDestination(new RmQueue(field()));
    message.setJMSPriority(Integer.parseInt(field()));
    message.setJMSTimestamp(Long.parseLong(field()));
    message.setJMSDeliveryTime(Long.parseLong(field()));
    for (String name = field(); !name.isEmpty(); name = field()) {
      message.setObjectProperty(name, value(field()));
    }
    message.setText(new String(data, position, data.length - position, StandardCharsets.UTF_8));
    return message;
  }

  private String field() {
    for (int start = position; position < data.length; ) {
      if (data[position++] == 0) {
        return new String(data, start, position - 1 - start, StandardCharsets.UTF_8);
      }
    }
    throw new IllegalArgumentException("A field has no end");
  }

  private static Object value(String field) {
    String text = field.isEmpty() ? "" : field.substring(1);
    if (field.startsWith("n")) {
      return number(new BigDecimal(text));
    }
    return field.startsWith("b") ? Boolean.valueOf(text) : text;
  }

  /** The narrowest type, since a property can be read as a wider one but not the reverse. */
  private static Object number(BigDecimal number) {
    int bits = number.scale() > 0 ? Long.SIZE : number.toBigInteger().bitLength();
    if (bits < Integer.SIZE) {
      return number.intValue();
    }
    return bits < Long.SIZE ? (Object) number.longValue() : (Object) number.doubleValue();
  }
}
