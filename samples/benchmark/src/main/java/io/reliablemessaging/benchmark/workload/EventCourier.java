package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.workload.ModulithCourier.Placed;
import io.reliablemessaging.listener.QueuedEventListener;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.transaction.annotation.Transactional;

/** The same event as Spring Modulith gets, and a transactional listener on its queue. */
class EventCourier implements Courier {
  private final ApplicationEventPublisher events;
  private final Shipping shipping;

  EventCourier(ApplicationEventPublisher events, Shipping shipping) {
    this.events = events;
    this.shipping = shipping;
  }

  @Override
  public void send(String body) {
    events.publishEvent(new Placed(body));
  }

  @QueuedEventListener(id = Listeners.QUEUE, concurrency = Listeners.THREADS)
  @Transactional
  public void ship(Placed order) {
    shipping.ship(order.body());
  }
}
