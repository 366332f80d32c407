package io.reliablemessaging.relay;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.testing.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Configuration;

/** An application whose queue {@code out} is relayed with Boot's default beans. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
class Application {

  static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 180));

  private static final Map<BrokerType, String> CONFIGURATIONS =
      Map.of(
          BrokerType.KAFKA, "org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration",
          BrokerType.AMQP,
              "org.springframework.boot.rabbitmq.autoconfigure.RabbitAutoConfiguration",
          BrokerType.JMS,
              "org.springframework.boot.artemis.autoconfigure.ArtemisAutoConfiguration");

  public static void main(String[] arguments) throws InterruptedException {
    SpringApplication.run(Application.class, arguments);
    System.out.println("The node has started");
    Thread.currentThread().join();
  }

  /** It has the beans of this broker only, since the others' would lead to their default ports. */
  static List<String> properties(TestBroker broker, String destination, TestDatabase database) {
    List<String> properties = new ArrayList<>(broker.properties());
    properties.addAll(List.of(database.springProperties()));
    String others =
        CONFIGURATIONS.entrySet().stream()
            .filter(one -> one.getKey() != broker.type())
            .map(Map.Entry::getValue)
            .collect(Collectors.joining(","));
    properties.addAll(
        List.of(
            "spring.autoconfigure.exclude=" + others,
            "spring.main.banner-mode=off",
            "rm.queues.out.kind=relay",
            "rm.queues.out.retry.max-delay=200ms",
            "rm.queues.out.target.type=" + broker.type(),
            "rm.queues.out.target.destination=" + destination));
    return properties;
  }
}
