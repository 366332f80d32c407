package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.ObjectMessage;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsMessagingTemplate;
import org.springframework.jms.support.JmsHeaders;
import org.springframework.messaging.Message;
import org.springframework.messaging.converter.MessageConversionException;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.util.MimeTypeUtils;
import reactor.core.publisher.Flux;

/** Typed receives and headers, through Boot's clients and the application's own. */
class TypedClientTest {

  @AutoClose private static final App APP = new App(Stack.jdbc(TestStore.H2)).start(Replies.class);

  @AutoClose private static final App OWN = App.embedded().start(OwnClients.class, Replies.class);

  sealed interface Event {}

  record Paid(int amount) implements Event {}

  record Refunded(int amount) implements Event {}

  static class Opaque implements Serializable {
    private final int secret = 1;
  }

  enum Region {
    EU
  }

  private static final Paid PAID = new Paid(7);
  private static final String DEDUPLICATION_ID = "JMS_RM_DeduplicationId";
  private static final UUID ID = UUID.randomUUID();

  static class Replies {

    @JmsListener(destination = "pay")
    Paid pay(Paid request) {
      return new Paid(request.amount() + 1);
    }

    @JmsListener(destination = "refund")
    @SendTo("refunds")
    Message<Refunded> refund(Message<Paid> paid) {
      return MessageBuilder.withPayload(new Refunded(1))
          .copyHeaders(paid.getHeaders())
          .setHeader("JMSXGroupID", ID)
          .build();
    }

    @JmsListener(destination = "split")
    @SendTo("parts")
    Flux<Message<String>> split(Message<String> whole) {
      return Flux.fromArray(whole.getPayload().split(","))
          .map(part -> MessageBuilder.withPayload(part).copyHeaders(whole.getHeaders()).build());
    }

    @JmsListener(destination = "forward")
    @SendTo("forwarded")
    jakarta.jms.Message forward(jakarta.jms.Message message) {
      return message;
    }
  }

  static class OwnClients {

    @Bean
    JmsClient client(ConnectionFactory connections) {
      return JmsClient.create(connections);
    }

    @Bean
    JmsMessagingTemplate messaging(ConnectionFactory connections) {
      return new JmsMessagingTemplate(connections);
    }
  }

