package io.reliablemessaging.internal.message;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import java.util.List;

/** Takes a message through the encoding, as a send and a receive would. */
final class Messages {
  static final TrustedClasses JDK_ONLY = new TrustedClasses(List.of());
  static final DeliveryFacts FIRST = new DeliveryFacts(1, 0, null, null, null, 0);
  static final RmQueue ORDERS = new RmQueue("orders");

  private Messages() {}

  static Outgoing send(RmMessage message) throws JMSException {
    return Outgoing.stamp(message, ORDERS, DeliveryMode.PERSISTENT, 4, 0, 0);
  }

  static RmMessage decode(byte[] data) {
    return MessageCodec.decode(data, FIRST, JDK_ONLY);
  }

  @SuppressWarnings("unchecked")
  static <M extends RmMessage> M received(M message) throws JMSException {
    return (M) decode(send(message).data());
  }
}
