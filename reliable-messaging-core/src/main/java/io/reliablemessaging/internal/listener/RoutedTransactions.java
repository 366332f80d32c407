package io.reliablemessaging.internal.listener;

import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Says how far exactly once reaches when the store's DataSource routes. */
final class RoutedTransactions {

  private RoutedTransactions() {}

  /** What follows the guarantee in a listener's start-up line. */
  static String proviso(Guarantee guarantee, @Nullable DataSource store) {
    DataSource target = store;
    while (target instanceof DelegatingDataSource delegating) {
      target = delegating.getTargetDataSource();
    }
    return guarantee.isExactlyOnce() && target instanceof AbstractRoutingDataSource
        ? " in the database that holds the queues; a transaction that is routed to another is refused"
        : "";
  }
}
