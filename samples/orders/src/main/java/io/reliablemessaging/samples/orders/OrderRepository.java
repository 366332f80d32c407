package io.reliablemessaging.samples.orders;

import java.util.UUID;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.repository.ListCrudRepository;

interface OrderRepository extends ListCrudRepository<Order, UUID> {

  /** Returns 0 for an order that is unknown or paid already. */
  @Modifying
  @Query("update Order o set o.paid = true where o.id = :id and o.paid = false")
  int markPaid(UUID id);

  /** Leaves a paid order alone. */
  @Modifying
  @Query("update Order o set o.reminded = true where o.id = :id and o.paid = false")
  void markReminded(UUID id);

  long countByPaidFalse();
}
