package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.TextMessage;
import java.util.UUID;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.annotation.JmsListenerConfigurer;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.config.SimpleJmsListenerEndpoint;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionTemplate;

/** The acknowledgement finds the listener's transaction however the bean is built. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.testing.TestStore#databases")
class ListenerShapeTest {

  private static App app;

  @Parameter TestStore store;

  private final String text = UUID.randomUUID().toString();

  interface Handler<T> {
    void handle(T message) throws Exception;
  }

  @Transactional
  static class Generic implements Handler<TextMessage> {

    @Override
    @JmsListener(destination = "generic")
    @JmsListener(destination = "news", containerFactory = "topics", subscription = "archive")
    public void handle(TextMessage message) throws Exception {
      app.scripts.run(message);
    }
  }

  static class Odd {

    @JmsListener(destination = "swallowed")
    @Transactional
    void swallowed(TextMessage message) throws Exception {
      app.scripts.run(message);
    }

    @JmsListener(destination = "final")
    @Transactional
    final void unadvised(String text) {}
  }

  static class Classic implements MessageListener {

    @Override
    @Transactional
    public void onMessage(Message message) {
      try {
        app.scripts.run((TextMessage) message);
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    }
  }

  static class Beans {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor swallowing() {
      MethodInterceptor swallow =
          method -> {
            try {
              return method.proceed();
            } catch (IllegalStateException e) {
              return null;
            }
          };
      var advisor = new NameMatchMethodPointcutAdvisor(swallow);
      advisor.setMappedName("swallowed");
      advisor.setOrder(Ordered.HIGHEST_PRECEDENCE);
      return advisor;
    }

    @Bean
    ReliableListenerContainerFactory topics(ConnectionFactory connections) {
      var factory = new ReliableListenerContainerFactory();
      factory.setConnectionFactory(connections);
      factory.setSubscriptionDurable(true);
      factory.setSubscriptionShared(true);
      return factory;
    }

    /** An interface proxy with a transaction, inside another proxy without one. */
    @Bean
    JmsListenerConfigurer classic(PlatformTransactionManager manager) {
      var transactions = new TransactionInterceptor();
      transactions.setTransactionManager(manager);
      transactions.setTransactionAttributeSource(new AnnotationTransactionAttributeSource());
      var inner = new ProxyFactory(new Classic());
      inner.addAdvice(transactions);
      var outer = new ProxyFactory();
      outer.addInterface(MessageListener.class);
      outer.setTarget(inner.getProxy());
      var endpoint = new SimpleJmsListenerEndpoint();
      endpoint.setId("classic");
      endpoint.setDestination("classic");
      endpoint.setMessageListener((MessageListener) outer.getProxy());
      return registrar -> registrar.registerEndpoint(endpoint);
    }
  }

  @BeforeParameterizedClassInvocation
  static void start(TestStore store) {
    app = new App(Stack.jdbc(store)).start(Beans.class, Generic.class, Odd.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      app = null;
    }
  }

  /** Only an acknowledgement inside the transaction is undone by this. */
  private void writeAndUndoTheFirstTime(int delivery) {
    app.write(text);
    if (delivery == 1) {
      TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"generic", "classic"})
  void aQueueListenerHasExactlyOnce(String queue) {
    app.send(queue, text, this::writeAndUndoTheFirstTime);

    app.awaitAcknowledged(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
    assertThat(app.written(text)).isOne();
  }

  @Test
  void aSubscriberHasExactlyOnce() {
    App.until(
        () ->
            app.bean(JmsListenerEndpointRegistry.class).getListenerContainers().stream()
                .allMatch(
                    one -> ((DefaultMessageListenerContainer) one).isRegisteredWithDestination()));
    app.scripts.on(text, this::writeAndUndoTheFirstTime);
    var publisher = new JmsTemplate(app.bean(ConnectionFactory.class));
    publisher.setPubSubDomain(true);

    publisher.convertAndSend("news", text);

    App.until(() -> app.written(text) == 1);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
  }

  @Test
  void callingTheListenerFromItselfAcknowledgesNothing() {
    app.send(
        "generic",
        text,
        delivery -> {
          TransactionTemplate inner = app.transaction();
          inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
          TextMessage other = app.jms.execute(session -> session.createTextMessage("other"));
          other.setIntProperty("JMSXDeliveryCount", 1);
          inner.executeWithoutResult(
              status ->
                  assertThatNoException().isThrownBy(() -> app.bean(Generic.class).handle(other)));
          writeAndUndoTheFirstTime(delivery);
        });

    App.until(() -> app.written(text) == 1);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
  }

  @Test
  void anExceptionThatOuterAdviceSwallowsCountsAsHandled() {
    app.send(
        "swallowed",
        text,
        delivery -> {
          app.write(text);
          throw new IllegalStateException("handled by the advice");
        });

    app.awaitAcknowledged("swallowed");
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1);
    assertThat(app.written(text)).isZero();
  }

  @Test
  void aMethodWhoseTransactionIsOutOfReachIsNotPromisedExactlyOnce() {
    assertThat(app.listenerOn("final").reason()).contains("final");
  }
}
