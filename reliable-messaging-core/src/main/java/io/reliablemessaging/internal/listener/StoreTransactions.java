package io.reliablemessaging.internal.listener;

import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds out whether a manager's transactions run on the store's DataSource. */
final class StoreTransactions {

  private static final Log log = LogFactory.getLog(StoreTransactions.class);
  private static final String ELSEWHERE =
      "its transaction manager does not work on the DataSource that holds the queues";
  private static final String UNSYNCHRONIZED =
      "its transaction manager has transaction synchronization switched off";

  /**
   * @param obstacle why the transactions cannot hold an acknowledgement, or null if they can
   * @param unconfirmed the store's DataSource, if start-up could not tell whether the manager works
   *     on it, so that each transaction must be checked
   */
  record Verdict(@Nullable String obstacle, @Nullable DataSource unconfirmed) {

    Verdict(@Nullable String obstacle) {
      this(obstacle, null);
    }

    /** Says, inside a listener's transaction, whether the acknowledgement goes into it. */
    BooleanSupplier acknowledges(String listener, boolean required) {
      DataSource store = unconfirmed;
      if (store == null || required) {
        return () -> obstacle == null;
      }
      var warned = new AtomicBoolean();
      return () -> {
        String found = obstacleOfThisTransaction(store);
        if (found != null && !warned.getAndSet(true)) {
          log.warn(
              "Listener %s has at least once after all, because %s".formatted(listener, found));
        }
        return found == null;
      };
    }
  }

  private StoreTransactions() {}

  static Verdict judge(
      @Nullable TransactionManager manager, @Nullable DataSource store, boolean sharded) {
    if (store == null) {
      return new Verdict(
          "the queues are in the embedded store, which no Spring transaction reaches");
    }
    if (!(manager instanceof PlatformTransactionManager platform)) {
      return new Verdict(ELSEWHERE);
    }
    if (manager instanceof ResourceTransactionManager local
        && local.getResourceFactory() instanceof DataSource own
        && own != store) {
      return new Verdict(ELSEWHERE);
    }
    if (manager instanceof DataSourceTransactionManager jdbc) {
      boolean never =
          jdbc.getTransactionSynchronization()
              == AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER;
      return new Verdict(never ? UNSYNCHRONIZED : null);
    }
    // A trial would have no shard to run in.
    return sharded ? untried(platform, store) : probe(platform, store);
  }

  /** Whether the DataSource may send a transaction to a database other than the store's. */
  static boolean routes(@Nullable DataSource store) {
    return store instanceof DelegatingDataSource delegating
        ? routes(delegating.getTargetDataSource())
        : store instanceof AbstractRoutingDataSource;
  }

  /** Only a trial shows whether, for instance, a JPA dialect shares its connection. */
  private static Verdict probe(PlatformTransactionManager manager, DataSource store) {
    TransactionStatus trial;
    try {
      trial =
          manager.getTransaction(
              new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW));
    } catch (TransactionException e) {
      // A busy pool says nothing about later transactions.
      log.debug("No trial transaction could begin", e);
      return untried(manager, store);
    }
    try {
      return new Verdict(obstacleOfThisTransaction(store));
    } finally {
      manager.rollback(trial);
    }
  }

  /** JPA's manager names its DataSource. */
  private static Verdict untried(PlatformTransactionManager manager, DataSource store) {
    Method getter = ClassUtils.getMethodIfAvailable(manager.getClass(), "getDataSource");
    boolean elsewhere = getter != null && ReflectionUtils.invokeMethod(getter, manager) != store;
    return elsewhere ? new Verdict(ELSEWHERE) : new Verdict(null, store);
  }

  private static @Nullable String obstacleOfThisTransaction(DataSource store) {
    if (!TransactionSynchronizationManager.isSynchronizationActive()) {
      return UNSYNCHRONIZED;
    }
    return TransactionSynchronizationManager.hasResource(store) ? null : ELSEWHERE;
  }
}
