package io.reliablemessaging.benchmark.workload;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A queue in memory. It stores nothing, so no product can be faster. */
final class BareCourier implements Courier, AutoCloseable {
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private final TransactionTemplate transactions;
  private final Shipping shipping;

  BareCourier(TransactionTemplate transactions, Shipping shipping) {
    this.transactions = transactions;
    this.shipping = shipping;
  }

  @Override
  public void send(String body) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            threads.execute(() -> transactions.executeWithoutResult(status -> shipping.ship(body)));
          }
        });
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
