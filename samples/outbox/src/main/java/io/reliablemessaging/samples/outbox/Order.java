package io.reliablemessaging.samples.outbox;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.UUID;
import org.springframework.data.domain.AbstractAggregateRoot;

/** Spring Data publishes its events when it is saved. */
@Entity
@Table(name = "orders")
class Order extends AbstractAggregateRoot<Order> {

  @Id private UUID id = UUID.randomUUID();
  private String customer = "";
  private String item = "";

  protected Order() {}

  Order(String customer, String item) {
    this.customer = customer;
    this.item = item;
    registerEvent(new OrderPlaced(id, customer, item));
  }
}
