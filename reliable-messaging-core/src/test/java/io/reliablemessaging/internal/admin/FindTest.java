package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageFilter.all;
import static io.reliablemessaging.MessageFilter.byError;
import static io.reliablemessaging.MessageFilter.bySelector;
import static io.reliablemessaging.MessageFilter.byText;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.reliablemessaging.Matches;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessagePage.Entry;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.Tenants;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.store.Host;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Finding messages, and the listings across queues. */
class FindTest extends OnEachAdmin {

  @Test
  void aKeyAndACorrelationIdAreFoundInEveryQueueAndState() throws JMSException {
    List<String> ids = new ArrayList<>();
    for (String body : List.of("acknowledged", "dead", "retrying", "held", "pending")) {
      ids.add(sendLabelled("retained", body, 0));
    }
    ids.add(sendLabelled("reminders", "delayed", HOUR));
    ids.add(sendLabelled("volatile", "in memory", 0));
    queues.to("retained").key("order-4712").send("another");
    try (var client = new Client(engine, "retained")) {
      client.drain(1);
      fail(client, rejected("no"));
      fail(client, Failure.retryAfter(Duration.ofHours(1), null));
      client.receive();

      for (String text : List.of("order-4711", "request-9")) {
        Matches found = admin.find(text);
        assertThat(found.complete()).isTrue();
        assertThat(found.messages())
            .extracting(entry -> entry.values().body(), Entry::queue, Entry::state)
            .containsExactlyInAnyOrder(
                tuple("acknowledged", "retained", "delete-pending"),
                tuple("dead", "DLQ", "pending"),
                tuple("retrying", "retained", "delayed"),
                tuple("held", "retained", "in-flight"),
                tuple("pending", "retained", "pending"),
                tuple("delayed", "reminders", "delayed"),
                tuple("in memory", "volatile", "pending"));
      }
      for (String id : ids) {
        assertThat(id).as("needs no escaping in a URL").matches("[\\w:-]+");
        assertThat(admin.find(id).messages()).extracting(Entry::messageId).containsExactly(id);
      }
      Entry acknowledged = admin.find(ids.get(0)).messages().get(0);
      assertThat(acknowledged.acknowledgedBy()).endsWith("/" + ProcessHandle.current().pid());
      assertThat(acknowledged.acknowledgedAt()).isAfterOrEqualTo(acknowledged.sentAt());
      assertThat(queues.cancel("retained", "order-4711")).as("those that wait").isEqualTo(2);
    }
  }

  @Test
  void aMessageInABundleIsFoundByItsIdBeforeAndAfterItsDelivery() throws JMSException {
    fill(engine, "retained-bundles", 250);
    List<Entry> sent = admin.messages("retained-bundles", all(), null, 200).messages();
    String id = sent.get(142).messageId();
    String neighbour = sent.get(143).messageId();

    assertThat(bodies(admin.find(id).messages())).containsExactly("142");
    try (var client = new Client(engine, "retained-bundles")) {
      for (int i = 0; i < 250; i++) {
        client.receive();
      }
      client.work.commit();
    }

    // This splits its bundle.
    assertThat(admin.replay("retained-bundles", MessageFilter.byMessageId(neighbour))).isOne();
    Entry found = admin.find(id).messages().get(0);
    assertThat(found.state()).isEqualTo("delete-pending");
    assertThat(found.acknowledgedBy()).isEqualTo(Host.NAME);
  }

  @Test
  void anIdAlsoFindsTheCopiesOfAPublicationAndTheRepliesToIt() throws JMSException {
    try (JMSContext jms = factory.createContext()) {
      jms.setClientID("billing");
      Topic prices = jms.createTopic("prices");
      jms.createDurableConsumer(prices, "one").close();
      jms.createDurableConsumer(prices, "two").close();
      TextMessage price = jms.createTextMessage("price");
      jms.createProducer().send(prices, price);
      jms.createProducer()
          .setJMSCorrelationID(price.getJMSMessageID())
          .send(jms.createQueue("replies"), "reply");

      assertThat(bodies(admin.find(price.getJMSMessageID()).messages()))
          .containsExactly("price", "price", "reply");
    }
  }

  @Test
  void anIdThatTellsAWrongTimeOrNoneIsStillFoundInASmallStore() throws JMSException {
    Outgoing late = message("late", "stored long after its send", 4, 0, 0);
    String id = late.message().getJMSMessageID();
    String time = id.substring(id.lastIndexOf(':') + 1);
    for (String other :
        List.of(Long.toHexString(Long.parseLong(time, 16) - 48 * HOUR), "x".repeat(11))) {
      byte[] data = new String(late.data(), ISO_8859_1).replace(time, other).getBytes(ISO_8859_1);
      send(engine, Outgoing.transferred(late.message(), late.destination(), data, 0, 0));

      assertThat(admin.find(id.replace(time, other)).messages()).hasSize(1);
    }
    assertThat(admin.find(id)).isEqualTo(new Matches(List.of(), true));
    assertThat(admin.find("nothing")).isEqualTo(new Matches(List.of(), true));
    assertThatThrownBy(() -> admin.find(" ")).hasMessageContaining("Give a key");
  }

  @Test
  void moreMatchesThanFitAreSaidToBeIncomplete() throws JMSException {
    fill(engine, "crowded", 201, "JMS_RM_Key", "everybody");

    assertThat(admin.find("everybody").messages()).hasSize(200);
    assertThat(admin.find("everybody").complete()).isFalse();
  }

