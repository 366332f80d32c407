package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.core.JmsOperations;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** The client converts as the application's template does, however that came about. */
class QueueClientBeanTest {

  private static final String SHOUTED = "ORDER[ORDERID=7]";

  private final ApplicationContextRunner runner =
      Contexts.starter().withPropertyValues("rm.store.temporary=true");

  @Test
  void writesRecordsWithTheApplicationsMapper() {
    runner
        .withBean(
            JsonMapper.class,
            () ->
                JsonMapper.builder()
                    .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                    .build())
        .run(context -> assertThat(sentByBean(context)).isEqualTo("{\"order_id\":7}"));
  }

  @Test
  void usesTheApplicationsConverter() {
    runner
        .withBean(Shouting.class)
        .run(context -> assertThat(sentByBean(context)).isEqualTo(SHOUTED));
  }

  @Test
  void usesTheConverterOfTheApplicationsOwnTemplate() {
    runner
        .withUserConfiguration(OwnTemplate.class)
        .run(context -> assertThat(sentByBean(context)).isEqualTo(SHOUTED));
  }

  @Test
  void worksBesideATemplateThatShowsOnlyItsInterface() {
    runner
        .withBean(Shouting.class)
        .withBean("rmJmsTemplate", JmsOperations.class, () -> mock(JmsOperations.class))
        .run(context -> assertThat(sentByBean(context)).isEqualTo(SHOUTED));
  }

  @Test
  void theFactorysClientIsReadyInALazyApplication() {
    runner
        .withBean(Shouting.class)
        .withInitializer(Contexts::makeLazy)
        .run(
            context ->
                assertThat(sentBy(factory(context).getQueueClient(), context)).isEqualTo(SHOUTED));
  }

  @Test
  void anApplicationsOwnClientIsInjectedAndCanWrapTheFactorys() {
    QueueClient own = mock(QueueClient.class);
    runner
        .withBean(Shouting.class)
        .withBean("ownClient", QueueClient.class, () -> own)
        .run(
            context -> {
              assertThat(context.getBean(QueueClient.class)).isSameAs(own);
              assertThat(sentBy(factory(context).getQueueClient(), context)).isEqualTo(SHOUTED);
            });
  }

  @Test
  void theTemplatesDelayAndPriorityDoNotApply() {
    runner
        .withPropertyValues(
            "spring.jms.template.priority=8", "spring.jms.template.delivery-delay=1h")
        .run(
            context -> {
              context.getBean(QueueClient.class).to("orders").send("text");
              assertThat(template(context).receive("orders").getJMSPriority()).isEqualTo(4);
            });
  }

  private static String sentByBean(ApplicationContext context) {
    return sentBy(context.getBean(QueueClient.class), context);
  }

  private static String sentBy(QueueClient client, ApplicationContext context) {
    client.to("orders").send(new Order(7));
    try (JMSContext jms = factory(context).createContext()) {
      return jms.createConsumer(jms.createQueue("orders")).receiveBody(String.class, 10_000);
    }
  }

  private static ReliableMessagingConnectionFactory factory(ApplicationContext context) {
    return context.getBean(ReliableMessagingConnectionFactory.class);
  }

  record Order(int orderId) {}

  static class Shouting extends SimpleMessageConverter {

    @Override
    public Message toMessage(Object payload, Session session) throws JMSException {
      return session.createTextMessage(payload.toString().toUpperCase(Locale.ROOT));
    }
  }

  static class OwnTemplate {

    @Bean
    JmsTemplate rmJmsTemplate(ReliableMessagingConnectionFactory factory) {
      JmsTemplate template = new JmsTemplate(factory);
      template.setMessageConverter(new Shouting());
      return template;
    }
  }
}
