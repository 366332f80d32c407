package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.message.RmQueue;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.integration.config.EnableIntegration;
import org.springframework.integration.core.MessagingTemplate;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.dsl.context.IntegrationFlowContext;
import org.springframework.integration.jms.dsl.Jms;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import org.springframework.transaction.support.TransactionTemplate;

/** Libraries that were written for brokers, on our connection factory. */
class FrameworksTest extends OnEachStore {

  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

  @EnableIntegration
  static class Integration {}

  @Test
  void cachingConnectionFactory() throws Exception {
    CachingConnectionFactory caching = new CachingConnectionFactory(node);
    closeAfterTest(caching::destroy);

    assertSendsReceivesAndReplies(caching);
  }

  @Test
  void pooledJms() throws Exception {
    JmsPoolConnectionFactory pool = new JmsPoolConnectionFactory();
    pool.setConnectionFactory(node);
    closeAfterTest(pool::stop);

    assertSendsReceivesAndReplies(pool);
    try (JMSContext context = pool.createContext()) {
      context.createProducer().send(queue, "by context");
      assertThat(text(context.createConsumer(queue).receive(PATIENCE))).isEqualTo("by context");
    }
  }

  private void assertSendsReceivesAndReplies(ConnectionFactory factory) throws Exception {
    JmsTemplate template = template(factory);
    template.convertAndSend(name, "a");
    template.convertAndSend(name, "b");
    assertThat(template.receiveAndConvert(name)).isEqualTo("a");
    assertThat(drain(queue)).as("what a cached consumer leaves").containsExactly("b");

    Queue requests = new RmQueue(name + ".requests");
    JMSContext server = context(otherNode);
    server
        .createConsumer(requests)
        .setMessageListener(
            request ->
                server.createProducer().send(Unchecked.get(request::getJMSReplyTo), "reply"));
    assertThat(text(template.sendAndReceive(requests, Session::createMessage))).isEqualTo("reply");
  }

  @Test
  void jmsTransactionManager() throws Exception {
    Queue out = new RmQueue(name + ".out");
    JmsTemplate template = template(node);
    TransactionTemplate transaction = new TransactionTemplate(new JmsTransactionManager(node));
    send(queue, "a");
    transaction.executeWithoutResult(
        status -> {
          template.convertAndSend(out, template.receiveAndConvert(queue) + " rolled back");
          status.setRollbackOnly();
        });
    transaction.executeWithoutResult(
        status -> template.convertAndSend(out, template.receiveAndConvert(queue) + " committed"));

    assertThat(drain(out)).containsExactly("a committed");
    assertThat(drain(queue)).isEmpty();
  }

  @Test
  void simpleMessageListenerContainer() throws Exception {
    SimpleMessageListenerContainer container = new SimpleMessageListenerContainer();
    container.setConnectionFactory(otherNode);
    container.setDestination(queue);
    container.setSessionTransacted(true);
    container.setConcurrentConsumers(2);
    container.setErrorHandler(failure -> heard.add("failed"));
    container.setMessageListener(
        (MessageListener)
            message -> {
              if (!Unchecked.get(message::getJMSRedelivered)) {
                throw new IllegalArgumentException("expected by the test");
              }
              heard.add(text(message));
            });
    container.afterPropertiesSet();
    container.start();
    closeAfterTest(container::shutdown);
    send(queue, "a");

    assertThat(List.of(heard.take(), heard.take())).containsExactlyInAnyOrder("failed", "a");
    container.shutdown();
    assertThat(drain(queue)).isEmpty();
  }

  @Test
  void containersOnTwoNodesShareADurableSubscription() throws Exception {
    session(node).createSharedDurableConsumer(topic, name).close();
    for (ConnectionFactory factory : List.of(node, otherNode)) {
      DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
      container.setConnectionFactory(factory);
      container.setDestination(topic);
      container.setSubscriptionName(name);
      container.setSubscriptionDurable(true);
      container.setSubscriptionShared(true);
      container.setMessageListener((MessageListener) message -> heard.add(text(message)));
      container.afterPropertiesSet();
      container.start();
      closeAfterTest(container::shutdown);
    }
    send(topic, numbers(20));

    await().untilAsserted(() -> assertThat(heard).containsExactlyInAnyOrder(numbers(20)));
  }

  @Test
  void springIntegrationAdaptersAndGateways() throws Exception {
    IntegrationFlowContext flows =
        closeAfterTest(new AnnotationConfigApplicationContext(Integration.class))
            .getBean(IntegrationFlowContext.class);
    String requests = name + ".requests";
    flows
        .registration(
            IntegrationFlow.from(Jms.messageDrivenChannelAdapter(otherNode).destination(name))
                .handle(message -> heard.add((String) message.getPayload()))
                .get())
        .register();
    flows
        .registration(
            IntegrationFlow.from(Jms.inboundGateway(otherNode).requestDestination(requests))
                .transform(String.class, text -> "re: " + text)
                .get())
        .register();
    MessagingTemplate oneWay =
        flows
            .registration(flow -> flow.handle(Jms.outboundAdapter(node).destination(name)))
            .register()
            .getMessagingTemplate();
    MessagingTemplate twoWay =
        flows
            .registration(
                flow ->
                    flow.handle(
                        Jms.outboundGateway(node)
                            .requestDestination(requests)
                            .receiveTimeout(PATIENCE)))
            .register()
            .getMessagingTemplate();

    oneWay.convertAndSend("a");
    assertThat(heard.take()).isEqualTo("a");
    assertThat(twoWay.convertSendAndReceive("b", String.class)).isEqualTo("re: b");
  }

  @Test
  void camelQueuesTopicsAndRequestReply() throws Exception {
    CamelContext camel = closeAfterTest(new DefaultCamelContext());
    camel.addComponent("here", JmsComponent.jmsComponentAutoAcknowledge(node));
    camel.addComponent("there", JmsComponent.jmsComponentAutoAcknowledge(otherNode));
    session(node).createSharedDurableConsumer(topic, name).close();
    RouteBuilder.addRoutes(
        camel,
        routes -> {
          routes.from("there:queue:" + name).to("there:topic:" + name);
          routes
              .from(
                  "here:topic:"
                      + name
                      + "?subscriptionDurable=true&subscriptionShared=true&subscriptionName="
                      + name)
              .process(exchange -> heard.add(exchange.getMessage().getBody(String.class)));
          routes
              .from("there:queue:" + name + ".requests")
              .setBody(exchange -> "re: " + exchange.getMessage().getBody());
        });
    camel.start();
    ProducerTemplate producer = camel.createProducerTemplate();

    producer.sendBody("here:queue:" + name, "a");
    assertThat(heard.take()).isEqualTo("a");
    assertThat(producer.requestBody("here:queue:" + name + ".requests", "b")).isEqualTo("re: b");
  }

  private static JmsTemplate template(ConnectionFactory factory) {
    JmsTemplate template = new JmsTemplate(factory);
    template.setReceiveTimeout(PATIENCE);
    return template;
  }
}
