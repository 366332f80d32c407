package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;

/** What {@code Message.acknowledge()} calls: the session that delivered the message. */
@FunctionalInterface
public interface Acknowledger {
  void acknowledge() throws JMSException;
}
