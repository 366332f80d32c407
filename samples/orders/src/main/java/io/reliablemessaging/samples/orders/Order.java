package io.reliablemessaging.samples.orders;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.UUID;

@Entity
@Table(name = "orders")
class Order {

  @Id private UUID id;
  private String item;
  private boolean paid;
  private boolean reminded;

  @SuppressWarnings("NullAway.Init") // JPA sets the fields
  protected Order() {}

  Order(String item) {
    this.id = UUID.randomUUID();
    this.item = item;
  }

  public UUID getId() {
    return id;
  }

  public String getItem() {
    return item;
  }

  public boolean isPaid() {
    return paid;
  }

  public boolean isReminded() {
    return reminded;
  }
}
