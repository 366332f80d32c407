package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.Message;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What a template sends reaches a listener whose parameter has its type. */
class PayloadRoundTripTest {

  @AutoClose
  private static final App APP =
      App.embedded().with("rm.defaults.max-deliveries=2").start(Listeners.class);

  sealed interface Event {}

  record Paid(BigDecimal amount) implements Event {}

  sealed interface Ending extends Event {}

  record Cancelled() implements Ending {}

  record Shipped(Carrier carrier) implements Ending {}

  interface Orders {
    record Created(int order) implements Event {}
  }

  interface Invoices {
    record Created(int invoice) implements Event {}
  }

  record Noted(String text) implements Event {}

  static non-sealed class Open implements Event {
    public int number = 1;
  }

  static class Special extends Open {}

  record Sku(@JsonValue String text) implements Event {
    @JsonCreator
    Sku {}
  }

  enum Signal implements Event {
    STOP
  }

  enum Carrier {
    POST
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes(@JsonSubTypes.Type(value = Circle.class, name = "circle"))
  interface Shape {}

  record Circle(int radius) implements Shape {}

  record Envelope<T>(T content, List<T> more) {}

  record History(Event last) {}

  sealed interface Code {
    @JsonCreator
    static Code of(String text) {
      return new ShortCode(text);
    }
  }

  record ShortCode(@JsonValue String text) implements Code {}

  /** In no trusted package, so it could not be read from an ObjectMessage. */
  static class Customer implements Serializable {
    public String name = "Ann";
    public List<String> tags = List.of("new");
  }

  private static final Paid PAID = new Paid(new BigDecimal("12345678901234567890.10"));
  private static final Circle CIRCLE = new Circle(2);

  static class Listeners {

    final BlockingQueue<Object> received = new LinkedBlockingQueue<>();

    @JmsListener(destination = "DLQ")
    void dead(jakarta.jms.Message message) {
      received.add(message);
    }

    @JmsListener(destination = "event")
    void event(Event payload) {
      received.add(payload);
    }

    @JmsListener(destination = "paid")
    void paid(Paid payload) {
      received.add(payload);
    }

    @JmsListener(destination = "events")
    void events(List<Event> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "paidList")
    void paidList(List<Paid> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "history")
    void history(History payload) {
      received.add(payload);
    }

    @JmsListener(destination = "shapes")
    void shapes(List<Shape> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "shapeArray")
    void shapeArray(Shape[] payload) {
      received.add(payload);
    }

    @JmsListener(destination = "shapeMap")
    void shapeMap(Map<String, List<Shape>> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "envelope")
    void envelope(Envelope<Shape> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "eventEnvelope")
    void eventEnvelope(Envelope<Event> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "optionalEnvelope")
    void optionalEnvelope(Envelope<Optional<Shape>> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "paidArray")
    void paidArray(Paid[] payload) {
      received.add(payload);
    }

    @JmsListener(destination = "anything")
    void anything(Map<String, Object> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "bytes")
    void bytes(byte[] payload) {
      received.add(payload);
    }

    @JmsListener(destination = "byId")
    void byId(Map<Integer, Paid> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "counts")
    void counts(Map<String, Long> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "optional")
    void optional(Optional<Event> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "text")
    void text(String payload) {
      received.add(payload);
    }

    @JmsListener(destination = "codes")
    void codes(List<Code> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "customer")
    void customer(Customer payload) {
      received.add(payload);
    }

    @JmsListener(destination = "carrier")
    void carrier(Carrier payload) {
      received.add(payload);
    }

    @JmsListener(destination = "dates")
    void dates(Set<LocalDate> payload) {
      received.add(payload);
    }

    @JmsListener(destination = "tree")
    void tree(JsonNode payload) {
      received.add(payload);
    }

    @JmsListener(destination = "wrapped")
    void wrapped(Message<List<? extends Event>> message) {
      received.add(message.getPayload());
    }
  }

