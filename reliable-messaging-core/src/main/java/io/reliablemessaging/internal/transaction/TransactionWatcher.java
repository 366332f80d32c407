package io.reliablemessaging.internal.transaction;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Sees what a callback registered by a send would miss: a transaction's start and its commit. */
public enum TransactionWatcher implements TransactionExecutionListener {
  INSTANCE;

  /** A second call does nothing. */
  public static void watch(ConfigurableTransactionManager manager) {
    // The manager's own collection may be one that cannot be changed.
    List<TransactionExecutionListener> listeners =
        new ArrayList<>(manager.getTransactionExecutionListeners());
    if (!listeners.contains(INSTANCE)) {
      listeners.add(INSTANCE);
      manager.setTransactionExecutionListeners(listeners);
    }
  }

  @Override
  public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
    if (failure == null && ownsCallbacks(transaction)) {
      TransactionSynchronizationManager.registerSynchronization(new TransactionMark(transaction));
    }
  }

  /** Follows the before-commit callbacks, after which Spring does not look for a failure again. */
  @Override
  public void beforeCommit(TransactionExecution transaction) {
    if (ownsCallbacks(transaction)) {
      for (TransactionSynchronization callback :
          TransactionSynchronizationManager.getSynchronizations()) {
        if (callback instanceof SpringTransaction ours) {
          ours.refuseIfDoomed();
        }
      }
    }
  }

  private static boolean ownsCallbacks(TransactionExecution transaction) {
    return transaction instanceof DefaultTransactionStatus status && status.isNewSynchronization();
  }
}
