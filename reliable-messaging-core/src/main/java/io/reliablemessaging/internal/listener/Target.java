package io.reliablemessaging.internal.listener;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import org.springframework.jms.listener.SessionAwareMessageListener;

/** The application's listener, or a layer around it. */
interface Target {

  void call(Invocation invocation) throws JMSException;

  /** Calls a listener of either kind that Spring's containers accept. */
  @SuppressWarnings("unchecked")
  static Target of(Object listener) {
    if (listener instanceof SessionAwareMessageListener) {
      var aware = (SessionAwareMessageListener<Message>) listener;
      return invocation -> aware.onMessage(invocation.message, invocation.session);
    }
    return invocation -> ((MessageListener) listener).onMessage(invocation.message);
  }
}
