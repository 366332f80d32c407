package io.reliablemessaging.benchmark;

/** A product that carries work from a sender to a listener. */
public enum Product {
  RELIABLE_MESSAGING,
  ARTEMIS,
  ACTIVEMQ,
  DB_SCHEDULER,
  MODULITH;

  public boolean isBroker() {
    return this == ARTEMIS || this == ACTIVEMQ;
  }

  public boolean hasJms() {
    return this == RELIABLE_MESSAGING || isBroker();
  }
}
