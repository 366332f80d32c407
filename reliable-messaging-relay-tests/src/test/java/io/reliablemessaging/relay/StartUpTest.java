package io.reliablemessaging.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import io.reliablemessaging.testing.Scratch;
import io.reliablemessaging.testing.SilentTarget;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;

/** Which bean a relay queue takes, and which settings stop start-up. No broker answers. */
class StartUpTest {

  private static final String SILENT = SilentTarget.url().replace("http://", "");

  private final ApplicationContextRunner plain =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(ReliableMessagingAutoConfiguration.class))
          .withPropertyValues(
              "rm.store.temporary=false",
              "rm.store.directory=" + Scratch.directory("store"),
              "spring.kafka.bootstrap-servers=" + SILENT,
              "rm.queues.out.kind=relay",
              "rm.queues.out.target.type=kafka");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          spring.kafka.producer.acks=0 | acks=0, which can lose
          spring.kafka.producer.acks=1 | Set spring.kafka.producer.acks to all
          spring.kafka.properties.partitioner.ignore.keys=true | Remove partitioner.ignore.keys
          spring.kafka.properties.partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner | Remove partitioner.class
          rm.queues.out.target.bean=absent | no bean has that name
          rm.queues.out.target.bean=rmJmsTemplate | Name a KafkaTemplate
          rm.queues.out.target.destination=a/b | a topic's name
          rm.queues.out.target.type=amqp | has no RabbitTemplate
          rm.queues.out.target.type=jms | has no JmsTemplate or jakarta.jms.ConnectionFactory of a broker
          rm.queues.out.target.url=https://example.com | does not apply to a relay queue
          rm.queues.out.max-deliveries=3 | does not apply to a relay queue
          rm.queues.other.kind=relay | rm.queues.other.target.type is missing
          """)
  void aSettingThatCannotWorkOrIsUnsafeStopsStartUp(String setting, String error) {
    assertRefused(
        plain
            .withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class))
            .withPropertyValues(setting),
        error);
  }

  @Test
  void oneOfSeveralTemplatesMustBeNamedAndOnlyThatIsChecked() {
    ApplicationContextRunner two =
        plain
            .withBean("fast", KafkaTemplate.class, () -> template("0"))
            .withBean("safe", KafkaTemplate.class, () -> template("-1"));
    assertRefused(two, "any of the beans [fast, safe]");
    assertRefused(two.withPropertyValues("rm.queues.out.target.bean=fast"), "acks=0");
    two.withPropertyValues("rm.queues.out.target.bean=safe")
        .run(
            context ->
                assertThat(context.getBean(QueueAdmin.class).describe("out").settings())
                    .containsEntry("target.type", "kafka")
                    .containsEntry("target.destination", "out"));
  }

  @Test
  void aSliceTestNeedsNoBroker() {
    plain
        .withPropertyValues("rm.store.temporary=true")
        .run(
            context -> {
              context.getBean(QueueClient.class).to("out").send("kept");
              assertThat(context.getBean(QueueTester.class).sent("out", String.class))
                  .containsExactly("kept");
            });
  }

  private static KafkaTemplate<?, ?> template(String acks) {
    return new KafkaTemplate<>(
        new DefaultKafkaProducerFactory<>(Map.of("bootstrap.servers", SILENT, "acks", acks)));
  }

  private static void assertRefused(ApplicationContextRunner runner, String error) {
    runner.run(
        context ->
            assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining(error));
  }
}
