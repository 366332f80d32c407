package io.reliablemessaging.listener;

import jakarta.jms.JMSException;
import java.util.function.BiConsumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;

/**
 * Sends the reply and writes the acknowledgement inside the listener method's own transaction.
 *
 * <p>It sits just inside Spring's transaction advice, so Spring alone decides on manager,
 * propagation, isolation and rollback rules, and advice further out, such as a retry, works as it
 * does on any other method.
 */
final class AcknowledgingAdvice implements MethodInterceptor, Target {

  /** Empty when the method is called by anyone but its container, itself included. */
  private final ThreadLocal<@Nullable Invocation> waiting = new ThreadLocal<>();

  private final Target listener;
  private final TransactionAttribute attribute;
  private final BiConsumer<Invocation, Object> reply;

  AcknowledgingAdvice(
      Target listener, TransactionAttribute attribute, BiConsumer<Invocation, Object> reply) {
    this.listener = listener;
    this.attribute = attribute;
    this.reply = reply;
  }

  @Override
  public void call(Invocation invocation) throws JMSException {
    waiting.set(invocation);
    try {
      listener.call(invocation);
    } finally {
      waiting.set(null);
    }
  }

  @Override
  public @Nullable Object invoke(MethodInvocation method) throws Throwable {
    Invocation invocation = waiting.get();
    if (invocation == null) {
      return method.proceed();
    }
    Object result;
    waiting.set(null);
    try {
      result = method.proceed();
    } catch (Throwable thrown) {
      if (!attribute.rollbackOn(thrown)) {
        finish(invocation, null, thrown);
      }
      throw thrown;
    } finally {
      waiting.set(invocation);
    }
    finish(invocation, result, null);
    return result;
  }

  private void finish(Invocation invocation, @Nullable Object result, @Nullable Throwable thrown) {
    try {
      if (result != null) {
        reply.accept(invocation, result);
      }
      invocation.acknowledgeInTransaction();
    } catch (RuntimeException | Error failure) {
      // No noRollbackFor rule may let the writes commit without the acknowledgement.
      TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
      if (thrown != null) {
        failure.addSuppressed(thrown);
      }
      throw failure;
    }
  }
}
