package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.activemq.autoconfigure.ActiveMQAutoConfiguration;
import org.springframework.boot.artemis.autoconfigure.ArtemisAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jms.UncategorizedJmsException;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.core.ProducerCallback;

class BesideABrokerTest {

  /** Both run inside the JVM and open no socket. */
  enum Broker {
    ACTIVEMQ(
        ActiveMQAutoConfiguration.class,
        "spring.activemq.broker-url=vm://test?broker.persistent=false&broker.useJmx=false"),
    ARTEMIS(ArtemisAutoConfiguration.class, "spring.artemis.mode=embedded");

    private final Class<?> configuration;
    private final String property;

    Broker(Class<?> configuration, String property) {
      this.configuration = configuration;
      this.property = property;
    }

    ApplicationContextRunner application() {
      return Contexts.starter()
          .withConfiguration(AutoConfigurations.of(configuration))
          .withPropertyValues(property, "rm.store.temporary=true");
    }
  }

  @ParameterizedTest
  @EnumSource
  void brokerStaysTheDefaultWhileQueuesMoveOneAtATime(Broker broker) {
    broker
        .application()
        .withPropertyValues("rm.primary=false")
        .withBean(Listeners.class)
        .run(
            context -> {
              assertThat(context.getBean(ConnectionFactory.class))
                  .isSameAs(context.getBean("jmsConnectionFactory"))
                  .isSameAs(context.getBean("brokerConnectionFactory"));
              assertThat(context.getBean(JmsTemplate.class).getConnectionFactory())
                  .isNotInstanceOf(ReliableMessagingConnectionFactory.class);
              template(context).convertAndSend("staying", "in the store, where nobody listens");
              context.getBean(JmsClient.class).destination("staying").send("by broker");
              template(context).convertAndSend("moved", "by store");
              await()
                  .untilAsserted(
                      () ->
                          assertThat(context.getBean(Listeners.class).received)
                              .containsExactlyInAnyOrder("by broker", "by store"));
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void queueClientSendsToTheStoreWhicheverIsTheDefault(boolean primary) {
    record Order(int id) {}
    Broker.ACTIVEMQ
        .application()
        .withPropertyValues("rm.primary=" + primary)
        .run(
            context -> {
              context.getBean(QueueClient.class).to("orders").send(new Order(7));
              assertThat(template(context).receiveAndConvert("orders")).isEqualTo("{\"id\":7}");
            });
  }

  @Test
  void primaryTakesOverBootsNamesAndKeepsTheBrokerWithinReach() {
    Broker.ACTIVEMQ
        .application()
        .withPropertyValues("rm.primary=true")
        .withBean(Listeners.class)
        .run(
            context -> {
              assertThat(context.getBean(ConnectionFactory.class))
                  .isSameAs(context.getBean("jmsConnectionFactory"))
                  .isSameAs(context.getBean("rmConnectionFactory"));
              assertThat(context.getBean("jmsTemplate")).isSameAs(template(context));
              brokerTemplate(context)
                  .convertAndSend("staying", "in the broker, where nobody listens");
              context.getBean(JmsClient.class).destination("staying").send("by store");
              await()
                  .untilAsserted(
                      () ->
                          assertThat(context.getBean(Listeners.class).received)
                              .containsExactly("by store"));
            });
  }

  @Test
  void primaryContradictsAnotherPrimaryFactory() {
    Contexts.starter()
        .withPropertyValues("rm.primary=true")
        .withBean(
            "legacy",
            ConnectionFactory.class,
            () -> new ActiveMQConnectionFactory("vm://unused"),
            bean -> bean.setPrimary(true))
        .run(failsSaying("rm.primary", "legacy"));
  }

  @ParameterizedTest
  @EnumSource
  void drainMovesEachMessageOnceAndInOrderDespiteAFailureAfterTheSend(Broker broker) {
    broker
        .application()
        .withPropertyValues("rm.primary=true")
        .withBean("rmJmsTemplate", FailingOnce.class)
        .withUserConfiguration(BrokerDrain.class)
        .run(
            context -> {
              JmsTemplate source = brokerTemplate(context);
              source.setExplicitQosEnabled(true);
              source.setPriority(7);
              source.setTimeToLive(Duration.ofHours(1).toMillis());
              for (int i = 0; i < 5; i++) {
                source.convertAndSend(
                    "orders",
                    "order " + i,
                    message -> {
                      message.setJMSCorrelationID("batch-1");
                      message.setStringProperty("JMSXGroupID", "customer-1");
                      message.setIntProperty("shop", 3);
                      return message;
                    });
              }
              await().until(() -> context.getBean(FailingOnce.class).calls.get() == 6);
              template(context).convertAndSend("orders", "end");
              for (int i = 0; i < 5; i++) {
                Message moved = template(context).receive("orders");
                assertThat(
                        List.of(
                            moved.getBody(String.class),
                            moved.getJMSCorrelationID(),
                            moved.getStringProperty("JMSXGroupID"),
                            moved.getIntProperty("shop"),
                            moved.getJMSPriority()))
                    .isEqualTo(List.of("order " + i, "batch-1", "customer-1", 3, 7));
                assertThat(moved.getJMSExpiration()).isGreaterThan(System.currentTimeMillis());
              }
              assertThat(template(context).receiveAndConvert("orders")).isEqualTo("end");
            });
  }

  @Test
  void documentedRecipeIsTheTestedOne() throws IOException {
    String source =
        Files.readString(Path.of("src/test/java/io/reliablemessaging/boot/BrokerDrain.java"));
    assertThat(Files.readString(Path.of("../docs/moving-from-a-broker.md")))
        .contains(source.substring(source.indexOf("@Configuration")));
  }

  private static JmsTemplate brokerTemplate(ApplicationContext context) {
    return new JmsTemplate(context.getBean("brokerConnectionFactory", ConnectionFactory.class));
  }

  static class Listeners {

    final List<String> received = new CopyOnWriteArrayList<>();

    @JmsListener(destination = "staying")
    @JmsListener(destination = "moved", containerFactory = "rmListenerContainerFactory")
    void on(String text) {
      received.add(text);
    }
  }

  /** Fails where a crash would hurt: the store has the message, and the broker does not know. */
  static class FailingOnce extends JmsTemplate {

    final AtomicInteger calls = new AtomicInteger();

    FailingOnce(ReliableMessagingConnectionFactory factory) {
      super(factory);
      setReceiveTimeout(10_000);
    }

    @Override
    public <T> T execute(String queue, ProducerCallback<T> send) {
      T result = super.execute(queue, send);
      if (calls.incrementAndGet() == 2) {
        throw new UncategorizedJmsException("before the broker's commit");
      }
      return result;
    }
  }
}
