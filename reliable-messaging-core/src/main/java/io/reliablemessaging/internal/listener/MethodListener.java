package io.reliablemessaging.internal.listener;

import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.JMSException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.jms.listener.adapter.MessagingMessageListenerAdapter;

/** Calls a {@code @JmsListener} method, whose reply can be sent from inside its transaction. */
final class MethodListener extends ConvertingAdapter implements Target {

  private final boolean suspends;

  MethodListener(
      String name,
      MessagingMessageListenerAdapter original,
      boolean batches,
      @Nullable JsonMessageConverter json) {
    super(name, original, batches, json);
    this.suspends =
        KotlinDetector.isSuspendingFunction(SpringInternals.handlerMethod(original).getMethod());
  }

  @Override
  public void call(Invocation invocation) throws JMSException {
    if (!suspends) {
      call(invocation, null);
      return;
    }
    var coroutine = new Coroutine();
    invocation.coroutine = coroutine;
    try {
      call(invocation, coroutine);
    } finally {
      coroutine.release();
    }
  }

  private void call(Invocation invocation, @Nullable Coroutine coroutine) throws JMSException {
    Object result = coroutine == null ? invoke(invocation) : invoke(invocation, coroutine);
    List<Object> replies = invocation.awaited;
    try {
      // A second subscription to a publisher would do its work again.
      replies = replies != null ? replies : AsyncResult.await(result, coroutine);
    } catch (Throwable thrown) {
      throw failure(thrown);
    }
    if (!invocation.replied) {
      reply(invocation, replies);
    }
  }

  void reply(Invocation invocation, List<Object> replies) {
    for (Object reply : replies) {
      handleResult(reply, invocation.message, invocation.session);
      invocation.replied = true;
    }
  }
}
