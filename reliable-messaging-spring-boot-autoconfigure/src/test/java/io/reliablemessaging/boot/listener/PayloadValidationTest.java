package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSException;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import jakarta.validation.constraints.Size;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.annotation.JmsListenerConfigurer;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.support.DefaultMessageHandlerMethodFactory;
import org.springframework.validation.annotation.Validated;
import org.springframework.validation.beanvalidation.LocalValidatorFactoryBean;

class PayloadValidationTest {

  @AutoClose
  private static final App APP =
      App.embedded()
          .with("rm.queues.batch.batch-size=10")
          .start(ValidatorBean.class, Listeners.class);

  record Order(@Positive(message = "must be positive") int quantity) {}

  static class ValidatorBean {

    @Bean
    static LocalValidatorFactoryBean validator() {
      return new LocalValidatorFactoryBean();
    }
  }

  static class Configurer {

    @Bean
    static DefaultMessageHandlerMethodFactory methods() {
      var validator = new LocalValidatorFactoryBean();
      validator.afterPropertiesSet();
      var factory = new DefaultMessageHandlerMethodFactory();
      factory.setValidator(validator);
      return factory;
    }

    @Bean
    static JmsListenerConfigurer configurer(DefaultMessageHandlerMethodFactory methods) {
      return registrar -> registrar.setMessageHandlerMethodFactory(methods);
    }
  }

  /** Reads a format of the application's own, which happens to be JSON too. */
  static class OwnFormat {

    @Bean
    static JmsListenerConfigurer configurer() {
      var conversions = new DefaultConversionService();
      conversions.addConverter(String.class, Order.class, text -> new Order(text.length()));
      var methods = new DefaultMessageHandlerMethodFactory();
      methods.setConversionService(conversions);
      methods.afterPropertiesSet();
      return registrar -> registrar.setMessageHandlerMethodFactory(methods);
    }
  }

  static class Listeners {

    final BlockingQueue<Order> received = new LinkedBlockingQueue<>();

    @JmsListener(destination = "plain")
    void plain(@Valid Order order) {
      received.add(order);
    }

    @JmsListener(destination = "validated")
    void validated(@Validated Optional<Order> order) {
      received.add(order.orElseThrow());
    }

    @JmsListener(destination = "wrapped")
    void wrapped(@Valid Message<Order> message) {
      received.add(message.getPayload());
    }

    @JmsListener(destination = "batch")
    @JmsListener(destination = "list")
    void many(List<@Valid Order> orders) {
      received.addAll(orders);
    }

    @JmsListener(destination = "short")
    void brief(
        @Valid @Size(max = 2, message = "is wrong") String text, @Header @NotNull String id) {
      received.add(new Order(text.length()));
    }

    @JmsListener(destination = "filled")
    void filled(@Valid @NotEmpty(message = "is wrong") List<Order> orders) {
      received.addAll(orders);
    }

    @JmsListener(destination = "unchecked")
    void unchecked(Order order) {
      received.add(order);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "validated", "wrapped", "batch"})
  void anInvalidPayloadIsDeadLetteredWithItsViolations(String queue) throws JMSException {
    APP.sendTogether(queue, new Order(0), new Order(1));

    assertOnlyTheValidOneArrived(APP);
  }

  @Test
  void theElementsOfAListAreValidated() throws JMSException {
    APP.sendTogether("list", List.of(new Order(2), new Order(0)), List.of(new Order(1)));

    assertOnlyTheValidOneArrived(APP);
  }

  @Test
  void theConstraintsOfTheParameterItselfAreChecked() throws JMSException {
    APP.sendTogether("short", "long", "a");
    APP.sendTogether("filled", List.of(), List.of(new Order(1)));

    for (int queue = 0; queue < 2; queue++) {
      assertThat(next(APP)).isEqualTo(new Order(1));
      var dead = APP.jms.receive("DLQ");
      assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("unreadable");
      assertThat(dead.getStringProperty("JMS_RM_LastError")).contains("is wrong");
    }
  }

  @Test
  void aParameterThatDoesNotAskIsNotValidated() {
    APP.jms.convertAndSend("unchecked", new Order(0));

    assertThat(next(APP)).isEqualTo(new Order(0));
  }

  @Test
  void aConfigurersValidatorAppliesAndJsonStillNeedsNoLabel() throws JMSException {
    try (App app = App.embedded().start(Configurer.class, Listeners.class)) {
      for (String queue : List.of("plain", "wrapped")) {
        app.sendTogether(queue, "{\"quantity\":0}", "{\"quantity\":1}");

        assertOnlyTheValidOneArrived(app);
      }
    }
  }

  @Test
  void aConfigurersOwnConversionGetsTextThatHasNoLabel() {
    try (App app = App.embedded().start(OwnFormat.class, Listeners.class)) {
      app.jms.convertAndSend("plain", "[[]]");

      assertThat(next(app)).isEqualTo(new Order(4));
    }
  }

  private static void assertOnlyTheValidOneArrived(App app) throws JMSException {
    assertThat(next(app)).isEqualTo(new Order(1));
    var dead = app.jms.receive("DLQ");
    assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("unreadable");
    assertThat(dead.getStringProperty("JMS_RM_LastError")).contains("quantity: must be positive");
  }

  private static Order next(App app) {
    BlockingQueue<Order> received = app.bean(Listeners.class).received;
    App.until(() -> !received.isEmpty());
    return received.remove();
  }
}
