package io.reliablemessaging.samples.orders;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class OrderController {

  private final OrderRepository orders;
  private final ShipmentRepository shipments;
  private final JmsTemplate jms;

  OrderController(OrderRepository orders, ShipmentRepository shipments, JmsTemplate jms) {
    this.orders = orders;
    this.shipments = shipments;
    this.jms = jms;
  }

  /** The row and the message commit together, or not at all. */
  @PostMapping("/orders")
  @ResponseStatus(HttpStatus.CREATED)
  @Transactional
  Order place(@RequestParam String item, @RequestParam(defaultValue = "false") boolean declined) {
    Order order = orders.save(new Order(item));
    jms.convertAndSend("orders", new OrderPlaced(order.getId()));
    if (declined) {
      throw new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED, "The payment was declined");
    }
    return order;
  }

  @GetMapping("/shipments")
  List<Shipment> shipments() {
    return shipments.findAll();
  }
}
