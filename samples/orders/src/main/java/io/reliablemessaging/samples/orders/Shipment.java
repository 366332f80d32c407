package io.reliablemessaging.samples.orders;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.UUID;

@Entity
class Shipment {

  @Id private UUID id;
  private UUID orderId;
  private String shippedBy;

  @SuppressWarnings("NullAway.Init") // JPA sets the fields
  protected Shipment() {}

  Shipment(UUID orderId, String shippedBy) {
    this.id = UUID.randomUUID();
    this.orderId = orderId;
    this.shippedBy = shippedBy;
  }

  public UUID getOrderId() {
    return orderId;
  }

  public String getShippedBy() {
    return shippedBy;
  }
}
