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
    return TransactionSynchronizationManager.isActualTransactionActive();
  }

  /** The thread's open transaction. An after-commit callback has none. */
  public @Nullable SpringTransaction current() {
    if (!surroundThread() || !TransactionSynchronizationManager.isSynchronizationActive()) {
      return null;
    }
    TransactionMark outer = TransactionMark.surrounding(holder());
    if (outer != null && outer.isRejoined()) {
      return outer.part(this);
    }
    SpringTransaction found = null;
    boolean open = false;
    for (TransactionSynchronization registered :
        TransactionSynchronizationManager.getSynchronizations()) {
      if (registered instanceof SpringTransaction ours && ours.belongsTo(this) && ours.isOpen()) {
        found = ours;
        open |= !ours.isOfCallback();
      }
      open |= registered instanceof TransactionMark mark && mark.isOpen();
    }
    boolean inCallback = !open && CallStack.isInCallback();
    if (inCallback && CallStack.isInAfterCommit()) {
      return null;
    }
    if (found != null) {
      return found;
    }
    boolean mayJoin =
        outer == null && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    var transaction =
        new SpringTransaction(this, mayJoin, inCallback ? CallbackWork.begin() : null);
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
