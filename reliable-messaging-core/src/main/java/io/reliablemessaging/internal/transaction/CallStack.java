package io.reliablemessaging.internal.transaction;

import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.springframework.jms.connection.JmsResourceHolder;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * What only the stack tells of the thread's transactions. In a {@link
 * TransactionSynchronization#afterCommit()} callback, for one, Spring still shows an open one.
 */
final class CallStack {

  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private CallStack() {}

  /**
   * Whether an after-commit callback is running, and is not inside transactional code of its own.
   */
  static boolean isInAfterCommit() {
    return STACK.walk(
        frames ->
            frames
                .filter(frame -> isTransactionCode(frame.getDeclaringClass()))
                .findFirst()
                .map(frame -> frame.getMethodName().equals("invokeAfterCommit"))
                .orElse(false));
  }

  /**
   * Whether the thread is in a callback of one transaction while a second, of another manager,
   * surrounds it. Nothing tells then whether the store's connection has a commit coming.
   */
  static boolean isInCallbackBetweenManagers(DataSource store) {
    Object own = TransactionSynchronizationManager.getResource(store);
    // A JPA manager binds its connection too, so its entity manager is no further resource.
    return isResourceBound(
            bound ->
                !bound.equals(own)
                    && !bound.getClass().getName().startsWith("org.springframework.orm."))
        && STACK.walk(
            frames ->
                frames.dropWhile(frame -> !isCallback(frame)).filter(CallStack::isScope).count()
                    > 1);
  }

  /** In how many callbacks that follow the end of a transaction the thread is, one in another. */
  static long callbackDepth() {
    return STACK.walk(frames -> frames.filter(CallStack::isCallback).count());
  }

  /** The class of each transactional method, template call and callback, innermost first. */
  static List<Class<?>> transactionFrames() {
    return STACK.walk(
        frames ->
            frames
                .filter(frame -> isScope(frame) || isCallback(frame))
                .<Class<?>>map(StackFrame::getDeclaringClass)
                .toList());
  }

  /** JMS sessions do not count: a listener container binds one without any transaction. */
  static boolean isResourceBound(Predicate<Object> wanted) {
    for (Object bound : TransactionSynchronizationManager.getResourceMap().values()) {
      if (bound instanceof ResourceHolder
          && !(bound instanceof JmsResourceHolder)
          && wanted.test(bound)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isCallback(StackFrame frame) {
    return frame.getDeclaringClass() == TransactionSynchronizationUtils.class
        && frame.getMethodName().startsWith("invokeAfter");
  }

  /** One such frame stands for each transactional method or template call. */
  private static boolean isScope(StackFrame frame) {
    return isTransactionCode(frame.getDeclaringClass())
        && Set.of("invokeWithinTransaction", "execute").contains(frame.getMethodName());
  }

  private static boolean isTransactionCode(Class<?> type) {
    return type == TransactionSynchronizationUtils.class
        || type == TransactionAspectSupport.class
        || type == TransactionTemplate.class;
  }
}
