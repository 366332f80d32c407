package io.reliablemessaging.samples.outbox;

import io.reliablemessaging.QueueClient;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Shop {

  private final OrderRepository orders;
  private final QueueClient queues;

  Shop(OrderRepository orders, QueueClient queues) {
    this.orders = orders;
    this.queues = queues;
  }

  /** The row, the event for invoicing and the message for Kafka commit together. */
  @Scheduled(fixedDelayString = "5s")
  @Transactional
  void place() {
    orders.save(new Order("acme", "lamp"));
  }

  /** Runs in the transaction that saves the order. The group keeps a customer's events in order. */
  @EventListener
  void relay(OrderPlaced event) {
    queues.to("order-events").group(event.customer()).send(event);
  }
}
