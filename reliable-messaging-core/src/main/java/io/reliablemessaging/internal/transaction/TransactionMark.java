package io.reliablemessaging.internal.transaction;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * A callback that {@link TransactionWatcher} gives each transaction at its start, to know when it
 * has committed and when another begins inside it. A transaction of another manager leaves the
 * outer one's connection bound, so the thread looks the same whichever of the two is inside; Spring
 * tells only the outer one's callbacks, by suspending them.
 */
final class TransactionMark implements TransactionSynchronization {

  /** The thread's resource under this key is the mark that was suspended last. */
  private static final Object KEY = new Object();

  private final @Nullable ConnectionHolder holder;
  private final boolean readOnly;
  private boolean ended;

  private @Nullable TransactionMark suspendedBefore;
  private List<TransactionSynchronization> suspendedCallbacks = List.of();
  private int framesWhenSuspended;

  TransactionMark(TransactionExecution transaction) {
    this.holder = holderOf(transaction);
    this.readOnly = transaction.isReadOnly();
  }

  private static @Nullable ConnectionHolder holderOf(TransactionExecution transaction) {
    return transaction instanceof DefaultTransactionStatus status
            && status.hasTransaction()
            && status.getTransaction() instanceof JdbcTransactionObjectSupport jdbc
            && jdbc.hasConnectionHolder()
        ? jdbc.getConnectionHolder()
        : null;
  }

  /** The transaction that owns a bound connection, if another has begun inside it. */
  static @Nullable TransactionMark surrounding(@Nullable ConnectionHolder bound) {
    TransactionMark mark = bound == null ? null : lastSuspended();
    while (mark != null && mark.holder != bound) {
      mark = mark.suspendedBefore;
    }
    // A JDBC manager inside a JPA one takes over the same connection.
    return mark == null || isCurrent(bound) ? null : mark;
  }

  private static boolean isCurrent(@Nullable ConnectionHolder bound) {
    return TransactionSynchronizationManager.getSynchronizations().stream()
        .anyMatch(callback -> callback instanceof TransactionMark mark && mark.holder == bound);
  }

  private static @Nullable TransactionMark lastSuspended() {
    return (TransactionMark) TransactionSynchronizationManager.getResource(KEY);
  }

  /**
   * Whether the caller has joined this transaction again from within the inner one. Spring tells
   * nobody of that. Where the manager cannot be known, the store's atomicity goes first.
   */
  boolean isRejoined() {
    TransactionMark last = lastSuspended();
    List<Class<?>> frames = CallStack.transactionFrames();
    int since = last == null ? 0 : frames.size() - last.framesWhenSuspended;
    if (ended || since <= 0) {
      return false;
    }
    // From the inner transaction's callback, only an annotated method shows that it has joined.
    if (frames.subList(0, since).contains(TransactionSynchronizationUtils.class)
        && frames.get(0) != TransactionAspectSupport.class) {
      return false;
    }
    try {
      return frames.get(0) == TransactionTemplate.class
          || holderOf(TransactionAspectSupport.currentTransactionStatus()) == holder;
    } catch (NoTransactionException e) {
      return true;
    }
  }

  boolean isOpen() {
    return !ended;
  }

  /** The provider's part in this transaction while it is suspended. */
  SpringTransaction part(Transactions node) {
    for (TransactionSynchronization callback : suspendedCallbacks) {
      if (callback instanceof SpringTransaction ours && ours.belongsTo(node)) {
        return ours;
      }
    }
    var part = new SpringTransaction(node, !readOnly, null);
    suspendedCallbacks.add(part);
    return part;
  }

  @Override
  public void suspend() {
    suspendedCallbacks = new ArrayList<>(TransactionSynchronizationManager.getSynchronizations());
    framesWhenSuspended = CallStack.transactionFrames().size();
    suspendedBefore =
        (TransactionMark) TransactionSynchronizationManager.unbindResourceIfPossible(KEY);
    TransactionSynchronizationManager.bindResource(KEY, this);
  }

  @Override
  public void resume() {
    TransactionSynchronizationManager.unbindResource(KEY);
    if (suspendedBefore != null) {
      TransactionSynchronizationManager.bindResource(KEY, suspendedBefore);
    }
    // Spring keeps them in a set, so a part that it registers again is still called once.
    suspendedCallbacks.stream()
        .filter(SpringTransaction.class::isInstance)
        .forEach(TransactionSynchronizationManager::registerSynchronization);
  }

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public void afterCommit() {
    ended = true;
  }

  /** Clears the flag, so that it shows when code that a later callback calls has failed. */
  @Override
  public void afterCompletion(int status) {
    if (holder != null && status == STATUS_ROLLED_BACK) {
      holder.resetRollbackOnly();
    }
  }
}
