package io.reliablemessaging.benchmark.workload;

import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.modulith.events.ApplicationModuleListener;

/** Spring Modulith's events, stored by its JDBC registry. */
class ModulithCourier implements Courier {
  private final ApplicationEventPublisher events;
  private final JdbcTemplate jdbc;
  private final Shipping shipping;

  /** The event. */
  public record Placed(String body) {}

  ModulithCourier(ApplicationEventPublisher events, JdbcTemplate jdbc, Shipping shipping) {
    this.events = events;
    this.jdbc = jdbc;
    this.shipping = shipping;
  }

  @Override
  public void send(String body) {
    events.publishEvent(new Placed(body));
  }

  @ApplicationModuleListener
  public void ship(Placed order) {
    shipping.ship(order.body());
  }

  @Override
  public void awaitEmpty() {
    Rows.awaitCount(jdbc, "event_publication", 0);
  }
}
