package io.reliablemessaging.samples.orders;

import java.lang.management.ManagementFactory;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

@Component
class Shipping {

  private final String instance = ManagementFactory.getRuntimeMXBean().getName();
  private final ShipmentRepository shipments;

  Shipping(ShipmentRepository shipments) {
    this.shipments = shipments;
  }

  /** The shipment commits with the acknowledgement, so there is no check for duplicates. */
  @JmsListener(destination = "orders")
  @Transactional
  void ship(OrderPaid paid) {
    shipments.save(new Shipment(paid.orderId(), instance));
  }
}
