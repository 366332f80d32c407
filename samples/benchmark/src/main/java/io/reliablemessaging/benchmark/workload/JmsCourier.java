package io.reliablemessaging.benchmark.workload;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Boot's template and a transactional listener, as in the README. */
class JmsCourier implements Courier {
  private final JmsTemplate jms;
  private final String queue;
  private final Shipping shipping;

  JmsCourier(JmsTemplate jms, @Value(Listeners.QUEUE) String queue, Shipping shipping) {
    this.jms = jms;
    this.queue = queue;
    this.shipping = shipping;
  }

  @Override
  public void send(String body) {
    jms.convertAndSend(queue, body);
  }

  @JmsListener(destination = Listeners.QUEUE, concurrency = Listeners.THREADS)
  @Transactional
  public void ship(String body) {
    shipping.ship(body);
  }
}
