package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Product;

/** Carries an order from the transaction that places it to one of eight threads that ship it. */
interface Courier {
  int THREADS = 8;

  /** The bean that does it with this product. */
  static Class<? extends Courier> of(Product product) {
    return switch (product) {
      case RELIABLE_MESSAGING, ARTEMIS, ACTIVEMQ -> JmsCourier.class;
      case DB_SCHEDULER -> SchedulerCourier.class;
      case MODULITH -> ModulithCourier.class;
    };
  }

  /** Is called in the sender's transaction. */
  void send(String body);

  /** Waits until the product holds nothing that it would deliver again. */
  default void awaitEmpty() {}
}
