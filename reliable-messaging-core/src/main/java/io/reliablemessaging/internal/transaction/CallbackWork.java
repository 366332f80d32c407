package io.reliablemessaging.internal.transaction;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What transactional code writes when the callback of a finished transaction calls it. Spring lets
 * that code join the finished transaction, and neither commits nor rolls back again. If the code
 * sends, the provider does so, or its message and its rows would part ways.
 *
 * <p>JPA is optional, and so is reached by reflection.
 */
final class CallbackWork {

  private static final String JPA_HOLDER = "org.springframework.orm.jpa.EntityManagerHolder";

  private final @Nullable ConnectionHolder holder;
  private final @Nullable Object entityManager;

  private CallbackWork(@Nullable ConnectionHolder holder, @Nullable Object entityManager) {
    this.holder = holder;
    this.entityManager = entityManager;
  }

  /** Takes over the thread's finished transaction. */
  static CallbackWork begin() {
    List<ConnectionHolder> holders = new ArrayList<>(1);
    List<Object> entityManagers = new ArrayList<>(1);
    TransactionSynchronizationManager.getResourceMap()
        .forEach(
            (key, bound) -> {
              if (key instanceof DataSource source
                  && bound instanceof ConnectionHolder holder
                  && SpringTransaction.hasManager(holder)
                  && TransactionMark.surrounding(holder) == null
                  && !CallStack.isInCallbackBetweenManagers(source)) {
                holders.add(holder);
              } else if (bound.getClass().getName().equals(JPA_HOLDER)
                  && is(bound, "isTransactionActive")) {
                Object entityManager = get(bound, "getEntityManager");
                if (!is(get(entityManager, "getTransaction"), "isActive")) {
                  entityManagers.add(entityManager);
                }
              }
            });
    // Of two connections, one belongs to a transaction that is still open.
    var work =
        new CallbackWork(
            holders.size() == 1 ? holders.get(0) : null,
            entityManagers.isEmpty() ? null : entityManagers.get(0));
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

  /** Spring shows the late code's own setting, but the connection keeps that of the transaction. */
  boolean isReadOnly() {
    try {
      return holder != null && holder.getConnection().isReadOnly();
    } catch (SQLException e) {
      throw new UncategorizedSQLException("Joining the work of a transaction's callback", null, e);
    }
  }

  boolean hasFailed() {
    if (holder != null && holder.isRollbackOnly()) {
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
