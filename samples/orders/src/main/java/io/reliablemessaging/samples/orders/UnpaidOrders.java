package io.reliablemessaging.samples.orders;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

@Component
class UnpaidOrders {

  private static final Log log = LogFactory.getLog(UnpaidOrders.class);

  private final OrderRepository orders;

  UnpaidOrders(OrderRepository orders) {
    this.orders = orders;
  }

  /**
   * A payment cannot cancel a reminder that a node has claimed, so the order may be paid by now.
   */
  @JmsListener(destination = "reminders")
  @Transactional
  void remind(Remind reminder) {
    orders.markReminded(reminder.orderId());
  }

  /** The schedule is in application.yaml. One instance gets each tick. */
  @JmsListener(destination = "reports")
  void report() {
    log.info("Unpaid orders: " + orders.countByPaidFalse());
  }
}
