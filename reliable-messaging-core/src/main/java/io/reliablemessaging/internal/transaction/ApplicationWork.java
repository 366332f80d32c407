package io.reliablemessaging.internal.transaction;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The application's own writes in the thread's transaction, by JDBC or JPA. Spring can drop them
 * and report no failure, and a message must not go out without them.
 *
 * <p>JPA is optional, and so is reached by reflection.
 */
public final class ApplicationWork {

  private static final String JPA_HOLDER = "org.springframework.orm.jpa.EntityManagerHolder";
  private static final boolean POSTGRESQL_PRESENT =
      ClassUtils.isPresent("org.postgresql.Driver", ApplicationWork.class.getClassLoader());

  private final @Nullable ConnectionHolder holder;
  private final @Nullable Object entityManager;

  private ApplicationWork(@Nullable ConnectionHolder holder, @Nullable Object entityManager) {
    this.holder = holder;
    this.entityManager = entityManager;
  }

  private static ApplicationWork find(Predicate<Object> isWantedEntityManager) {
    List<ConnectionHolder> holders = new ArrayList<>(1);
    Object entityManager = null;
    for (var resource : TransactionSynchronizationManager.getResourceMap().entrySet()) {
      Object bound = resource.getValue();
      if (resource.getKey() instanceof DataSource source
          && bound instanceof ConnectionHolder holder
          && SpringTransaction.hasManager(holder)
          && TransactionMark.surrounding(holder) == null
          && !CallStack.isInCallbackBetweenManagers(source)) {
        holders.add(holder);
      } else if (bound.getClass().getName().equals(JPA_HOLDER)
          && is(bound, "isTransactionActive")
          && isWantedEntityManager.test(get(bound, "getEntityManager"))) {
        entityManager = get(bound, "getEntityManager");
      }
    }
    // Of two connections, one is an outer transaction's, and nothing tells which.
    return new ApplicationWork(holders.size() == 1 ? holders.get(0) : null, entityManager);
  }

  /** Throws if the thread's open transaction would seem to commit, and yet drop its writes. */
  public static void refuseIfDropped() {
    refuseIfDropped(null);
  }

  /** {@code known} is the transaction's connection, which spares the search for it. */
  static void refuseIfDropped(@Nullable ConnectionHolder known) {
    if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
      if (find(ApplicationWork::hasChangesAndNeverFlushes).entityManager != null) {
        throw SpringTransaction.refusal(
            "it is read-only, and Hibernate would drop the entities that were changed in it."
                + " Remove readOnly from the caller, or give the writing code REQUIRES_NEW");
      }
    } else if (isAborted(known != null ? known : find(entityManager -> false).holder)) {
      throw SpringTransaction.refusal(
          "a statement in it failed, after which PostgreSQL commits nothing. Let the exception"
              + " through, avoid it with ON CONFLICT, or give the statement a savepoint");
    }
  }

  private static boolean hasChangesAndNeverFlushes(Object entityManager) {
    return ClassUtils.hasMethod(entityManager.getClass(), "getHibernateFlushMode")
        && get(entityManager, "getHibernateFlushMode").toString().equals("MANUAL")
        && is(entityManager, "isDirty");
  }

  /** PostgreSQL answers such a transaction's commit with a quiet rollback. This does no I/O. */
  private static boolean isAborted(@Nullable ConnectionHolder holder) {
    try {
      Connection connection = POSTGRESQL_PRESENT && holder != null ? holder.getConnection() : null;
      return connection != null
          && connection.isWrapperFor(BaseConnection.class)
          && connection.unwrap(BaseConnection.class).getTransactionState()
              == TransactionState.FAILED;
    } catch (SQLException e) {
      // A broken connection fails the commit by itself.
      return false;
    }
  }

  /**
   * Takes over the thread's finished transaction. Spring lets transactional code that one of its
   * callbacks calls join it, and neither commits nor rolls back again.
   */
  static ApplicationWork reopen() {
    var work = find(entityManager -> !is(get(entityManager, "getTransaction"), "isActive"));
    if (work.hasFailed()) {
      work.rollBack();
      throw new org.springframework.jms.IllegalStateException(
          new jakarta.jms.IllegalStateException(
              "This code has joined a finished transaction from one of its callbacks, and other work"
                  + " there has failed. Give the code a transaction of its own with"
                  + " @Transactional(propagation = REQUIRES_NEW)."));
    }
    if (work.entityManager != null) {
      call(get(work.entityManager, "getTransaction"), "begin");
    }
    return work;
  }

  /** Spring shows the joining code's setting, but the connection keeps the finished one's. */
  boolean isReadOnly() {
    try {
      return holder != null && holder.getConnection().isReadOnly();
    } catch (SQLException e) {
      throw new UncategorizedSQLException("Joining the work of a transaction's callback", null, e);
    }
  }

  boolean hasFailed() {
    if (holder != null && (holder.isRollbackOnly() || isAborted(holder))) {
      return true;
    }
    Object transaction = entityManager == null ? null : get(entityManager, "getTransaction");
    return transaction != null && is(transaction, "isActive") && is(transaction, "getRollbackOnly");
  }

  /** {@code joined} is the connection that sends were written on. */
  void commit(@Nullable Connection joined) {
    if (entityManager != null) {
      // A read-only transaction has switched off the flush that a commit would make.
      call(entityManager, "flush");
      call(get(entityManager, "getTransaction"), "commit");
    } else {
      end(holder != null ? holder.getConnection() : joined, true);
    }
  }

  /**
   * Runs the transactional event listeners among the joining code's callbacks. Spring gives them an
   * unknown outcome, on which only those of the phase AFTER_COMPLETION act.
   */
  void fireEvents(List<TransactionSynchronization> callbacks, int outcome) {
    if (holder == null && entityManager == null) {
      return;
    }
    List<TransactionSynchronization> events = new ArrayList<>(callbacks);
    events.removeIf(
        callback ->
            !ClassUtils.hasMethod(callback.getClass(), "getTransactionPhase")
                || call(callback, "getTransactionPhase") == TransactionPhase.AFTER_COMPLETION);
    TransactionSynchronizationUtils.invokeAfterCompletion(events, outcome);
  }

  /** The callbacks that follow start afresh. */
  void rollBack() {
    if (holder != null) {
      holder.resetRollbackOnly();
    }
    if (entityManager != null) {
      Object transaction = get(entityManager, "getTransaction");
      if (is(transaction, "isActive")) {
        call(transaction, "rollback");
      }
      call(entityManager, "clear");
    }
    end(holder == null ? null : holder.getConnection(), false);
  }

  private static void end(@Nullable Connection connection, boolean commit) {
    try {
      if (connection == null || connection.getAutoCommit()) {
        return;
      }
      if (commit) {
        connection.commit();
      } else {
        connection.rollback();
      }
    } catch (SQLException e) {
      throw new UncategorizedSQLException("Ending the work of a transaction's callback", null, e);
    }
  }

  private static boolean is(Object target, String name) {
    return Boolean.TRUE.equals(call(target, name));
  }

  private static Object get(Object target, String name) {
    return Objects.requireNonNull(call(target, name));
  }

  private static @Nullable Object call(Object target, String name) {
    Method found = Objects.requireNonNull(ReflectionUtils.findMethod(target.getClass(), name));
    Method method = ClassUtils.getInterfaceMethodIfPossible(found, target.getClass());
    ReflectionUtils.makeAccessible(method);
    return ReflectionUtils.invokeMethod(method, target);
  }
}
