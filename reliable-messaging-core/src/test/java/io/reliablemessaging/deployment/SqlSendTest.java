package io.reliablemessaging.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.unit.DataSize;

/** What PostgreSQL's function and MariaDB's procedure {@code rm_send} have in common. */
@ParameterizedClass
@EnumSource(names = {"POSTGRESQL", "MARIADB"})
@Timeout(60)
class SqlSendTest {

  static final String ODD = "Größe '€\"; \\ 😀 %s $$ --";

  static TestDatabase database;
  static ReliableMessagingConnectionFactory node;
  static QueueAdmin admin;
  static JdbcTemplate jdbc;

  @Parameter TestStore store;

  final JMSContext context = node.createContext(JMSContext.SESSION_TRANSACTED);
  final TransactionTemplate transaction =
      new TransactionTemplate(new JdbcTransactionManager(database.dataSource()));

  @BeforeParameterizedClassInvocation
  static void start(TestStore store) throws IOException {
    database = TestDatabase.create(store);
    jdbc = new JdbcTemplate(database.dataSource());
    var settings = new ReliableMessagingSettings();
    settings.getStore().setPollInterval(Duration.ofMillis(20));
    settings.getDefaults().setTimeToLive(Duration.parse("PT26H3M4.5S"));
    List.of(ODD, "paused", "deleted", "mixed").forEach(settings::queue);
    settings.queue("lasting").setTimeToLive(Duration.ZERO);
    settings.queue("brief").setTimeToLive(Duration.ofMillis(1));
    settings.queue("fragile").setMaxDeliveries(1);
    settings.queue("few").setMaxMessages(2L);
    settings.queue("small").setMaxBytes(DataSize.ofBytes(1000));
    settings.queue("volatile").setPersistent(false);
    settings.queue("shared").setKind(QueueKind.SHARED_SEND);
    settings.queue("shared").getTarget().setSystem("other");
    node = new ReliableMessagingConnectionFactory(settings, database.dataSource());
    admin = node.getQueueAdmin();
    if (store == TestStore.MARIADB) {
      database.runInClient(
          new ClassPathResource("io/reliablemessaging/store/mysql/send.sql")
              .getContentAsString(UTF_8));
    }
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (database != null) {
      node.close();
      database.close();
      database = null;
    }
  }

  @AfterEach
  void closeContext() {
    context.close();
  }

  void send(String queue, String body) {
    if (store == TestStore.POSTGRESQL) {
      jdbc.queryForObject("select rm_send(?, ?)", String.class, queue, body);
    } else {
      transaction.executeWithoutResult(
          status -> {
            jdbc.execute("do last_insert_id(17)");
            jdbc.update("call rm_send(?, ?)", queue, body);
            assertThat(jdbc.queryForObject("select last_insert_id()", Long.class)).isEqualTo(17);
          });
    }
  }

  TextMessage take(String queue) {
    try (JMSConsumer consumer = context.createConsumer(context.createQueue(queue))) {
      var message = (TextMessage) consumer.receive(20_000);
      assertThat(message).as("a message in " + queue).isNotNull();
      context.commit();
      return message;
    }
  }

  @Test
  void namesAndBodiesAreData() throws JMSException {
    for (String body : List.of(ODD, "", "x".repeat(1000), ODD.repeat(20_000))) {
      send(ODD, body);
      TextMessage message = take(ODD);
      assertThat(message.getText()).isEqualTo(body);
      assertThat(message.getJMSDestination()).isEqualTo(context.createQueue(ODD));
      assertThat(message.getJMSPriority()).isEqualTo(4);
      assertThat(message.getJMSMessageID()).startsWith("ID:");
    }
  }

  @Test
  void theQueuesTimeToLiveOrElseTheDefaultApplies() throws JMSException {
    send(ODD, "default");
    Message message = take(ODD);
    assertThat(message.getJMSExpiration() - message.getJMSTimestamp())
        .isEqualTo(Duration.parse("PT26H3M4.502S").toMillis());
    send("lasting", "own");
    assertThat(take("lasting").getJMSExpiration()).isZero();
    send("brief", "late");
    assertThat(take("DLQ").getStringProperty("JMS_RM_DeadReason")).isEqualTo("expired");
  }

  @Test
  void aMessageCanBeBrowsedFoundDeadLetteredAndRedriven() throws JMSException {
    send("fragile", ODD);
    var queue = context.createQueue("fragile");
    var browsed = (TextMessage) context.createBrowser(queue).getEnumeration().nextElement();
    assertThat(browsed.getText()).isEqualTo(ODD);
    assertThat(admin.find(browsed.getJMSMessageID()).messages()).hasSize(1);
    MessageFilter byId = MessageFilter.byMessageId(browsed.getJMSMessageID());
    assertThat(admin.messages("fragile", byId, null, 10).messages())
        .singleElement()
        .satisfies(entry -> assertThat(entry.values().body()).isEqualTo(ODD));

    try (JMSConsumer consumer = context.createConsumer(queue)) {
      assertThat(consumer.receive(20_000)).isNotNull();
      context.rollback();
    }
    await()
        .atMost(Duration.ofSeconds(20))
        .until(() -> admin.redrive("fragile", MessageFilter.all()) == 1);
    assertThat(take("fragile").getJMSMessageID()).isEqualTo(browsed.getJMSMessageID());
  }

