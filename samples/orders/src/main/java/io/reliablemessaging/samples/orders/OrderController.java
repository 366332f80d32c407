package io.reliablemessaging.samples.orders;

import io.reliablemessaging.QueueClient;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class OrderController {

  private final OrderRepository orders;
  private final ShipmentRepository shipments;
  private final QueueClient queues;
  private final Duration remindAfter;

  OrderController(
      OrderRepository orders,
      ShipmentRepository shipments,
      QueueClient queues,
      @Value("${orders.remind-after}") Duration remindAfter) {
    this.orders = orders;
    this.shipments = shipments;
    this.queues = queues;
    this.remindAfter = remindAfter;
  }

  /** The row and the reminder commit together, or not at all. */
  @PostMapping("/orders")
  @ResponseStatus(HttpStatus.CREATED)
  @Transactional
  Order place(@RequestParam String item) {
    Order order = orders.save(new Order(item));
    UUID id = order.getId();
    queues.to("reminders").key(id.toString()).after(remindAfter).send(new Remind(id));
    return order;
  }

  /** A declined payment rolls back all three steps, so the reminder still comes. */
  @PostMapping("/orders/{id}/payment")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  @Transactional
  void pay(@PathVariable UUID id, @RequestParam(defaultValue = "false") boolean declined) {
    if (orders.markPaid(id) == 0) {
      throw new ResponseStatusException(HttpStatus.NOT_FOUND, "No unpaid order has this id");
    }
    queues.cancel("reminders", id.toString());
    queues.to("orders").send(new OrderPaid(id));
    if (declined) {
      throw new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED, "The payment was declined");
    }
  }

  @GetMapping("/orders")
  List<Order> orders() {
    return orders.findAll();
  }

  @GetMapping("/shipments")
  List<Shipment> shipments() {
    return shipments.findAll();
  }
}