  static Stream<Arguments> payloads() {
    return Stream.of(
        arguments("event", PAID),
        arguments("event", new Cancelled()),
        arguments("event", new Orders.Created(1)),
        arguments("event", new Invoices.Created(2)),
        arguments("events", List.of(PAID, new Cancelled(), new Invoices.Created(2))),
        arguments("wrapped", List.of(PAID, new Shipped(Carrier.POST))),
        arguments("paidList", List.of(PAID)),
        arguments("events", List.of(new Noted("\uD83D\uDE00 \uD83D \u0000"))),
        arguments("event", Signal.STOP),
        arguments("history", new History(Signal.STOP)),
        arguments("events", List.of(PAID, Signal.STOP)),
        arguments("history", new History(PAID)),
        arguments("shapes", List.of(CIRCLE)),
        arguments("shapeArray", new Shape[] {CIRCLE}),
        arguments("shapeMap", Map.of("a", List.of(CIRCLE))),
        arguments("envelope", new Envelope<>(CIRCLE, List.of(CIRCLE))),
        arguments("eventEnvelope", new Envelope<>(PAID, List.of(PAID))),
        arguments(
            "optionalEnvelope", new Envelope<>(Optional.of(CIRCLE), List.of(Optional.empty()))),
        arguments("events", List.of(new Sku("a"), PAID)),
        arguments("paidArray", new Paid[] {PAID}),
        arguments("anything", Map.of("exact", PAID.amount(), "rough", 0.1, "all", List.of(1))),
        arguments("text", ""),
        arguments("text", " "),
        arguments("bytes", new byte[0]),
        arguments("byId", Map.of(7, PAID)),
        arguments("optional", Optional.of(PAID)),
        arguments("optional", Optional.empty()),
        arguments("codes", List.of(new ShortCode("a"))),
        arguments("customer", new Customer()),
        arguments("carrier", Carrier.POST),
        arguments("dates", Set.of(LocalDate.of(2030, 1, 2))),
        arguments("tree", JsonMapper.shared().readTree("{\"a\":[1]}")));
  }

  @ParameterizedTest
  @MethodSource("payloads")
  void thePayloadArrivesAsItWasSent(String queue, Object payload) {
    APP.jms.convertAndSend(queue, payload);

    assertThat(next()).usingRecursiveComparison().ignoringCollectionOrder().isEqualTo(payload);
  }

  @Test
  void aSubtypeArrivesAsItself() {
    APP.jms.convertAndSend("event", new Cancelled());
    assertThat(next()).isEqualTo(new Cancelled());
  }

  @Test
  void anArrayArrivesAsAListOfItsSealedType() {
    APP.jms.convertAndSend("events", new Paid[] {PAID});
    assertThat(next()).isEqualTo(List.of(PAID));
  }

  @Test
  void aSubclassOfAPermittedClassArrivesAsThatClass() {
    APP.jms.convertAndSend("event", new Special());
    assertThat(next()).isExactlyInstanceOf(Open.class);
    APP.jms.convertAndSend("events", List.of(new Special()));
    assertThat((List<?>) next()).singleElement().isExactlyInstanceOf(Open.class);
  }

  static Stream<Arguments> siblings() {
    return Stream.of(
        arguments("paid", new Cancelled()), arguments("paidList", List.of(PAID, new Noted("a"))));
  }

  @ParameterizedTest
  @MethodSource("siblings")
  void anotherSubtypeOfTheSealedTypeDoesNotFit(String queue, Object payload) throws JMSException {
    APP.jms.convertAndSend(queue, payload);

    assertThat(((TextMessage) next()).getStringProperty("JMS_RM_LastError")).contains("Paid");
  }

  @Test
  void aBodyOfAnotherShapeIsFittedToTheParameter() {
    APP.jms.convertAndSend("counts", Map.of("a", 1));
    assertThat(next()).isEqualTo(Map.of("a", 1L));
    APP.jms.convertAndSend("text", Optional.of("plain"));
    assertThat(next()).isEqualTo("plain");
  }

  @Test
  void theMessageHoldsTheSimpleTypeNameAndPlainJson() throws JMSException {
    APP.jms.convertAndSend("unread", new Shipped(Carrier.POST));

    var message = APP.jms.receive("unread");
    assertThat(message.getStringProperty("JMS_RM_PayloadType")).isEqualTo("Shipped");
    assertThat(message.getBody(String.class)).isEqualTo("{\"carrier\":\"POST\"}");
  }

  static Stream<Arguments> misfits() {
    return Stream.of(
        arguments("event", "Shipped", "{\"carrier\":\"DRONE\"}", "max-deliveries"),
        arguments("carrier", "Carrier", "DRONE", "max-deliveries"),
        arguments("event", "Refunded", "{}", "max-deliveries"),
        arguments("event", Circle.class.getName(), "{\"radius\":1}", "max-deliveries"),
        arguments("shapes", "List", "[{\"@type\":\"square\"}]", "max-deliveries"),
        arguments(
            "shapes", "List", "[{\"@type\":\"circle\",\"radius\":99999999999}]", "max-deliveries"),
        arguments("event", "Shipped", "{\"carrier\":\"DRONE\"", "unreadable"),
        arguments("paid", "Paid", "{} trailing", "unreadable"));
  }

  @ParameterizedTest
  @MethodSource("misfits")
  void onlyMalformedJsonIsDeadAtOnce(String queue, String type, String json, String reason)
      throws JMSException {
    APP.jms.convertAndSend(
        queue,
        json,
        message -> {
          message.setStringProperty("JMS_RM_PayloadType", type);
          return message;
        });

    assertThat(((TextMessage) next()).getStringProperty("JMS_RM_DeadReason")).isEqualTo(reason);
  }

  private static Object next() {
    BlockingQueue<Object> received = APP.bean(Listeners.class).received;
    App.until(() -> !received.isEmpty());
    return received.remove();
  }
}
