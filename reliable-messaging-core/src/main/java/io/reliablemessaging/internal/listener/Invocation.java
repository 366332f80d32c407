package io.reliablemessaging.internal.listener;

import io.reliablemessaging.internal.engine.SessionWork;
import io.reliablemessaging.internal.transaction.ApplicationWork;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** One call of a listener, and what became of its acknowledgement. Belongs to one thread. */
final class Invocation implements TransactionSynchronization {

  final SessionWork work;
  final Session session;
  final Message message;

  /** The messages of a batch that follow the first. */
  final List<? extends Message> more;

  /** False while the listener has not been reached, as when its shard cannot be entered. */
  boolean begun;

  /** Set once the reply has been sent inside the listener's transaction. */
  boolean replied;

  /** Set if the method is a Kotlin suspend function. */
  @Nullable Coroutine coroutine;

  /** The values of a future or publisher that was waited for inside the transaction. */
  @Nullable List<Object> awaited;

  /** The exception that a {@code noRollbackFor} rule let commit. */
  @Nullable Throwable tolerated;

  /** {@link #tolerated} in the wrappers that it got on its way out, for the error handler. */
  @Nullable Throwable toReport;

  private boolean watching;
  private boolean acknowledgementWritten;
  private boolean committed;

  Invocation(SessionWork work, Session session, Message message, List<? extends Message> more) {
    this.work = work;
    this.session = session;
    this.message = message;
    this.more = more;
  }

  /** Writes the acknowledgement in the thread's transaction, and watches how that ends. */
  void acknowledgeInTransaction() {
    acknowledgementWritten = true;
    watching = true;
    work.acknowledgeInTransaction();
    watchTransaction();
  }

  /** Makes the message come again unless the thread's transaction commits. */
  void watchTransaction() {
    if (TransactionSynchronizationManager.isSynchronizationActive()) {
      watching = true;
      TransactionSynchronizationManager.registerSynchronization(this);
    }
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    ApplicationWork.refuseIfDropped();
  }

  @Override
  public void afterCompletion(int status) {
    committed |= status == STATUS_COMMITTED;
  }

  boolean isRolledBack() {
    return watching && !committed;
  }

  boolean isAcknowledged() {
    return acknowledgementWritten && committed;
  }
}
