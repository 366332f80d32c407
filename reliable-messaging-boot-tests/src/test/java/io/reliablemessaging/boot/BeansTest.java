package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import jakarta.jms.ConnectionFactory;
import java.io.Serializable;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.InvalidDestinationException;
import org.springframework.jms.JmsException;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsMessagingTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;

class BeansTest {

  private final ApplicationContextRunner runner =
      Contexts.starter().withPropertyValues("rm.store.temporary=true");

  @Test
  void aloneTheBeansAreTheDefaultsUnderBootsNames() {
    runner.run(
        context -> {
          assertThat(context)
              .hasSingleBean(ConnectionFactory.class)
              .hasSingleBean(JmsTemplate.class)
              .hasSingleBean(JmsMessagingTemplate.class)
              .hasSingleBean(QueueSweeper.class);
          assertThat(context.getBean("jmsConnectionFactory"))
              .isSameAs(context.getBean("rmConnectionFactory"));
          assertThat(context.getBean("jmsTemplate")).isSameAs(template(context));
          assertThat(context.getBean("jmsListenerContainerFactory"))
              .hasSameClassAs(context.getBean("rmListenerContainerFactory"));
          context.getBean(JmsClient.class).destination("orders").send("by client");
          assertThat(template(context).receiveAndConvert("orders")).isEqualTo("by client");
        });
  }

  @Test
  void applicationsOwnTemplateStaysItsDefault() {
    runner
        .withUserConfiguration(OwnTemplate.class)
        .run(
            context -> {
              assertThat(context.getBean(JmsMessagingTemplate.class).getJmsTemplate())
                  .isSameAs(context.getBean("ownTemplate"))
                  .isSameAs(context.getBean(JmsTemplate.class));
              Contexts.assertRoundTrip(context);
            });
  }

  @Test
  void bootsTemplateSettingsAndTheApplicationsConverterApply() {
    MessageConverter converter = new SimpleMessageConverter();
    runner
        .withBean(MessageConverter.class, () -> converter)
        .withPropertyValues(
            "spring.jms.template.default-destination=orders",
            "spring.jms.template.priority=8",
            "spring.jms.template.time-to-live=1h",
            "spring.jms.template.delivery-delay=1ms",
            "spring.jms.template.session.transacted=true")
        .run(
            context -> {
              JmsTemplate template = template(context);
              assertThat(template)
                  .extracting(
                      JmsTemplate::getMessageConverter,
                      JmsTemplate::getTimeToLive,
                      JmsTemplate::getDeliveryDelay,
                      JmsTemplate::isSessionTransacted)
                  .containsExactly(converter, 3_600_000L, 1L, true);
              template.convertAndSend("urgent");
              assertThat(template.receive("orders").getJMSPriority()).isEqualTo(8);
            });
  }

  @Test
  void applicationsPackagesAreTrustedBesideTheConfiguredOnes() {
    runner
        .withUserConfiguration(ApplicationPackage.class)
        .withPropertyValues("rm.trusted-packages=com.example")
        .run(
            context -> {
              assertThat(context.getBean(ReliableMessagingSettings.class).getTrustedPackages())
                  .containsExactly("com.example", "io.reliablemessaging.boot");
              template(context)
                  .send("orders", session -> session.createObjectMessage(new Order(7)));
              assertThat(template(context).receiveAndConvert("orders")).isEqualTo(new Order(7));
            });
  }

  @Test
  void disabledProviderDefinesNothing() {
    runner
        .withPropertyValues("rm.enabled=false")
        .run(
            context ->
                assertThat(context)
                    .doesNotHaveBean(ConnectionFactory.class)
                    .doesNotHaveBean(JmsTemplate.class));
  }

  @Test
  void applicationMayDeclareTheFactoryItselfUnderAnyName() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setTemporary(true);
    runner
        .withPropertyValues("rm.enabled=false")
        .withBean(
            "ownFactory",
            ReliableMessagingConnectionFactory.class,
            () -> new ReliableMessagingConnectionFactory(settings))
        .run(
            context -> {
              JmsTemplate template = context.getBean(JmsTemplate.class);
              template.convertAndSend("orders", "text");
              assertThat(template.receiveAndConvert("orders")).isEqualTo("text");
            });
  }

  @Test
  void childContextUsesItsParentsProvider() {
    runner.run(
        parent ->
            runner
                .withParent(parent)
                .run(
                    child -> {
                      child.getBean(JmsTemplate.class).convertAndSend("orders", "from the child");
                      assertThat(template(parent).receiveAndConvert("orders"))
                          .isEqualTo("from the child");
                    }));
  }

  @Test
  void mistakeInTheSettingsStopsStartUp() {
    runner.withPropertyValues("rm.enabled=ture").run(failsSaying("rm.enabled", "true or false"));
    runner
        .withPropertyValues("rm.queues.orders.concurency=4")
        .run(failsSaying("rm.queues.orders.concurency", "concurrency"));
  }

  @Test
  void relayWithoutItsBrokersLibraryNamesTheStarter() {
    ApplicationContextRunner relay = runner.withPropertyValues("rm.queues.out.kind=relay");
    relay
        .withPropertyValues("rm.queues.out.target.type=kafka")
        .run(failsSaying("rm.queues.out.target.type", "spring-boot-starter-kafka"));
    relay
        .withPropertyValues("rm.queues.out.target.type=amqp")
        .run(failsSaying("spring-boot-starter-rabbitmq", "spring-boot-starter-amqp"));
  }

  @Test
  void oversizedMessageIsRefusedAndTheQueueStillWorks() {
    runner
        .withPropertyValues("rm.producer.max-message-size=1KB")
        .run(
            context -> {
              assertThatExceptionOfType(JmsException.class)
                  .isThrownBy(
                      () -> template(context).convertAndSend("round-trip", "x".repeat(2000)))
                  .withMessageContaining("rm.producer.max-message-size");
              Contexts.assertRoundTrip(context);
            });
  }

  @Test
  void badAndUndeclaredQueueNamesAreRefusedWithTheCure() {
    runner
        .withPropertyValues("rm.auto-create-queues=false", "rm.queues.round-trip=")
        .run(
            context -> {
              assertThatExceptionOfType(InvalidDestinationException.class)
                  .isThrownBy(() -> template(context).convertAndSend("q".repeat(201), "x"))
                  .withMessageContaining("200 characters");
              assertThatExceptionOfType(InvalidDestinationException.class)
                  .isThrownBy(() -> template(context).convertAndSend("typo", "x"))
                  .withMessageContaining("typo")
                  .withMessageContaining("rm.");
              Contexts.assertRoundTrip(context);
            });
  }

  record Order(int id) implements Serializable {}

  @AutoConfigurationPackage
  static class ApplicationPackage {}

  static class OwnTemplate {

    @Bean
    JmsTemplate ownTemplate(ConnectionFactory factory) {
      return new JmsTemplate(factory);
    }
  }
}
