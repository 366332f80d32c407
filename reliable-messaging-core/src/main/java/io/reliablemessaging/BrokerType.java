package io.reliablemessaging;

/** What a relay queue publishes to. */
public enum BrokerType {
  /** A Kafka topic, with the settings of a {@code KafkaTemplate}. */
  KAFKA,
  /** A RabbitMQ exchange, through Spring AMQP's connection factory. */
  AMQP,
  /** A destination of any Jakarta Messaging provider. */
  JMS
}
