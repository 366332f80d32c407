package io.reliablemessaging.sending;

import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Recognizes a {@link TransactionSynchronization#afterCommit()} callback. Spring's thread state
 * still shows an open transaction there, so only the stack tells.
 */
final class AfterCommit {

  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private AfterCommit() {}

  /** False also when the callback has asked for a transaction since, which may be a new one. */
  static boolean isRunning() {
    return STACK.walk(
        frames ->
            frames
                .filter(frame -> isTransactionCode(frame.getDeclaringClass()))
                .findFirst()
                .map(frame -> frame.getMethodName().equals("invokeAfterCommit"))
                .orElse(false));
  }

  private static boolean isTransactionCode(Class<?> type) {
    return type == TransactionSynchronizationUtils.class
        || type == TransactionAspectSupport.class
        || type == TransactionTemplate.class;
  }
}
