package io.reliablemessaging.internal.transaction;

import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.JMSException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jms.TransactionRolledBackException;
import org.springframework.jms.UncategorizedJmsException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/** The provider's part in one Spring transaction. Used by that transaction's thread alone. */
public final class SpringTransaction implements TransactionSynchronization {

  /** Protected, but the only sign that a JDBC transaction manager owns a bound connection. */
  private static final Method TRANSACTION_ACTIVE =
      Objects.requireNonNull(
          ReflectionUtils.findMethod(ConnectionHolder.class, "isTransactionActive"));

  static {
    ReflectionUtils.makeAccessible(TRANSACTION_ACTIVE);
  }

  private record Address(String name, boolean topic) {}

  private final Transactions node;
  private final boolean mayJoin;

  /** Set if the code has joined a finished transaction, which is then the provider's to end. */
  private final @Nullable ApplicationWork callbackWork;

  private final Journal journal;
  private final Set<Address> awaitedReplies = new HashSet<>();
  private @Nullable Connection joined;
  private @Nullable ConnectionHolder joinedHolder;
  private DurableStore.@Nullable Joined steps;
  private boolean rollbackOnly;
  private boolean completing;
  private boolean ended;
  private int outcome = STATUS_COMMITTED;
  private List<TransactionSynchronization> callbacks = List.of();

  SpringTransaction(Transactions node, boolean mayJoin, @Nullable ApplicationWork callbackWork) {
    this.callbackWork = callbackWork;
    this.node = node;
    this.journal = new Journal(node.sender());
    this.mayJoin = mayJoin && (callbackWork == null || !callbackWork.isReadOnly());
    rememberCallbacks();
  }

  @SuppressWarnings("ReferenceEquality")
  boolean belongsTo(Transactions other) {
    return node == other;
  }

  boolean isOfCallback() {
    return callbackWork != null;
  }

  Sender sender() {
    return node.sender();
  }

  /** False if the transaction is read-only, or on another resource. */
  public boolean writesToStore() {
    return connection() != null;
  }

  private @Nullable Connection connection() {
    if (joined != null) {
      return joined;
    }
    ConnectionHolder holder = node.holder();
    if (holder == null || !mayJoin || !hasManager(holder)) {
      return null;
    }
    // Nothing tells whether this connection's transaction is the finished one or the outer one.
    if (CallStack.isInCallbackBetweenManagers(Objects.requireNonNull(node.dataSource()))) {
      return null;
    }
    joinedHolder = holder;
    joined = holder.getConnection();
    return joined;
  }

  /** JdbcTemplate binds a connection that nobody commits when the transaction is another's. */
  static boolean hasManager(ConnectionHolder holder) {
    return !holder.isSynchronizedWithTransaction()
        || Boolean.TRUE.equals(ReflectionUtils.invokeMethod(TRANSACTION_ACTIVE, holder));
  }

  /** Appends sends on the transaction's connection or, where that cannot be, after its commit. */
  public void send(List<Send> sends) {
    // Only a topic's message and a fan-out have several queues, and those are all persistent.
    if (!sends.get(0).queue().policy().persistent() || !writesToStore()) {
      journal.hold(sends);
      return;
    }
    try {
      sender().flushAsync();
      run(store -> sender().append(store, sends).forEach(journal::appended));
    } catch (RuntimeException | Error e) {
      sends.forEach(Send::release);
      throw e;
    }
  }

  /**
   * Changes messages on the transaction's connection or, in an exclusive store, after its commit.
   */
  public long change(KeyChange change) throws JMSException {
    MessageStore store = sender().storeOf(change.queue());
    sender().flushAsync();
    if (store.isExclusive()) {
      return journal.defer(change);
    }
    if (!writesToStore()) {
      throw new jakarta.jms.IllegalStateException(
          "Messages of queue %s cannot be cancelled or rescheduled in this transaction, because it is read-only or on another database. Do it in a transaction on the queues' database, or after the commit."
              .formatted(change.queue()));
    }
    var result = new AtomicReference<KeyChange.Result>();
    run(own -> result.set(own.change(change)));
    KeyChange.Result done = Objects.requireNonNull(result.get());
    journal.changed(change, done);
    return done.changed().size();
  }

  /** Takes a step in the store. If it fails, the transaction cannot commit. */
  void run(Consumer<DurableStore.Joined> step) {
    try {
      if (steps == null) {
        steps = node.store().join(Objects.requireNonNull(connection()));
      }
      step.accept(steps);
    } catch (RuntimeException | Error e) {
      // PostgreSQL would answer the commit with a quiet rollback.
      journal.veto();
      throw e;
    }
  }

