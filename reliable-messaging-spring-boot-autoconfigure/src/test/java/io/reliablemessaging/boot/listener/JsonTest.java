package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.listener.JsonMessageConverter;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import jakarta.jms.BytesMessage;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.messaging.handler.annotation.Header;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

class JsonTest {

  @AutoClose
  private static final App APP =
      App.embedded().start(Beans.class, Listeners.class, OwnFactories.class);

  record Order(int orderId, LocalDate due) {}

  record Name(String value) implements Serializable {}

  private static final Order ORDER = new Order(7, LocalDate.of(2030, 1, 2));

  static class Beans {

    @Bean
    JsonMapper mapper() {
      return JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .build();
    }
  }

  static class Listeners {

    final BlockingQueue<Object> received = new LinkedBlockingQueue<>();

    @JmsListener(destination = "orders")
    void on(Order order, @Header("jms_messageId") String id, Session session) {
      received.add(order);
    }

    @JmsListener(destination = "names")
    void on(Name name) {
      received.add(name);
    }

    @JmsListener(destination = "lists")
    void on(List<Order> orders) {
      received.add(orders);
    }

    @JmsListener(destination = "wrapped")
    void on(org.springframework.messaging.Message<Order> message) {
      received.add(message.getPayload());
    }

    @JmsListener(destination = "ids")
    void on(UUID id) {
      received.add(id);
    }
  }

  static class OwnFactories {

    @Autowired private Listeners listeners;

    @JmsListener(destination = "bare", containerFactory = "bare")
    @JmsListener(destination = "camel-case", containerFactory = "camelCase")
    void on(Order order) {
      listeners.received.add(order);
    }

    @Bean
    static ReliableListenerContainerFactory bare(ConnectionFactory connections) {
      var factory = new ReliableListenerContainerFactory();
      factory.setConnectionFactory(connections);
      return factory;
    }

    @Bean
    static ReliableListenerContainerFactory camelCase(ConnectionFactory connections) {
      var factory = bare(connections);
      factory.setMessageConverter(new JsonMessageConverter(JsonMapper.shared()));
      return factory;
    }
  }

  static class OwnConverter {

    @Bean
    MessageConverter converter() {
      return new SimpleMessageConverter() {
        @Override
        public Message toMessage(Object object, Session session) throws JMSException {
          return session.createTextMessage("own");
        }

        @Override
        public Object fromMessage(Message message) throws JMSException {
          return new Name(message.getBody(String.class));
        }
      };
    }
  }

  static class OwnTemplate {

    @Bean
    JmsTemplate jmsTemplate(ConnectionFactory connections) {
      return new JmsTemplate(connections);
    }
  }

  private static Object roundTrip(App app, String queue, Object payload)
      throws InterruptedException {
    app.jms.convertAndSend(queue, payload);
    return app.bean(Listeners.class).received.poll(App.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  @Test
  void aDeclaredContainerFactoryReadsJsonWithItsOwnConverterOrBoots() throws InterruptedException {
    assertThat(roundTrip(APP, "bare", ORDER)).isEqualTo(ORDER);
    assertThat(roundTrip(APP, "camel-case", "{\"orderId\": 7, \"due\": \"2030-01-02\"}"))
        .isEqualTo(ORDER);
  }

  @Test
  void aRecordReachesTheListenerWithNoSetUp() throws InterruptedException {
    assertThat(roundTrip(APP, "orders", ORDER)).isEqualTo(ORDER);
    assertThat(roundTrip(APP, "wrapped", ORDER)).isEqualTo(ORDER);
    assertThat(roundTrip(APP, "names", new Name("Zoë"))).isEqualTo(new Name("Zoë"));
    assertThat(roundTrip(APP, "lists", List.of(ORDER, ORDER))).isEqualTo(List.of(ORDER, ORDER));
    assertThat(roundTrip(APP, "lists", List.of())).isEqualTo(List.of());
  }

  @Test
  void theMessageIsTheApplicationMappersTextAndNamesNoClass() throws JMSException {
    APP.bean(JmsClient.class).destination("raw").send(ORDER);

    Message message = APP.jms.receive("raw");
    assertThat(message.getBody(String.class)).isEqualTo("{\"order_id\":7,\"due\":\"2030-01-02\"}");
    for (Object name : Collections.list((Enumeration<?>) message.getPropertyNames())) {
      assertThat(message.getStringProperty((String) name)).doesNotContain("JsonTest");
    }
  }

  @Test
  void jsonFromAnotherSenderNeedsNoLabel() throws InterruptedException {
    String json = "{\"value\":\"Ann\"}";

    assertThat(roundTrip(APP, "names", json)).isEqualTo(new Name("Ann"));
    assertThat(roundTrip(APP, "names", json.getBytes(StandardCharsets.UTF_8)))
        .isEqualTo(new Name("Ann"));
  }

  @Test
  void otherPayloadsTravelAsSpringSendsThem() throws InterruptedException {
    UUID id = UUID.randomUUID();
    APP.sendTogether("kinds", "text", new byte[] {1}, Map.of("a", 1), id);

    assertThat(APP.jms.receive("kinds")).isInstanceOf(TextMessage.class);
    assertThat(APP.jms.receive("kinds")).isInstanceOf(BytesMessage.class);
    assertThat(APP.jms.receive("kinds")).isInstanceOf(MapMessage.class);
    assertThat(APP.jms.receive("kinds")).isInstanceOf(ObjectMessage.class);
    assertThat(roundTrip(APP, "ids", id.toString())).isEqualTo(id);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{", "null", ""})
  void textThatIsNotTheRecordIsUnreadable(String text) throws JMSException {
    APP.jms.convertAndSend("orders", text);

    Message dead = APP.jms.receive("DLQ");
    assertThat(dead.getBody(String.class)).isEqualTo(text);
    assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo("unreadable");
  }

  @Test
  void theApplicationsOwnConverterWins() throws InterruptedException {
    try (App app = App.embedded().start(OwnConverter.class, Listeners.class)) {
      assertThat(roundTrip(app, "names", ORDER)).isEqualTo(new Name("own"));
    }
  }

  @Test
  void theApplicationsOwnTemplateSendsRecordsToo() throws InterruptedException {
    try (App app = App.embedded().start(OwnTemplate.class, Listeners.class)) {
      assertThat(roundTrip(app, "orders", ORDER)).isEqualTo(ORDER);
    }
  }
}
