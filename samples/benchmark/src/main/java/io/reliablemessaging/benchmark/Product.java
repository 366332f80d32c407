package io.reliablemessaging.benchmark;

/** A messaging product. */
public enum Product {
  RELIABLE_MESSAGING,
  ARTEMIS,
  ACTIVEMQ
}
