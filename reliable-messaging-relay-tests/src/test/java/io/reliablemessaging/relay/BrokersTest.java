package io.reliablemessaging.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import io.reliablemessaging.BrokerType;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.relay.TestBroker.Arrival;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** What each real broker gets, and what becomes of a message that it does not take. */
class BrokersTest {

  record Placed(int id) {}

  private final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  private ConfigurableApplicationContext context;
  private QueueClient queues;

  @AfterEach
  void close() {
    if (context != null) {
      context.close();
    }
    database.close();
  }

  @ParameterizedTest
  @EnumSource
  void committedMessagesArriveWithTheirIdKeyAndProperties(BrokerType type) throws Exception {
    TestBroker broker = TestBroker.of(type);
    String destination = start(broker, broker.create());
    inTransaction(
        transaction -> {
          queues.to("out").send("rolled back");
          transaction.setRollbackOnly();
        });
    String id =
        queues
            .to("out")
            .group("g")
            .key("k")
            .property("traceparent", "00-1-2-01")
            .property("x-count", 3)
            .property("rm-message-id", "another")
            .send(new Placed(17));
    String keyed = queues.to("out").key("k").send("größe".getBytes(UTF_8));
    String map = queues.to("out").send(Map.of("a", 1));
    awaitEmpty();

    boolean jms = type == BrokerType.JMS;
    List<Arrival> arrivals = broker.read(destination);
    assertThat(arrivals)
        .extracting(Arrival::id, Arrival::key, Arrival::body)
        .containsExactlyInAnyOrder(
            tuple(id, "g", "{\"id\":17}"),
            tuple(keyed, jms ? null : "k", "größe"),
            tuple(map, null, jms ? "{a=1}" : "{\"a\":1}"));
    assertThat(arrivals.stream().filter(one -> one.id().equals(id)).findAny().get().headers())
        .containsEntry("traceparent", "00-1-2-01")
        .containsEntry(jms ? "x_count" : "x-count", "3")
        .containsEntry(jms ? "content_type" : "contentType", "application/json");
  }

  @ParameterizedTest
  @EnumSource
  void aMessageThatIsTooLargeIsDeadLetteredAlone(BrokerType type) throws Exception {
    TestBroker broker = TestBroker.of(type);
    String destination = start(broker, broker.create());
    String large = "x".repeat(1_200_000);
    inTransaction(
        transaction -> {
          queues.to("out").group("g").sendAll(numbers(0, 20));
          // Artemis takes a body of any size, but not such a property.
          queues
              .to("out")
              .group("g")
              .property("p", type == BrokerType.JMS ? large : "")
              .send(large);
          queues.to("out").group("g").sendAll(numbers(20, 40));
        });
    awaitEmpty();
    assertThat(broker.read(destination)).map(Arrival::body).isEqualTo(numbers(0, 40));
    assertThat(deadLetters()).singleElement().matches(dead -> dead.size() > large.length());
  }

  @Test
  void kafkaItselfRefusesSingleRecordsOfABatch() throws Exception {
    var kafka = (Kafka) TestBroker.of(BrokerType.KAFKA);
    var settings = Map.of("max.message.bytes", "2000", "cleanup.policy", "compact");
    String topic = start(kafka, kafka.create(1, settings));
    inTransaction(
        transaction -> {
          queues.to("out").group("g").sendAll(numbers(0, 100));
          queues.to("out").group("g").send("x".repeat(3000));
          queues.to("out").group("g").sendAll(numbers(100, 200));
          queues.to("out").send("a compacted topic needs a key");
          queues.to("out").group("g").sendAll(numbers(200, 300));
        });
    awaitEmpty();
    assertThat(kafka.read(topic).stream().map(Arrival::body).distinct()).isEqualTo(numbers(0, 300));
    assertThat(deadLetters())
        .map(dead -> dead.values().lastError())
        .satisfiesExactly(
            error -> assertThat(error).contains("RecordTooLargeException"),
            error -> assertThat(error).contains("InvalidRecordException"));
  }

  /** An invalid record fails the others of its request too, while later requests are waiting. */
  @Test
  void aGroupKeepsItsOrderWhenKafkaFailsSomeOfABatch() throws Exception {
    var kafka = (Kafka) TestBroker.of(BrokerType.KAFKA);
    String topic = kafka.create(1, Map.of("cleanup.policy", "compact"));
    start(kafka, topic, "spring.kafka.producer.batch-size=2000B");
    inTransaction(
        transaction -> {
          for (int i = 0; i < 1000; i += 100) {
            queues.to("out").group("g").sendAll(numbers(i, i + 100));
            queues.to("out").send("a compacted topic needs a key");
          }
        });
    awaitEmpty();
    assertThat(kafka.read(topic)).map(Arrival::body).isEqualTo(numbers(0, 1000));
  }

  @Test
  void kafkaIsRelayedToWhateverTheTemplatesSerializersAndTransactions() throws Exception {
    TestBroker kafka = TestBroker.of(BrokerType.KAFKA);
    String topic =
        start(
            kafka,
            kafka.create(),
            "spring.kafka.producer.transaction-id-prefix=tx-",
            "spring.kafka.producer.value-serializer=org.springframework.kafka.support.serializer.JacksonJsonSerializer");
    queues.to("out").send(new Placed(1));
    awaitEmpty();
    assertThat(kafka.read(topic)).map(Arrival::body).containsExactly("{\"id\":1}");
  }

