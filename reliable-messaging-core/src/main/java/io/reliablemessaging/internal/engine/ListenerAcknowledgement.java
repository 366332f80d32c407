package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.sending.Acknowledgement;
import io.reliablemessaging.internal.sending.ClaimLostException;
import io.reliablemessaging.internal.sending.SpringTransaction;
import java.util.List;

/**
 * The acknowledgement of a listener's messages, written in its transaction. After a rollback they
 * are the session's again, since the listener may be retried before the session is rolled back.
 */
final class ListenerAcknowledgement implements SpringTransaction.Part {

  private final Unsettled session;
  private final List<Delivery> deliveries;
  private boolean settling;

  ListenerAcknowledgement(Unsettled session) {
    this.session = session;
    this.deliveries = session.takeDeliveries();
  }

  boolean isEmpty() {
    return deliveries.isEmpty();
  }

  void write(SpringTransaction transaction, long now) {
    transaction.add(this);
    transaction.run(
        sql -> {
          Settling.begin(deliveries);
          settling = true;
          List<? extends Acknowledgement> rows = Delivery.rows(deliveries);
          if (Acknowledgement.write(sql, rows, now) < rows.size()) {
            throw new ClaimLostException(deliveries.get(0).queue());
          }
          return deliveries.size();
        });
  }

  @Override
  public void committed() {
    deliveries.forEach(Delivery::acknowledged);
  }

  @Override
  public void rolledBack() {
    if (settling) {
      deliveries.forEach(Delivery::cancelSettling);
    }
    if (!session.restore(deliveries)) {
      Delivery.fail(deliveries, Failure.uncounted(null));
    }
  }
}
