package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.KilledSample;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A test's cleaner empties every table, the provider's too. */
class EmptiedStoreTest {

  private static final List<String> TABLES =
      List.of(
          "dedup gate message message_data node presence queue report schema subscription transfer_in transfer_out"
              .split(" "));

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void theNextStartCarriesOnWithoutDdl(TestStore store) {
    try (TestDatabase database = TestDatabase.create(store)) {
      ApplicationPoolTest.start(database.dataSource()).close();
      clean(database, "TRUNCATE TABLE %s");
      ReliableMessagingSettings settings = settings();
      settings
          .getStore()
          .setInitializeSchema(ReliableMessagingSettings.Store.InitializeSchema.NEVER);
      try (var node = new ReliableMessagingConnectionFactory(settings, database.dataSource());
          JMSContext jms = node.createContext()) {
        jms.createProducer().send(jms.createQueue("serial"), "text");
        assertThat(next(jms.createConsumer(jms.createQueue("serial")))).isEqualTo("text");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, TRUNCATE %s RESTART IDENTITY",
    "POSTGRESQL, DELETE FROM %s",
    "MARIADB, TRUNCATE %s",
    "H2, TRUNCATE TABLE %s RESTART IDENTITY"
  })
  void aRunningNodeCarriesOn(TestStore store, String cleaning) {
    try (TestDatabase database = TestDatabase.create(store);
        var node = new ReliableMessagingConnectionFactory(settings(), database.dataSource());
        JMSContext jms = node.createContext()) {
      var jdbc = new JdbcTemplate(database.dataSource());
      JMSConsumer serial = jms.createConsumer(jms.createQueue("serial"));
      JMSConsumer selective = jms.createConsumer(jms.createQueue("plain"), "wanted");
      JMSConsumer subscriber = jms.createConsumer(jms.createTopic("news"));
      JMSConsumer durable = jms.createSharedDurableConsumer(jms.createTopic("news"), "kept");
      String queues = "SELECT name, settings FROM rm_queue ORDER BY name";
      var queuesBefore = jdbc.queryForList(queues);
      var nodesBefore = jdbc.queryForList("SELECT id FROM rm_node");

      for (String text : List.of("before", "after", "after another")) {
        jms.createProducer().send(jms.createTopic("news"), text);
        jms.createProducer().send(jms.createQueue("serial"), text);
        for (int i = 0; i < 40; i++) {
          jms.createProducer().setProperty("wanted", i == 39).send(jms.createQueue("plain"), text);
        }
        for (JMSConsumer consumer : List.of(serial, selective, subscriber, durable)) {
          assertThat(next(consumer)).isEqualTo(text);
        }
        clean(database, cleaning);
      }
      await()
          .untilAsserted(
              () -> {
                assertThat(jdbc.queryForList(queues)).isEqualTo(queuesBefore);
                assertThat(jdbc.queryForList("SELECT id FROM rm_node")).isEqualTo(nodesBefore);
                assertThat(jdbc.queryForList("SELECT * FROM rm_subscription")).hasSize(2);
              });
    }
  }

  @ParameterizedTest
  @EnumSource(names = "POSTGRESQL")
  void aSubscriberOutlastsCleaningsThatFollowOneAnother(TestStore store) {
    ReliableMessagingSettings settings = settings();
    settings.getStore().setLease(Duration.ofSeconds(5));
    try (TestDatabase database = TestDatabase.create(store);
        var node = new ReliableMessagingConnectionFactory(settings, database.dataSource());
        JMSContext jms = node.createContext()) {
      var jdbc = new JdbcTemplate(database.dataSource());
      JMSConsumer subscriber = jms.createConsumer(jms.createTopic("news"));

      clean(database, "DELETE FROM %s");
      // The node compares its subscriptions with the store's twice in this time.
      for (long end = System.nanoTime() + 2_500_000_000L; System.nanoTime() < end; ) {
        jdbc.execute("DELETE FROM rm_presence; DELETE FROM rm_queue");
      }
      clean(database, "DELETE FROM %s");

      jms.createProducer().send(jms.createTopic("news"), "text");
      assertThat(next(subscriber)).isEqualTo("text");
    }
  }

  @ParameterizedTest
  @EnumSource(names = "POSTGRESQL")
  void whatIsSentAfterTheCleaningOutlastsTheNode(TestStore store) {
    try (TestDatabase database = TestDatabase.create(store)) {
      try (var node = new ReliableMessagingConnectionFactory(settings(), database.dataSource());
          JMSContext jms = node.createContext()) {
        jms.createProducer().send(jms.createQueue("undeclared"), "before");
        clean(database, "TRUNCATE %s");
        jms.createProducer().send(jms.createQueue("undeclared"), "after");
      }
      // Messages whose queue has no row are taken for those of a temporary queue that has ended.
      assertThat(
              new JdbcTemplate(database.dataSource())
                  .queryForList("SELECT name FROM rm_queue", String.class))
          .contains("undeclared");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void emptiedTablesOfFormatOneAreMigrated(TestStore store) throws IOException {
    try (TestDatabase database = TestDatabase.create(store)) {
      KilledSample.restore(database);
      var jdbc = new JdbcTemplate(database.dataSource());
      TABLES.stream()
          .filter(table -> !table.equals("message_data"))
          .forEach(table -> jdbc.execute("TRUNCATE TABLE rm_" + table));

      try (var node = new ReliableMessagingConnectionFactory(settings(), database.dataSource());
          JMSContext jms = node.createContext()) {
        jms.createProducer().send(jms.createQueue("serial"), "text");
        assertThat(next(jms.createConsumer(jms.createQueue("serial")))).isEqualTo("text");
      }
      assertThat(jdbc.queryForObject("SELECT version FROM rm_schema", Integer.class)).isEqualTo(2);
    }
  }

  private static ReliableMessagingSettings settings() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    settings.queue("serial").setRetrieval(Retrieval.SERIAL);
    return settings;
  }

  private static String next(JMSConsumer consumer) {
    return consumer.receiveBody(String.class, Duration.ofSeconds(10).toMillis());
  }

  private static void clean(TestDatabase database, String statement) {
    var jdbc = new JdbcTemplate(database.dataSource());
    TABLES.forEach(table -> jdbc.execute(statement.formatted("rm_" + table)));
  }
}
