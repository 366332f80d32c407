package io.reliablemessaging.listener;

import jakarta.jms.JMSException;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.listener.adapter.MessagingMessageListenerAdapter;

/** Calls a {@code @JmsListener} method, whose reply can be sent from inside its transaction. */
final class MethodListener extends ConvertingAdapter implements Target {

  MethodListener(
      String name,
      MessagingMessageListenerAdapter original,
      boolean batches,
      @Nullable JsonMessageConverter json) {
    super(name, original, batches, json);
  }

  @Override
  public void call(Invocation invocation) throws JMSException {
    Object result = invoke(invocation);
    if (result != null && !invocation.replied) {
      reply(invocation, result);
    }
  }

  void reply(Invocation invocation, Object result) {
    handleResult(result, invocation.message, invocation.session);
    invocation.replied = true;
  }
}
