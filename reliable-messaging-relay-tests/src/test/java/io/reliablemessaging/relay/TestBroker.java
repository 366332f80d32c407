package io.reliablemessaging.relay;

import io.reliablemessaging.BrokerType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A real broker on loopback, which all tests share. It ends with this JVM. */
abstract class TestBroker {

  private static final Map<BrokerType, TestBroker> RUNNING = new EnumMap<>(BrokerType.class);

  /** A message as a receiver sees it. The key is the routing key or, on JMS, the group. */
  record Arrival(String id, String key, String body, Map<String, String> headers) {}

  static synchronized TestBroker of(BrokerType type) {
    return RUNNING.computeIfAbsent(
        type,
        same ->
            switch (type) {
              case KAFKA -> new Kafka();
              case AMQP -> new Rabbit();
              case JMS -> new Artemis();
            });
  }

  static String newName() {
    return "d" + UUID.randomUUID();
  }

  abstract BrokerType type();

  /** Boot's settings that lead to it. */
  abstract List<String> properties();

  /** Makes a destination that stores all it gets, and returns its name. */
  abstract String create() throws Exception;

  /** All that the destination holds, in the broker's order. It can be read once. */
  abstract List<Arrival> read(String destination) throws Exception;

  abstract void kill();

  /** Kills it if it runs. */
  abstract void restart();
}