  private static JmsClient.OperationSpec queue(App app, String name) {
    return app.bean(JmsClient.class).destination(name).withReceiveTimeout(App.PATIENCE.toMillis());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTypedReceiveReadsWhatWasSent(boolean own) {
    App app = own ? OWN : APP;
    var queue = queue(app, "typed");
    var messaging = app.bean(JmsMessagingTemplate.class);
    for (int i = 0; i < 3; i++) {
      queue.send(PAID, Map.of("n", i));
    }
    messaging.convertAndSend("typed", PAID);

    assertThat(queue.receive("n = 1", Event.class)).contains(PAID);
    assertThat(queue.receive(Paid.class)).contains(PAID);
    assertThat(queue.receive(String.class)).contains("{\"amount\":7}");
    assertThat(messaging.receiveAndConvert("typed", Paid.class)).isEqualTo(PAID);
    assertThat(queue(app, "pay").sendAndReceive(PAID, Paid.class)).contains(new Paid(8));
    assertThat(messaging.convertSendAndReceive("pay", PAID, Event.class)).isEqualTo(new Paid(8));
  }

  @Test
  void aFailedConversionKeepsTheMessageEvenIfTheTransactionCommits() {
    var queue = queue(APP, "kept");
    queue.send(PAID);
    Runnable misread =
        () ->
            assertThatThrownBy(() -> queue.receive(UUID.class))
                .isInstanceOf(MessageConversionException.class);

    misread.run();
    APP.inTransaction(misread);

    assertThat(queue.receive(Paid.class)).contains(PAID);
  }

  @Test
  void aMessageThatNeverConvertsEndsAsADeadLetterAndFreesItsQueue() {
    try (App app = App.embedded().with("rm.defaults.max-deliveries=1").start()) {
      app.sendTogether("poisoned", "not JSON", PAID);

      assertThatThrownBy(() -> queue(app, "poisoned").receive(Paid.class))
          .isInstanceOf(MessageConversionException.class);
      assertThat(queue(app, "poisoned").receive(Paid.class)).contains(PAID);
      assertThat(app.jms.receiveAndConvert("DLQ")).isEqualTo("not JSON");
    }
  }

  @Test
  void aTemplateKeepsAMessageThatItCannotConvert() {
    APP.jms.send("untrusted", session -> session.createObjectMessage(new Opaque()));

    assertThatThrownBy(() -> APP.jms.receiveAndConvert("untrusted"))
        .hasMessageContaining("not trusted");
    assertThat(APP.jms.receive("untrusted")).isInstanceOf(ObjectMessage.class);
  }

  @Test
  void aReplyThatDoesNotFitIsAnErrorThatCarriesIt() {
    assertThatThrownBy(() -> queue(APP, "pay").sendAndReceive(PAID, UUID.class))
        .isInstanceOfSatisfying(
            MessageConversionException.class,
            e -> assertThat(e.getFailedMessage().getPayload()).isEqualTo("{\"amount\":8}"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void headersWithATextFormTravelAsText(boolean own) throws JMSException {
    App app = own ? OWN : APP;
    Map<String, Object> headers =
        Map.of(
            "JMSXGroupID",
            ID,
            "JMS_RM_DeduplicationId",
            ID,
            JmsHeaders.CORRELATION_ID,
            ID,
            JmsHeaders.TYPE,
            Region.EU,
            "total",
            new BigDecimal("1.50"),
            "at",
            Instant.EPOCH,
            "nativeHeaders",
            Map.of(),
            "contentType",
            MimeTypeUtils.TEXT_PLAIN);
    queue(app, "headers").send("first", headers);
    app.bean(JmsMessagingTemplate.class).convertAndSend("headers", "duplicate", headers);

    var message = app.jms.receive("headers");
    assertThat(message.getStringProperty("JMSXGroupID")).isEqualTo(ID.toString());
    assertThat(message.getJMSCorrelationID()).isEqualTo(ID.toString());
    assertThat(message.getJMSType()).isEqualTo("EU");
    assertThat(message.getStringProperty("total")).isEqualTo("1.50");
    assertThat(message.getStringProperty("at")).isEqualTo("1970-01-01T00:00:00Z");
    assertThat(message.getStringProperty("content_type")).isEqualTo("text/plain");
    assertThat(app.drain("headers")).isEmpty();
  }

  @Test
  void theRepliesToAMessageAreNoDuplicatesOfEachOther() {
    queue(APP, "split").send("a,b,c", Map.of(DEDUPLICATION_ID, "whole"));

    APP.awaitAcknowledged("split");
    assertThat(APP.drain("parts")).containsExactly("a", "b", "c");
  }

  @Test
  void aDeduplicationIdCountsIfItIsSetAndNotIfItIsCopied() {
    var queue = queue(APP, "again");
    queue.send("first", Map.of(DEDUPLICATION_ID, "one"));
    Message<?> received = queue.receive().orElseThrow();
    assertThat(received.getHeaders().get(DEDUPLICATION_ID, String.class)).isEqualTo("one");

    queue.send(MessageBuilder.fromMessage(received).build());
    Map<String, Object> headers = new HashMap<>(received.getHeaders());
    headers.put(DEDUPLICATION_ID, "one");
    queue.send("set again", headers);
    queue.send("set alone", Map.of(DEDUPLICATION_ID, received.getHeaders().get(DEDUPLICATION_ID)));
    Message<?> renamed =
        MessageBuilder.withPayload("renamed")
            .copyHeaders(received.getHeaders())
            .setHeader(DEDUPLICATION_ID, "two")
            .build();
    queue.send(renamed);
    queue.send(renamed);

    assertThat(APP.drain("again")).containsExactly("first", "renamed");
  }

  static Stream<Map<String, Object>> impossibleHeaders() {
    return Stream.of(
        Map.of("JMSXGroupID", PAID),
        Map.of("order id", "7"),
        Map.of("tags", List.of("a")),
        Map.of("raw", new byte[1]),
        Map.of(JmsHeaders.REPLY_TO, "replies"),
        Map.of(JmsHeaders.PRIORITY, 9));
  }

  @ParameterizedTest
  @MethodSource("impossibleHeaders")
  void aHeaderThatCannotTravelIsRefusedByName(Map<String, Object> headers) {
    assertThatThrownBy(() -> queue(APP, "refused").send("text", headers))
        .hasMessageContaining("'" + headers.keySet().iterator().next() + "'");
    assertThat(APP.drain("refused")).isEmpty();
  }

  @Test
  void aReplyKeepsItsHeadersAndItsOwnPayloadType() throws JMSException {
    queue(APP, "refund").send(PAID);

    var reply = APP.jms.receive("refunds");
    assertThat(reply.getStringProperty("JMSXGroupID")).isEqualTo(ID.toString());
    assertThat(reply.getStringProperty("JMS_RM_PayloadType")).isEqualTo("Refunded");
  }

  @Test
  void aReceivedMessageCanBeSentOnWithFurtherHeaders() throws JMSException {
    queue(APP, "forward").send("text", Map.of("old", 1));
    queue(APP, "onward").send(APP.jms.receive("forwarded"), Map.of("new", 2));

    var message = APP.jms.receive("onward");
    assertThat(message.getObjectProperty("old")).isEqualTo(1);
    assertThat(message.getObjectProperty("new")).isEqualTo(2);
  }
}
