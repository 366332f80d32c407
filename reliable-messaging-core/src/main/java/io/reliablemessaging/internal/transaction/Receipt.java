package io.reliablemessaging.internal.transaction;

import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.delivery.Settler;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import java.util.List;
import java.util.function.Consumer;

/** Messages that share the outcome of a Spring transaction. */
public final class Receipt implements Part {

  private final SpringTransaction transaction;
  private final List<Delivery> deliveries;
  private final Consumer<List<Delivery>> onRollback;
  private boolean settling;
  private boolean written;

  /** The messages are acknowledged just before the commit, unless that is done earlier. */
  public Receipt(
      SpringTransaction transaction,
      List<Delivery> deliveries,
      Consumer<List<Delivery>> onRollback) {
    this.transaction = transaction;
    this.deliveries = deliveries;
    this.onRollback = onRollback;
  }

  /**
   * Writes the acknowledgement on the transaction's connection.
   *
   * @throws ClaimLostException if a message is no longer held; the transaction cannot commit then
   */
  public void acknowledgeNow() {
    transaction.run(
        store -> {
          begin();
          written =
              store.settle(
                  new Settlement(
                      Settler.claimsToAcknowledge(deliveries), Outcome.ACKNOWLEDGE, true));
        });
  }

  private void begin() {
    Settler.begin(deliveries);
    settling = true;
  }

  @Override
  public void beforeCommit() {
    if (settling) {
      return;
    }
    begin();
    if (transaction.writesToStore()
        && deliveries.stream().allMatch(one -> one.queue().policy().persistent())) {
      var settlement =
          new Settlement(Settler.claimsToAcknowledge(deliveries), Outcome.ACKNOWLEDGE, false);
      transaction.run(store -> written = store.settle(settlement));
      // A transaction whose snapshot is older than the claim cannot see it. The messages are then
      // acknowledged after the commit.
      if (!written && !Settler.areStillHeld(deliveries)) {
        throw new ClaimLostException(deliveries.get(0).queue());
      }
    }
  }

  @Override
  public void committed() {
    if (written) {
      deliveries.forEach(Delivery::acknowledged);
    } else {
      Settler.acknowledgeSeen(
          transaction.sender(),
          settling ? deliveries : deliveries.stream().filter(Delivery::beginSettling).toList());
    }
  }

  /** The messages' work is incomplete, so they come again unless the commit acknowledged them. */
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
    onRollback.accept(deliveries);
  }
}
