package io.reliablemessaging.samples.outbox;

import io.reliablemessaging.testing.KafkaServer;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.scheduling.annotation.EnableScheduling;

@SpringBootApplication
@EnableScheduling
public class OutboxApplication {

  private static final String SERVERS = "spring.kafka.bootstrap-servers";

  public static void main(String[] args) {
    var application = new SpringApplication(OutboxApplication.class);
    application.addInitializers(OutboxApplication::startKafkaUnlessGiven);
    application.run(args);
  }

  /** The broker listens on loopback, and ends with this JVM. */
  private static void startKafkaUnlessGiven(ConfigurableApplicationContext context) {
    ConfigurableEnvironment environment = context.getEnvironment();
    if (!environment.containsProperty(SERVERS)) {
      Map<String, Object> address = Map.of(SERVERS, KafkaServer.start().address());
      environment.getPropertySources().addLast(new MapPropertySource("kafka", address));
    }
  }
}