  public void add(Receipt receipt) {
    journal.add(receipt);
  }

  /** What it has sent so far, if the sender has an observer. */
  public List<Send> sends() {
    return journal.sends();
  }

  public boolean isOpen() {
    return !ended;
  }

  public void setRollbackOnly() {
    rollbackOnly = true;
    // A JDBC manager reads this flag. Any other is stopped by refuseIfDoomed.
    if (joinedHolder != null) {
      joinedHolder.setRollbackOnly();
    }
  }

  /** Notes that an uncommitted send asks for a reply on this destination. */
  public void awaitReplyOn(RmDestination destination) {
    awaitedReplies.add(new Address(destination.name(), destination.isTopic()));
  }

  public boolean awaitsReplyOn(QueueEntry queue) {
    QueueDefinition.Subscription subscription = queue.definition().subscription();
    return awaitedReplies.contains(
        subscription == null
            ? new Address(queue.name(), false)
            : new Address(subscription.topic(), true));
  }

  /** First, so that the application's own callbacks find the transaction ended. */
  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public void savepoint(Object savepoint) {
    journal.savepoint(savepoint);
  }

  @Override
  public void savepointRollback(Object savepoint) {
    journal.rolledBackTo(savepoint);
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    refuseIfDoomed();
    journal.beforeCommit();
  }

  void refuseIfDoomed() {
    if (rollbackOnly) {
      throw refusal("a JMS session that took part in it was rolled back");
    }
    if (journal.isVetoed()) {
      throw refusal("a send or an acknowledgement in it failed");
    }
    if (callbackWork == null && !journal.isEmpty()) {
      ApplicationWork.refuseIfDropped(joinedHolder);
    }
  }

  @Override
  public void beforeCompletion() {
    completing = true;
    rememberCallbacks();
  }

  /** Spring no longer lists them by the time of {@link #afterCompletion}. */
  private void rememberCallbacks() {
    if (callbackWork != null) {
      callbacks = TransactionSynchronizationManager.getSynchronizations();
    }
  }

  @Override
  public void afterCommit() {
    ended = true;
    if (callbackWork != null) {
      commit(callbackWork);
    }
    writeWaiting();
    journal.committed();
    try {
      if (joined != null) {
        node.store().syncJoinedCommit();
      }
    } catch (StoreException e) {
      throw new UncategorizedJmsException(
          "The transaction committed, but could not be synced to the disk",
          StoreException.of(e, true).toJmsException());
    }
  }

  /**
   * Spring can report an end that has not reached the connection. The provider's steps must then
   * share whatever end the application's own statements get.
   */
  private void writeWaiting() {
    if (steps != null) {
      steps.flush();
    }
  }

  private void commit(ApplicationWork work) {
    try {
      refuseIfDoomed();
      if (work.hasFailed()) {
        throw refusal(
            "code that a callback called has failed in it. Give each such call a transaction of"
                + " its own with @Transactional(propagation = REQUIRES_NEW)");
      }
      work.commit(joined);
    } catch (RuntimeException | Error e) {
      rollBack();
      throw e;
    }
  }

  @Override
  public void afterCompletion(int status) {
    // Code that has joined a finished transaction is never told an outcome.
    ApplicationWork untold = status == STATUS_UNKNOWN ? callbackWork : null;
    try {
      if (ended) {
        return;
      }
      // What is registered from an after-commit callback gets this call alone.
      if (status == STATUS_COMMITTED || (untold != null && !completing)) {
        afterCommit();
      } else {
        rollBack();
        writeWaiting();
      }
    } finally {
      if (untold != null) {
        untold.fireEvents(callbacks, outcome);
      }
    }
  }

  private void rollBack() {
    ended = true;
    outcome = STATUS_ROLLED_BACK;
    try {
      if (callbackWork != null) {
        callbackWork.rollBack();
      }
    } finally {
      journal.rolledBack();
    }
  }

  /**
   * Never one of Spring's TransactionExceptions: it takes those to mean that the database has ended
   * the transaction, skips the rollback, and commits by restoring auto-commit.
   */
  static RuntimeException refusal(String reason) {
    return new TransactionRolledBackException(
        new jakarta.jms.TransactionRolledBackException(
            "The transaction was rolled back, because " + reason));
  }
}
