package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;

/** A {@link Runnable} that may fail as the Jakarta Messaging API does. */
public interface JmsAction {
  void run() throws JMSException;
}
