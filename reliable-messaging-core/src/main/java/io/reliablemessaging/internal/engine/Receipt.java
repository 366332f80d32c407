package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.sending.Acknowledgement;
import io.reliablemessaging.internal.sending.ClaimLostException;
import io.reliablemessaging.internal.sending.SpringTransaction;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.LockedRows;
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
    List<? extends Acknowledgement> rows = Delivery.rows(deliveries);
    written = transaction.run(sql -> Acknowledgement.write(sql, rows, now)) == rows.size();
    if (!written && !rows.stream().allMatch(this::isStillHeld)) {
      throw new ClaimLostException(deliveries.get(0).queue());
    }
  }

  /**
   * A snapshot from before the claim does not show it, and a deleted queue takes its rows along.
   */
  private boolean isStillHeld(Acknowledgement delivery) {
    Lease lease = engine.lease();
    if (!lease.isValid() || delivery.owner() != lease.owner()) {
      return false;
    }
    Database database = engine.durable().database();
    return delivery.queue().isDeleted()
        || database
            .read(sql -> LockedRows.claimedBy(sql, delivery.queue().id(), delivery.owner()))
            .stream()
            .anyMatch(row -> row.id() == delivery.id());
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

  /** The sends were part of the messages' work, so those that can still come back do. */
  @Override
  public void committedWithoutHeld() {
    if (written) {
      committed();
    } else {
      rolledBack();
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