  @Test
  void rabbitDeadLettersWhatItCannotRouteOrEncode() throws Exception {
    var rabbit = (Rabbit) TestBroker.of(BrokerType.AMQP);
    String queue = start(rabbit, rabbit.create(TestBroker.newName(), "known", Map.of()));
    inTransaction(
        transaction -> {
          queues.to("out").key("known").send("0");
          queues.to("out").key("unknown").send("a");
          queues.to("out").group("long".repeat(100)).send("b");
          queues.to("out").key("known").send("1");
          queues.to("out").group("known").property("CC", "not a list").send("c");
          queues.to("out").group("known").send("2");
        });
    awaitEmpty();
    assertThat(rabbit.read(queue).stream().map(Arrival::body).distinct()).isEqualTo(numbers(0, 3));
    assertThat(deadLetters()).map(dead -> dead.values().body()).containsExactly("a", "b", "c");
    assertThat(deadLetters().get(0).values().lastError()).contains("NO_ROUTE");
  }

  /** The queue rejects what comes while it is full, and takes the next once there is room. */
  @Test
  void aGroupKeepsItsOrderWhenRabbitRejectsSomeOfABatch() throws Exception {
    var rabbit = (Rabbit) TestBroker.of(BrokerType.AMQP);
    Map<String, Object> small = Map.of("x-max-length", 5, "x-overflow", "reject-publish");
    String queue = start(rabbit, rabbit.create(TestBroker.newName(), "#", small));
    inTransaction(
        transaction ->
            IntStream.range(0, 200)
                .forEach(i -> queues.to("out").group("g" + i % 10).send("" + i)));
    List<Integer> arrived = new ArrayList<>();
    try (var connection = rabbit.connect()) {
      Channel channel = connection.createChannel();
      await().atMost(Application.PATIENCE).until(() -> channel.messageCount(queue) == 5);
      await()
          .atMost(Application.PATIENCE)
          .pollInterval(Duration.ofMillis(1))
          .until(
              () -> {
                GetResponse one = channel.basicGet(queue, true);
                if (one != null) {
                  arrived.add(Integer.valueOf(new String(one.getBody(), UTF_8)));
                }
                return arrived.stream().distinct().count() == 200;
              });
    }
    assertThat(arrived.stream().distinct().collect(Collectors.groupingBy(i -> i % 10)).values())
        .allSatisfy(group -> assertThat(group).isSorted());
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aMissingExchangeDelaysMessagesAndIsLogged(CapturedOutput output) throws Exception {
    var rabbit = (Rabbit) TestBroker.of(BrokerType.AMQP);
    String name = start(rabbit, TestBroker.newName());
    queues.to("out").send("waits");
    await().atMost(Application.PATIENCE).until(() -> output.getOut().contains("no exchange"));
    context.getBean(QueueAdmin.class).pause("out", QueueFlow.TRANSFER_OUT);
    rabbit.create(name, "#", Map.of());
    context.getBean(QueueAdmin.class).resume("out", QueueFlow.TRANSFER_OUT);
    awaitEmpty();
    assertThat(rabbit.read(name)).map(Arrival::body).containsExactly("waits");
  }

  /** Artemis rolls back a whole transaction for one duplicate. */
  @Test
  void aDuplicateThatArtemisDetectsDoesNotHoldUpItsBatch() throws Exception {
    TestBroker artemis = TestBroker.of(BrokerType.JMS);
    String queue = start(artemis, artemis.create());
    queues.to("out").property("_AMQ_DUPL_ID", "d").send("0");
    awaitEmpty();
    inTransaction(
        transaction -> {
          queues.to("out").send("1");
          queues.to("out").property("_AMQ_DUPL_ID", "d").send("again");
          queues.to("out").send("2");
        });
    awaitEmpty();
    assertThat(artemis.read(queue)).map(Arrival::body).isEqualTo(numbers(0, 3));
    assertThat(deadLetters()).map(dead -> dead.values().body()).containsExactly("again");
  }

  private String start(TestBroker broker, String destination, String... more) {
    context =
        new SpringApplicationBuilder(Application.class)
            .properties(
                Application.properties(broker, destination, database).toArray(String[]::new))
            .properties(more)
            .run();
    queues = context.getBean(QueueClient.class);
    return destination;
  }

  private void inTransaction(Consumer<TransactionStatus> work) {
    context.getBean(TransactionTemplate.class).executeWithoutResult(work);
  }

  private void awaitEmpty() {
    await()
        .atMost(Application.PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(messages(MessageState.PENDING)).isEmpty();
              assertThat(messages(MessageState.IN_FLIGHT)).isEmpty();
            });
  }

  private List<MessagePage.Entry> deadLetters() {
    return messages(MessageState.DEAD_LETTER);
  }

  private List<MessagePage.Entry> messages(MessageState state) {
    MessageFilter filter = MessageFilter.all().in(state);
    return context.getBean(QueueAdmin.class).messages("out", filter, null, 5).messages();
  }

  private static List<String> numbers(int from, int to) {
    return IntStream.range(from, to).mapToObj(Integer::toString).toList();
  }
}