  @Test
  void theFirstAndTheLatestFailuresAreKeptThroughARedrive() throws JMSException {
    queues.to("patient").key("stubborn").send("text");
    try (var client = new Client(engine, "patient")) {
      for (int attempt = 1; attempt < 12; attempt++) {
        fail(client, Failure.counted(new IllegalStateException("try " + attempt)));
      }
      fail(client, rejected("x".repeat(5000)));
      assertThat(admin.find("stubborn").messages().get(0).attempts()).isEqualTo(12);
      admin.redrive("patient", all());
      fail(client, Failure.postponed(Duration.ofHours(1)));
    }

    List<MessagePage.Failure> failures = admin.find("stubborn").messages().get(0).failures();
    assertThat(failures)
        .extracting(MessagePage.Failure::attempt)
        .containsExactly(1, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    assertThat(failures.get(0).error()).endsWith("IllegalStateException: try 1");
    assertThat(failures.get(9).error()).hasSize(500);
    assertThat(failures).extracting(MessagePage.Failure::at).isSorted();
    assertThat(failures)
        .extracting(MessagePage.Failure::queue, MessagePage.Failure::host)
        .containsOnly(tuple("patient", Host.NAME));
  }

  @Test
  void aDeadLetterShowsItsHeadersAndCanBeSearched() throws JMSException {
    try (JMSContext jms = factory.createContext();
        var client = new Client(engine, "once")) {
      var producer =
          jms.createProducer().setJMSType("Order").setJMSReplyTo(jms.createQueue("answers"));
      producer.setProperty("account", Long.MAX_VALUE).send(jms.createQueue("once"), "for Åse");
      fail(client, Failure.counted(new IllegalStateException("404 Not Found: order 17")));
      producer.setProperty("account", 1L).send(jms.createQueue("once"), "for Bob");
      fail(client, Failure.counted(new IllegalStateException("503 Service Unavailable: order 18")));
    }
    MessageState dead = MessageState.DEAD_LETTER;

    Entry letter = admin.messages("once", byText("åse").in(dead), null, 9).messages().get(0);
    assertThat(List.of(letter.attempts(), letter.values().jmsType(), letter.replyTo()))
        .containsExactly(1, "Order", "answers");
    assertThat(letter.values().properties()).containsEntry("account", Long.MAX_VALUE);
    assertThat(bodies("once", byText("unavailable").in(dead))).containsExactly("for Bob");
    assertThat(bodies("once", bySelector("account = 1").in(dead))).containsExactly("for Bob");
    assertThat(admin.errors("once"))
        .map(group -> bodies("once", byError(group)))
        .containsExactly(List.of("for Åse"), List.of("for Bob"));
  }

  @Test
  void aSearchTakesInRetainedMessages() throws JMSException {
    fill(engine, "retained-too", 2, "colour", "red");
    try (var client = new Client(engine, "retained-too")) {
      client.drain(1);
    }

    assertThat(bodies("retained-too", bySelector("colour = 'red'"))).containsExactly("1", "0");
    assertThat(bodies("retained-too", all())).containsExactly("1");
  }

  @Test
  void schedulesOfAllQueuesComeByTheirNextTick() {
    queues.to("yearly").key("a").cron("0 0 0 29 2 *", ZoneId.of("UTC")).send("rare");
    queues.to("daily").key("b").cron("0 0 0 * * *", ZoneId.of("UTC")).send("often");

    assertThat(admin.schedules(null).messages()).extracting(Entry::dueAt).hasSize(2).isSorted();
    assertThat(bodies(admin.schedules("yearly").messages())).containsExactly("rare");
    assertThat(admin.find("b").messages()).extracting(Entry::state).contains("scheduled");
  }

  @Test
  void anOpenFanOutShowsItsProgress() throws JMSException {
    queues
        .to("albums")
        .afterAll(parts -> parts.to("resize").sendAll(List.of("a", "b", "c", "d", "e")))
        .send("album");
    try (var client = new Client(engine, "resize")) {
      client.drain(2);
      fail(client, rejected("no"));
    }

    assertThat(admin.fanOuts(null).messages())
        .extracting(Entry::queue, Entry::fanOut)
        .containsExactly(tuple("albums", new MessagePage.FanOut(5, 2, 1)));
  }

  @Test
  void tenantsComeByTheirBacklogs() throws JMSException {
    queues.to("mail").tenant("held").send("text");
    try (var client = new Client(engine, "mail")) {
      client.receive();
      fill(engine, "mail", 2);
      fill(engine, "mail", 150, "JMS_RM_Tenant", "acme");
      queues.to("mail").tenant("acme").priority(9).send("urgent");

      assertThat(admin.tenants("mail").tenants())
          .extracting(Tenants.Backlog::tenant, Tenants.Backlog::pending, Tenants.Backlog::inFlight)
          .containsExactly(tuple("acme", 151L, 0L), tuple(null, 2L, 0L), tuple("held", 0L, 1L));
    }
    assertThat(admin.tenants("DLQ")).isEqualTo(new Tenants(List.of(), 0));
  }

  private static String sendLabelled(String queue, String body, long delay) throws JMSException {
    var message = new RmTextMessage();
    message.setText(body);
    message.setJMSCorrelationID("request-9");
    message.setStringProperty("JMS_RM_Key", "order-4711");
    send(engine, Outgoing.stamp(message, new RmQueue(queue), DeliveryMode.PERSISTENT, 4, 0, delay));
    return message.getJMSMessageID();
  }
}
