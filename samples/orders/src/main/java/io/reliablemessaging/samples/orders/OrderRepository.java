package io.reliablemessaging.samples.orders;

import java.util.UUID;
import org.springframework.data.repository.ListCrudRepository;

interface OrderRepository extends ListCrudRepository<Order, UUID> {}
