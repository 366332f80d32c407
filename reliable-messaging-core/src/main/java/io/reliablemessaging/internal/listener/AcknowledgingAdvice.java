package io.reliablemessaging.internal.listener;

import jakarta.jms.JMSException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/**
 * Ties a message to the listener method's own transaction: it waits there for the method's work,
 * rolls back if that fails, and otherwise sends the reply and writes the acknowledgement there if
 * the transaction can hold them.
 *
 * <p>It sits just inside Spring's transaction advice, so Spring alone decides on manager,
 * propagation and isolation, and advice further out, such as a retry, works as it does on any other
 * method.
 */
final class AcknowledgingAdvice implements MethodInterceptor, ListenerCall {

  /**
   * Set only for the container's call, and not for other callers or the method's calls of itself.
   */
  private final ThreadLocal<@Nullable Invocation> waiting = new ThreadLocal<>();

  private final ListenerCall listener;
  private final TransactionalMethod transactional;
  private final @Nullable MethodListener adapter;
  private final BooleanSupplier acknowledges;

  /**
   * @param acknowledges whether the thread's transaction can hold the acknowledgement
   */
  AcknowledgingAdvice(
      ListenerCall listener,
      TransactionalMethod transactional,
      @Nullable MethodListener adapter,
      BooleanSupplier acknowledges) {
    this.listener = listener;
    this.transactional = transactional;
    this.adapter = adapter;
    this.acknowledges = acknowledges;
  }

  @Override
  public void call(Invocation invocation) throws JMSException {
    waiting.set(invocation);
    try {
      listener.call(invocation);
    } catch (Throwable thrown) {
      // An exception that noRollbackFor let commit must not roll back the container's session.
      if (invocation.tolerated == null || !Failures.has(thrown, invocation.tolerated::equals)) {
        throw thrown;
      }
      invocation.toReport = thrown;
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
    List<Object> replies;
    waiting.set(null);
    invocation.tolerated = null;
    invocation.awaited = null;
    try {
      result = method.proceed();
      replies = AsyncResult.await(result, invocation.coroutine);
    } catch (Throwable thrown) {
      failed(invocation, thrown);
      throw thrown;
    } finally {
      waiting.set(invocation);
    }
    finish(invocation, replies, null);
    if (invocation.coroutine != null) {
      return replies.isEmpty() ? null : replies.get(0);
    }
    if (result != null && AsyncResult.isAwaitable(result.getClass())) {
      invocation.awaited = replies;
    }
    return result;
  }

  private void failed(Invocation invocation, Throwable thrown) {
    Thread.interrupted();
    // A failed batch never commits, because the listener may not have reached all its messages.
    if (!transactional.commitsOn(thrown) || !invocation.more.isEmpty()) {
      TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
    } else if (!Failures.decidesTheMessage(thrown)) {
      finish(invocation, List.of(), thrown);
      invocation.tolerated = thrown;
    }
  }

  private void finish(Invocation invocation, List<Object> replies, @Nullable Throwable thrown) {
    // Pools and drivers refuse to work for an interrupted thread.
    Thread.interrupted();
    try {
      if (!acknowledges.getAsBoolean()) {
        invocation.watchTransaction();
        return;
      }
      if (adapter != null) {
        adapter.reply(invocation, replies);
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
