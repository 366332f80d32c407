package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.sending.ClaimLostException;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The steps that every way of acknowledging shares. */
final class Settling {

  private static final Log log = LogFactory.getLog(Settling.class);

  private Settling() {}

  /**
   * Readies the messages' rows before a transaction that may acknowledge them takes its snapshot.
   */
  static void prepare(List<Delivery> deliveries) {
    try {
      Delivery.rows(deliveries);
    } catch (RuntimeException e) {
      log.debug("The rows of messages are left for their acknowledgement to ready", e);
    }
  }

  /** Takes the right to settle all of the messages, or none. */
  static void begin(List<Delivery> deliveries) {
    for (int i = 0; i < deliveries.size(); i++) {
      if (!deliveries.get(i).beginSettling()) {
        deliveries.subList(0, i).forEach(Delivery::cancelSettling);
        throw new ClaimLostException(deliveries.get(i).queue());
      }
    }
  }

  /**
   * Acknowledges messages that the application gets in any case: the write may have committed even
   * if it failed, so it is retried rather than reported. Returns false if the claim was lost.
   */
  static boolean acknowledgeSeen(Engine engine, List<Delivery> deliveries) {
    try {
      engine.sender().store(List.of(), Delivery.rows(deliveries));
      deliveries.forEach(Delivery::acknowledged);
      return true;
    } catch (RuntimeException | Error e) {
      log.debug("An acknowledgement is left to the background", e);
      deliveries.forEach(Delivery::acknowledgeBehind);
      return !(e instanceof ClaimLostException);
    }
  }
}
