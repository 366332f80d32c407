package io.reliablemessaging.engine;

import io.reliablemessaging.catalog.Lease;
import io.reliablemessaging.delivery.Delivery;
import io.reliablemessaging.delivery.Failure;
import io.reliablemessaging.sending.Acknowledgement;
import io.reliablemessaging.sending.ClaimLostException;
import io.reliablemessaging.sending.SpringTransaction;
import java.util.List;
import java.util.function.Supplier;

/** Messages that were received inside a Spring transaction, and share its outcome. */
final class Receipt implements SpringTransaction.Part {

  private final SpringTransaction transaction;
  private final Engine engine;
  private final List<Delivery> deliveries;
  private final Supplier<Failure> failure;
  private boolean settling;
  private boolean written;

  Receipt(
      SpringTransaction transaction,
      Engine engine,
      List<Delivery> deliveries,
      Supplier<Failure> failure) {
    this.transaction = transaction;
    this.engine = engine;
    this.deliveries = deliveries;
    this.failure = failure;
  }

  @Override
  public void beforeCommit() {
    Settling.begin(deliveries);
    settling = true;
    if (transaction.connection() == null
        || !deliveries.stream().allMatch(one -> one.queue().policy().persistent())) {
      return;
    }
    long now = engine.durable().database().now();
    written =
        transaction.run(sql -> Acknowledgement.write(sql, deliveries, now)) == deliveries.size();
    // A snapshot from before the claim does not show it; the lease says whether it still holds.
    Lease lease = engine.lease();
    if (!written && !(lease.isValid() && deliveries.get(0).owner() == lease.owner())) {
      throw new ClaimLostException(deliveries.get(0).queue());
    }
  }

  @Override
  public void committed() {
    if (written) {
      deliveries.forEach(Delivery::acknowledged);
    } else {
      Settling.acknowledgeSeen(
          engine,
          settling ? deliveries : deliveries.stream().filter(Delivery::beginSettling).toList());
    }
  }

  @Override
  public void rolledBack() {
    if (settling) {
      deliveries.forEach(Delivery::cancelSettling);
    }
    Delivery.fail(deliveries, failure.get());
  }
}
