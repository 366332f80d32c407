package io.reliablemessaging.internal.transaction;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jms.connection.JmsResourceHolder;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.util.ClassUtils;

/**
 * What a thread was like before it called the application, so that nothing one call leaves on it
 * reaches the provider's own work or the next call.
 */
public final class ThreadState {

  private static final Log log = LogFactory.getLog(ThreadState.class);
  private static final boolean MDC_PRESENT =
      ClassUtils.isPresent("org.slf4j.MDC", ThreadState.class.getClassLoader());

  private final Thread thread = Thread.currentThread();
  private final @Nullable ClassLoader loader = thread.getContextClassLoader();
  private final @Nullable LocaleContext locale = LocaleContextHolder.getLocaleContext();
  private final @Nullable Map<String, String> logContext =
      MDC_PRESENT ? MDC.getCopyOfContextMap() : null;
  private final boolean inTransaction = TransactionSynchronizationManager.isSynchronizationActive();

  private ThreadState() {}

  /** Also drops an interrupt that was meant for an earlier call and came late. */
  public static ThreadState beforeCall() {
    Thread.interrupted();
    return new ThreadState();
  }

  /** Fails a call that returned with work that can never commit. */
  public void checkTransactionEnded() {
    if (hasOpenTransaction()) {
      throw new IllegalStateException(
          "The listener began a transaction and left it open, so it is rolled back. Commit it, or use @Transactional or a TransactionTemplate.");
    }
  }

  public void restore() {
    Thread.interrupted();
    if (hasOpenTransaction()) {
      abandonTransaction();
    }
    thread.setContextClassLoader(loader);
    if (LocaleContextHolder.getLocaleContext() != locale) {
      LocaleContextHolder.setLocaleContext(locale);
    }
    if (logContext != null) {
      MDC.setContextMap(logContext);
    } else if (MDC_PRESENT) {
      MDC.clear();
    }
  }

  private boolean hasOpenTransaction() {
    return !inTransaction && TransactionSynchronizationManager.isSynchronizationActive();
  }

  /** Only the caller had the transaction's status, so its manager cannot be asked to do this. */
  private static void abandonTransaction() {
    var synchronizations = TransactionSynchronizationManager.getSynchronizations();
    TransactionSynchronizationUtils.triggerBeforeCompletion();
    Map.copyOf(TransactionSynchronizationManager.getResourceMap())
        .forEach(
            (key, resource) -> {
              // A container unbinds the session that it has bound.
              if (resource instanceof ResourceHolder && !(resource instanceof JmsResourceHolder)) {
                TransactionSynchronizationManager.unbindResourceIfPossible(key);
              }
              if (resource instanceof ConnectionHolder holder) {
                rollBack(holder);
              }
            });
    TransactionSynchronizationManager.clear();
    TransactionSynchronizationUtils.invokeAfterCompletion(
        synchronizations, TransactionSynchronization.STATUS_ROLLED_BACK);
  }

  private static void rollBack(ConnectionHolder holder) {
    try (Connection connection = holder.getConnection()) {
      connection.rollback();
    } catch (SQLException | RuntimeException e) {
      log.warn("A transaction that a listener left open did not roll back cleanly: " + e);
    }
  }
}
