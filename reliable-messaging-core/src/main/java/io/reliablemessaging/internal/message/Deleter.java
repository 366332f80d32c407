package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;

/** What {@code delete()} of a temporary destination calls: the connection that created it. */
@FunctionalInterface
public interface Deleter {
  void delete() throws JMSException;
}
