package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.testing.TestStore;
import jakarta.annotation.PostConstruct;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsMessagingTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.messaging.converter.MessageConversionException;
import org.springframework.transaction.annotation.Transactional;

/** Clients that are no beans: a bean makes them for itself, or a method for one call. */
@ExtendWith(OutputCaptureExtension.class)
class ClientsInFieldsTest {

  @AutoClose private static final App APP = new App(Stack.jdbc(TestStore.H2)).start(Service.class);

  record Paid(int amount) {}

  private static final Paid PAID = new Paid(7);
  private static final UUID ID = UUID.randomUUID();

  /** Transactional, so that a proxy stands in front of the fields. */
  @Transactional
  static class Service {

    private final JmsTemplate template;
    private final JmsClient onFactory;
    private final JmsMessagingTemplate messaging;
    private JmsClient onTemplate;

    Service(ConnectionFactory connections, JmsTemplate template) {
      this.template = template;
      this.onFactory = JmsClient.create(connections);
      this.messaging = new JmsMessagingTemplate(template);
    }

    @PostConstruct
    void connect() {
      onTemplate = JmsClient.create(template);
    }

    JmsClient client(boolean ofFactory) {
      return ofFactory ? onFactory : onTemplate;
    }

    JmsMessagingTemplate messaging() {
      return messaging;
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClientInAFieldReadsTypesKeepsWhatDoesNotFitAndSendsEveryHeader(boolean onFactory) {
    var queue =
        APP.bean(Service.class)
            .client(onFactory)
            .destination("client" + onFactory)
            .withReceiveTimeout(App.PATIENCE.toMillis());
    queue.send(PAID, Map.of("payment", ID));

    assertThatThrownBy(() -> queue.receive(UUID.class))
        .isInstanceOf(MessageConversionException.class);
    assertThat(queue.receive("payment = '" + ID + "'", Paid.class)).contains(PAID);
    assertThatThrownBy(() -> queue.send(PAID, Map.of("tags", List.of("a"))))
        .hasMessageContaining("'tags'");
  }

  @Test
  void aMessagingTemplateInAFieldDoesToo() throws JMSException {
    JmsMessagingTemplate messaging = APP.bean(Service.class).messaging();
    messaging.convertAndSend("messaging", PAID, Map.of("payment", ID));
    messaging.convertAndSend("messaging", PAID);

    assertThat(APP.jms.receive("messaging").getStringProperty("payment")).isEqualTo(ID.toString());
    assertThatThrownBy(() -> messaging.receiveAndConvert("messaging", UUID.class))
        .isInstanceOf(MessageConversionException.class);
    assertThat(messaging.receiveAndConvert("messaging", Paid.class)).isEqualTo(PAID);
  }

  record Unchangeable(JmsClient client) {}

  static class InARecord {

    @Bean
    Unchangeable unchangeable(ConnectionFactory connections) {
      return new Unchangeable(JmsClient.create(connections));
    }
  }

  @Test
  void aClientThatCannotBeReplacedIsNamedAtStartUp(CapturedOutput output) {
    App.embedded().start(InARecord.class).close();

    assertThat(output).contains("The field 'client' of the bean 'unchangeable'");
  }

  @Test
  void aClientInALocalVariableKeepsTheMessageInATransactionAndOtherwiseInTheException() {
    var queue = JmsClient.create(APP.jms).destination("local");
    queue.send(PAID);

    assertThatThrownBy(() -> APP.inTransaction(() -> queue.receive(Paid.class)))
        .isInstanceOf(MessageConversionException.class);
    assertThatThrownBy(() -> queue.receive(Paid.class))
        .isInstanceOfSatisfying(
            MessageConversionException.class,
            e -> assertThat(e.getFailedMessage().getPayload()).isEqualTo("{\"amount\":7}"));
  }
}
