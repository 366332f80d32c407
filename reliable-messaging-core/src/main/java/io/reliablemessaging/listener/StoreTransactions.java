package io.reliablemessaging.listener;

import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Finds out whether a manager's transactions run on the store's DataSource. */
final class StoreTransactions {

  private static final String ELSEWHERE =
      "its transaction manager does not work on the DataSource that holds the queues";

  private StoreTransactions() {}

  /** Why the manager's transactions cannot hold an acknowledgement, or null if they can. */
  static @Nullable String obstacle(
      @Nullable TransactionManager manager, @Nullable DataSource store) {
    if (store == null) {
      return "the queues are in the embedded store, which no Spring transaction reaches";
    }
    if (!(manager instanceof PlatformTransactionManager platform)) {
      return ELSEWHERE;
    }
    if (manager instanceof ResourceTransactionManager local
        && local.getResourceFactory() instanceof DataSource own
        && own != store) {
      return ELSEWHERE;
    }
    return probe(platform, store);
  }

  /** Only a trial shows whether, for instance, a JPA dialect shares its connection. */
  private static @Nullable String probe(PlatformTransactionManager manager, DataSource store) {
    TransactionStatus trial;
    try {
      trial =
          manager.getTransaction(
              new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW));
    } catch (TransactionException e) {
      return "its transaction manager could not begin a transaction at start-up ("
          + e.getMostSpecificCause()
          + ")";
    }
    try {
      if (!TransactionSynchronizationManager.isSynchronizationActive()) {
        return "its transaction manager has transaction synchronization switched off";
      }
      return TransactionSynchronizationManager.hasResource(store) ? null : ELSEWHERE;
    } finally {
      manager.rollback(trial);
    }
  }
}
