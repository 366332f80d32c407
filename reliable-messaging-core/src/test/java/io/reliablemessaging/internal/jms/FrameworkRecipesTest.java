package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.listener.JsonMessageConverter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.batch.infrastructure.item.jms.JmsItemReader;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.integration.config.EnableIntegration;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.dsl.context.IntegrationFlowContext;
import org.springframework.integration.jms.dsl.Jms;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.json.JsonMapper;

/** The recipes that the docs give for Spring Batch, Spring Integration and Camel. */
@Timeout(60)
class FrameworkRecipesTest {

  record Order(int id) {}

  @EnableIntegration
  static class Integration {}

  @AutoClose private final ReliableMessagingConnectionFactory node = start();
  private final JsonMessageConverter json = new JsonMessageConverter(JsonMapper.shared());
  private final BlockingQueue<Object> heard = new LinkedBlockingQueue<>();

  private static ReliableMessagingConnectionFactory start() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setTemporary(true);
    settings.getDefaults().setMaxDeliveries(4);
    settings.getDefaults().getRetry().setDelay(Duration.ofMillis(10));
    return new ReliableMessagingConnectionFactory(settings);
  }

  @Test
  void springBatchReadsRecordsAndAChunkThatFailsIsReadAgain() {
    JmsTemplate template = template("orders", json.forType(Order.class));
    template.setSessionTransacted(true);
    var reader = new JmsItemReader<Order>(template);
    reader.setItemType(Order.class);
    node.getQueueClient().to("orders").send(new Order(17));

    new TransactionTemplate(new JmsTransactionManager(node))
        .executeWithoutResult(
            chunk -> {
              assertThat(reader.read()).isEqualTo(new Order(17));
              chunk.setRollbackOnly();
            });
    assertThat(reader.read()).isEqualTo(new Order(17));
  }

  @Test
  void aBodyOfAnotherTypeIsAnErrorAndNeverNull() {
    JmsTemplate template = template("orders", json.forType(Order.class));
    for (String body : List.of("null", "[1]", "not JSON")) {
      template.convertAndSend(body);
      assertThatThrownBy(template::receiveAndConvert)
          .isInstanceOf(MessageConversionException.class);
    }
    template.convertAndSend(17L);
    assertThatThrownBy(template::receiveAndConvert).hasMessageContaining("a java.lang.Long");
  }

  @Test
  void aGenericTypeIsReadWithItsElements() {
    var orders = ResolvableType.forClassWithGenerics(List.class, Order.class);
    JmsTemplate template = template("orders", json.forType(orders));
    template.convertAndSend(List.of(new Order(1)));

    assertThat(template.receiveAndConvert()).isEqualTo(List.of(new Order(1)));
  }

  @Test
  void springIntegrationSendsAndReceivesRecords() throws Exception {
    try (var context = new AnnotationConfigApplicationContext(Integration.class)) {
      IntegrationFlowContext flows = context.getBean(IntegrationFlowContext.class);
      flows
          .registration(
              IntegrationFlow.from(
                      Jms.messageDrivenChannelAdapter(node)
                          .destination("orders")
                          .jmsMessageConverter(json.forType(Order.class)))
                  .handle(message -> heard.add(message.getPayload()))
                  .get())
          .register();
      flows
          .registration(flow -> flow.handle(Jms.outboundAdapter(template("orders", json))))
          .register()
          .getMessagingTemplate()
          .convertAndSend(new Order(17));

      assertThat(heard.take()).isEqualTo(new Order(17));
    }
  }

  @Test
  void aTransactedCamelRouteRetriesAFailingMessageAndThenDeadLettersIt() throws Exception {
    try (CamelContext camel = new DefaultCamelContext()) {
      camel.addComponent("jms", JmsComponent.jmsComponent(node));
      RouteBuilder.addRoutes(
          camel,
          routes ->
              routes
                  .from("jms:queue:orders?transacted=true&lazyCreateTransactionManager=false")
                  .to("jms:queue:invoices?transacted=true&lazyCreateTransactionManager=false")
                  .process(
                      exchange -> {
                        String body = exchange.getMessage().getBody(String.class);
                        heard.add(body);
                        if (body.equals("bad")) {
                          throw new IllegalStateException("expected by the test");
                        }
                      }));
      camel.start();
      node.getQueueClient().to("orders").sendAll(List.of("bad", "good"));

      assertThat(template("DLQ", json).receiveAndConvert()).isEqualTo("bad");
      node.getQueueTester().awaitIdle("orders");
      assertThat(heard).containsExactlyInAnyOrder("bad", "bad", "bad", "bad", "good");
      assertThat(node.getQueueTester().sent("invoices", String.class)).containsExactly("good");
    }
  }

  private JmsTemplate template(String queue, MessageConverter converter) {
    var template = new JmsTemplate(node);
    template.setDefaultDestinationName(queue);
    template.setReceiveTimeout(20_000);
    template.setMessageConverter(converter);
    return template;
  }
}
