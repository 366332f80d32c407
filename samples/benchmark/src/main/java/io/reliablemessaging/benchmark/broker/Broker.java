package io.reliablemessaging.benchmark.broker;

import io.reliablemessaging.benchmark.Product;
import jakarta.jms.ConnectionFactory;

/**
 * A peer. Its clients work in any JVM once one JVM has started it. It lasts as long as that JVM.
 */
public interface Broker {

  static Broker of(Product product, BrokerSetup setup) {
    return product == Product.ARTEMIS ? new Artemis(setup) : new ActiveMq(setup);
  }

  void start() throws Exception;

  /** A factory whose persistent sends return once they are synced. */
  ConnectionFactory client();

  /** A factory whose sends return before they are stored. */
  default ConnectionFactory asyncClient() {
    throw new UnsupportedOperationException("Asynchronous sends are measured on ActiveMQ");
  }

  /** A factory for the broker at the far end of the bridge. */
  default ConnectionFactory farClient() {
    throw new UnsupportedOperationException("A bridge is measured on Artemis");
  }
}
