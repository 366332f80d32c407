package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.jdbc.core.JdbcTemplate;

/** PostgreSQL's {@code rm_send}: its named arguments, its name and its rights. */
@Timeout(60)
class PostgresSendTest {

  @AutoClose final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  final JdbcTemplate jdbc = new JdbcTemplate(database.dataSource());

  ReliableMessagingConnectionFactory start(Consumer<ReliableMessagingSettings> customizer) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setPollInterval(Duration.ofMillis(20));
    settings.queue("q");
    settings.queue("serial").setRetrieval(Retrieval.SERIAL);
    customizer.accept(settings);
    return new ReliableMessagingConnectionFactory(settings, database.dataSource());
  }

  String send(String arguments) {
    return jdbc.queryForObject("select rm_send(" + arguments + ")", String.class);
  }

  static String take(ReliableMessagingConnectionFactory node) {
    try (JMSContext context = node.createContext()) {
      return context.createConsumer(context.createQueue("q")).receiveBody(String.class, 20_000);
    }
  }

  List<String> functions() {
    return jdbc.queryForList(
        "select proname from pg_proc where pronamespace = 'public'::regnamespace", String.class);
  }

  @Test
  void itWritesTheRowThatANodeWould() {
    String columns =
        """
        select state, queue_id, place, jms_priority, messages, transferred, expires_at, group_key, dedup_key,
          dedup_check, message_key, key_check, key_role, tenant_key from rm_message order by id desc limit 2""";
    var random = new Random(1);
    try (var node = start(settings -> {})) {
      for (int priority = 0; priority <= 9; priority++) {
        for (String queue : List.of("q", "serial")) {
          String text = SqlSendTest.ODD + random.nextInt();
          QueueClient.Sending sending = node.getQueueClient().to(queue).priority(priority);
          sending.key("k" + text).group("g" + text).tenant(text).deduplicationId("d" + text);
          sending.send("body");
          jdbc.queryForList(
              "select rm_send(?, 'body', key => ?, message_group => ?, tenant => ?, deduplication_id => ?, priority => ?)",
              queue,
              "k" + text,
              "g" + text,
              text,
              "d" + text,
              priority);
          assertThat(jdbc.queryForList(columns).stream().distinct()).hasSize(1);
        }
        node.getQueueClient().to("q").priority(priority).send("body");
        send("'q', 'body', key => '', tenant => '', delay => '-1 day', priority => " + priority);
        assertThat(jdbc.queryForList(columns).stream().distinct()).hasSize(1);
      }
      for (int point : new int[] {1, 0x7f, 0x80, 0x7ff, 0x800, 0xffff, 0x10000, 0x10ffff}) {
        String text = Character.toString(point);
        assertThat(jdbc.queryForObject("select rm_key(?)", Long.class, text))
            .isEqualTo(Keys.of(text));
      }
    }
  }

  @Test
  void itsArgumentsHaveTheirEffect() throws JMSException {
    try (var node = start(settings -> {});
        JMSContext context = node.createContext()) {
      String later = send("'q', 'never', key => 'order-17', delay => interval '3 days'");
      for (String text : List.of(later, "order-17")) {
        assertThat(node.getQueueAdmin().find(text).messages()).hasSize(1);
      }
      send("'q', 'other', deduplication_id => 'once', properties => '{\"n\": 1}'");
      send("'q', 'repeat', deduplication_id => 'once'");
      String id =
          send(
              """
              'q', 'chosen', key => 'k', message_group => 'g', tenant => 't', delay => '50 ms', priority => 7,
              properties => '{"n": 17, "big": 5000000000, "real": 1.5, "yes": true, "text": "17", "none": null, "empty": ""}'""");

      var queue = context.createQueue("q");
      try (JMSConsumer consumer = context.createConsumer(queue, "n = 17 AND yes")) {
        Message message = consumer.receive(20_000);
        assertThat(message.getJMSMessageID()).isEqualTo(id);
        assertThat(message.getJMSPriority()).isEqualTo(7);
        assertThat(message.getJMSDeliveryTime() - message.getJMSTimestamp()).isEqualTo(50);
        assertThat(message.propertyExists("none")).isFalse();
        Map<String, Object> expected =
            Map.of(
                "n",
                17,
                "big",
                5000000000L,
                "real",
                1.5,
                "yes",
                true,
                "text",
                "17",
                "empty",
                "",
                "JMS_RM_Key",
                "k",
                "JMSXGroupID",
                "g",
                "JMS_RM_Tenant",
                "t");
        for (String name : expected.keySet()) {
          assertThat(message.getObjectProperty(name)).isEqualTo(expected.get(name));
        }
      }
      send("'q', 'last', priority => 0");
      assertThat(List.of(take(node), take(node))).containsExactly("other", "last");
      assertThat(node.getQueueClient().cancel("q", "order-17")).isOne();
    }
  }

  @Test
  void badArgumentsAreRefused() {
    start(settings -> {}).close();
    Map.of(
            "priority => 10", "The priority is 10",
            "key => repeat('k', 201)", "201 characters",
            "delay => '20000 years'", "too long",
            "properties => '[1]'", "no JSON object",
            "properties => '{\"a\": {}}'", "'a' is an object",
            "properties => '{\"\": 1}'", "'' cannot name",
            "properties => '{\"a b\": 1}'", "'a b' cannot name",
            "properties => '{\"Like\": 1}'", "'Like' cannot name",
            "properties => '{\"JMSXGroupID\": 1}'", "'JMSXGroupID' is reserved")
        .forEach(
            (argument, cause) ->
                assertThatThrownBy(() -> send("'q', '', " + argument)).hasMessageContaining(cause));
  }

  @Test
  void itRunsWithTheCallersRightsAndOnAnySearchPath() {
    String role = "sender_" + Long.toHexString(new Random().nextLong());
    String call =
        "set role " + role + "; set search_path = ''; select public.shop_send('q', 'hi');";
    try (var node = start(settings -> settings.setSystemName("shop"))) {
      assertThat(functions()).containsExactlyInAnyOrder("shop_send", "shop_key");
      jdbc.execute("create role " + role);
      assertThatThrownBy(() -> database.runInClient(call))
          .hasMessageContaining("permission denied");

      for (String grant :
          List.of("select on shop_queue", "insert on shop_message", "usage on shop_message_id")) {
        jdbc.execute("grant " + grant + " to " + role);
      }
      database.runInClient(call);
      assertThat(take(node)).isEqualTo("hi");
    }
  }

  @Test
  void theNewestTemporaryStoreStandsInAndAllTakeTheirFunctionsAlong() {
    Consumer<ReliableMessagingSettings> temporary = all -> all.getStore().setTemporary(true);
    try (var first = start(temporary)) {
      try (var second = start(temporary)) {
        send("'q', 'second'");
        assertThat(take(second)).isEqualTo("second");
      }
      send("'q', 'first'");
      assertThat(take(first)).isEqualTo("first");
    }
    assertThat(functions()).isEmpty();
  }

  @Test
  void aRealStoreKeepsItsFunctionWhicheverCameFirst() {
    Consumer<ReliableMessagingSettings> temporary = all -> all.getStore().setTemporary(true);
    var earlier = start(temporary);
    try (var real = start(settings -> {})) {
      var later = start(temporary);
      send("'q', 'beside'");
      Stream.of(earlier, later).forEach(ReliableMessagingConnectionFactory::close);
      send("'q', 'after'");
      assertThat(List.of(take(real), take(real))).containsExactly("beside", "after");
    }
    assertThat(functions()).containsExactlyInAnyOrder("rm_send", "rm_key");
  }
}
