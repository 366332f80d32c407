package io.reliablemessaging.internal.listener;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import org.springframework.jms.listener.SessionAwareMessageListener;

/**
 * Calls the application's listener, directly or through another of these. {@link ListenerPlan}
 * stacks them, and {@link GuardedListener} calls the outermost.
 */
interface ListenerCall {

  void call(Invocation invocation) throws JMSException;

  /** Calls a listener of either kind that Spring's containers accept. */
  @SuppressWarnings("unchecked")
  static ListenerCall of(Object listener) {
    if (listener instanceof SessionAwareMessageListener) {
      var aware = (SessionAwareMessageListener<Message>) listener;
      return invocation -> aware.onMessage(invocation.message, invocation.session);
    }
    return invocation -> ((MessageListener) listener).onMessage(invocation.message);
  }
}
