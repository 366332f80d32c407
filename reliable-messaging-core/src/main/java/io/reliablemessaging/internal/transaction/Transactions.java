package io.reliablemessaging.internal.transaction;

import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.DurableStore;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Finds a node's part in the calling thread's Spring transaction.
 *
 * @param dataSource null for the embedded store, which no Spring transaction reaches
 */
public record Transactions(DurableStore store, @Nullable DataSource dataSource, Sender sender) {

  /** Whether the thread is in a transaction, or in the callbacks that follow its end. */
  public static boolean surroundThread() {
    // Transactional code that a callback calls leaves the flag cleared, but not the resources.
    return TransactionSynchronizationManager.isActualTransactionActive()
        || ((TransactionSynchronizationManager.isSynchronizationActive()
                || CallStack.isResourceBound(holder -> true))
            && CallStack.callbackDepth() > 0);
  }

  /** The thread's open transaction. An after-commit callback has none. */
  public @Nullable SpringTransaction current() {
    if (!TransactionSynchronizationManager.isActualTransactionActive()
        || !TransactionSynchronizationManager.isSynchronizationActive()) {
      return null;
    }
    TransactionMark outer = TransactionMark.surrounding(holder());
    if (outer != null && outer.isRejoined()) {
      return outer.part(this);
    }
    SpringTransaction found = null;
    boolean ended = false;
    boolean open = false;
    for (TransactionSynchronization registered :
        TransactionSynchronizationManager.getSynchronizations()) {
      if (registered instanceof SpringTransaction ours && ours.belongsTo(this)) {
        ended |= !ours.isOpen();
        if (ours.isOpen()) {
          found = ours;
          open |= !ours.isOfCallback();
        }
      } else if (registered instanceof TransactionMark mark) {
        ended |= !mark.isOpen();
        open |= mark.isOpen();
      }
    }
    long callbacks = open ? 0 : CallStack.callbackDepth();
    // Spring also runs the after-commit callbacks of code that has only joined a finished
    // transaction. Nothing has committed then, so the send must take that code's writes along.
    if (callbacks > 0 && CallStack.isInAfterCommit() && (callbacks == 1 || ended)) {
      return null;
    }
    if (found != null) {
      return found;
    }
    boolean mayJoin =
        outer == null && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    var transaction =
        new SpringTransaction(this, mayJoin, callbacks > 0 ? ApplicationWork.reopen() : null);
    TransactionSynchronizationManager.registerSynchronization(transaction);
    return transaction;
  }

  @Nullable ConnectionHolder holder() {
    return dataSource != null
            && TransactionSynchronizationManager.getResource(dataSource)
                instanceof ConnectionHolder holder
        ? holder
        : null;
  }
}