  @Test
  void aRefusedSendNamesItsCauseAndStoresNothing() {
    admin.pause("paused", QueueFlow.SEND);
    admin.delete("deleted", true);
    send("few", "1");
    send("few", "2");
    send("small", "x".repeat(500));
    long before = jdbc.queryForObject("select max(id) from rm_message", Long.class);

    Map.of(
            "nowhere", "no queue 'nowhere'",
            "PAUSED", "no queue 'PAUSED'",
            "deleted", "no queue 'deleted'",
            "paused", "'paused' is paused",
            "DLQ", "dead letters only",
            "shared", "leads to another system",
            "few", "'few' is full",
            "small", "'small' is full")
        .forEach(
            (queue, cause) ->
                assertThatThrownBy(() -> send(queue, "x".repeat(500))).hasMessageContaining(cause));
    assertThatThrownBy(() -> send("lasting", null)).hasMessageContaining("body is null");
    assertThatThrownBy(() -> send(null, "x")).hasMessageContaining("no queue NULL");
    assertThat(jdbc.queryForList("select id from rm_message where id > ?", before)).isEmpty();

    admin.resume("paused", QueueFlow.SEND);
    admin.pause("paused", QueueFlow.RECEIVE);
    send("paused", "only receiving is paused");
  }

  /** Another application, which gives its limits to the one queue that it declares. */
  void startOnceWith(String queue, Consumer<ReliableMessagingSettings> limits) {
    var settings = new ReliableMessagingSettings();
    settings.setApplicationName("limiter");
    settings.queue(queue);
    limits.accept(settings);
    new ReliableMessagingConnectionFactory(settings, database.dataSource()).close();
  }

  @Test
  void aMessageOverTheLimitIsRefusedUntilThatEnds() throws JMSException {
    String body = "€".repeat(400);
    startOnceWith("short", all -> all.getProducer().setMaxMessageSize(DataSize.ofBytes(1000)));
    assertThatThrownBy(() -> send("short", body))
        .hasMessageContainingAll("limit of 1000 bytes", "raise rm.producer.max-message-size");
    send("short", "fits");
    assertThat(take("short").getText()).isEqualTo("fits");

    startOnceWith("short", all -> {});
    send("short", body);
    assertThat(take("short").getText()).isEqualTo(body);
  }

  @Test
  void theDefaultLimitOfAMessageIsThatOfANode() {
    long limit = new ReliableMessagingSettings().getProducer().getMaxMessageSize().toBytes();
    String call = store == TestStore.POSTGRESQL ? "select" : "call";
    // The headers take it over the limit. MariaDB's max_allowed_packet allows no longer body.
    assertThatThrownBy(() -> jdbc.execute(call + " rm_send('lasting', repeat('x', " + limit + "))"))
        .hasMessageContaining("limit of " + limit + " bytes");
  }

  @Test
  void theMessagesOfAllQueuesFillTheStore() throws JMSException {
    String body = "x".repeat(30_000);
    startOnceWith("last", all -> all.getStore().setMaxBytes(DataSize.ofBytes(50_000)));
    send("lasting", body);
    assertThatThrownBy(() -> send("last", body))
        .hasMessageContaining("store is full (rm.store.max-bytes=50000). Consume faster");

    take("lasting");
    send("last", body);
    for (DataSize roomy : List.of(DataSize.ofGigabytes(2), DataSize.ofBytes(-1))) {
      startOnceWith("last", all -> all.getStore().setMaxBytes(roomy));
      send("last", body);
    }
    assertThat(admin.purge("last", MessageFilter.all())).isEqualTo(3);
  }

  @Test
  void aNonPersistentQueueGetsItsMessage() throws JMSException {
    send("volatile", "stored");
    assertThat(take("volatile").getText()).isEqualTo("stored");
  }

  /** The messages of a bundle have the ids just below its own, and get rows when it is split. */
  @Test
  void messagesFromATriggerKeepTheirOrderBeforeABundle() throws JMSException {
    jdbc.execute(
        store == TestStore.POSTGRESQL
            ? """
              create table item (id serial primary key, name text);
              create function announce() returns trigger language plpgsql
                as 'begin perform rm_send(''mixed'', new.name); return new; end';
              create trigger announce after insert on item for each row execute function announce()"""
            : "create table item (id serial primary key, name text)");
    if (store == TestStore.MARIADB) {
      jdbc.execute(
          "create trigger announce after insert on item for each row call rm_send('mixed', new.name)");
    }
    List<String> all = IntStream.range(0, 150).mapToObj(Integer::toString).toList();
    transaction.executeWithoutResult(
        status -> {
          jdbc.update("insert into item (name) values ('undone')");
          status.setRollbackOnly();
        });
    jdbc.update(
        "insert into item (name) values ('" + String.join("'), ('", all.subList(0, 50)) + "')");
    node.getQueueClient().to("mixed").sendAll(all.subList(50, 150));

    try (JMSConsumer consumer = context.createConsumer(context.createQueue("mixed"))) {
      for (String expected : all) {
        assertThat(consumer.receiveBody(String.class, 20_000)).isEqualTo(expected);
        context.commit();
      }
    }
    assertThat(jdbc.queryForObject("select max(id) from item", Long.class)).isEqualTo(51);
  }
}
