package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.engine.TimedNodes;
import io.reliablemessaging.internal.engine.TimedNodes.Node;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** What the tests of schedules share. They start at 00:30 on the first day of 2030. */
@Timeout(60)
abstract class OnSchedules {

  static final String HOURLY = "0 0 * * * *";
  static final MessageFilter SCHEDULES = MessageFilter.all().in(MessageState.SCHEDULED);
  private static final Instant MIDNIGHT = Instant.parse("2030-01-01T00:00:00Z");

  TimedNodes nodes;

  /** The first of those that run. */
  Node node;

  record Tick(String key, String body, Instant time) {}

  void open(TestStore store) {
    nodes = new TimedNodes(store);
    skipTo(0, 30);
  }

  @AfterEach
  void close() {
    if (nodes != null) {
      nodes.close();
    }
  }

  static Instant at(int hour, int minute) {
    return MIDNIGHT.plus(Duration.ofHours(hour).plusMinutes(minute));
  }

  static Instant at(int hour) {
    return at(hour, 0);
  }

  void skipTo(int hour, int minute) {
    nodes.skipTo(at(hour, minute));
  }

  QueueClient.Sending schedule(String key, String cron) {
    return node.queues().to("q").key(key).cron(cron, ZoneOffset.UTC);
  }

  List<MessagePage.Entry> listed() {
    return listed(node, "q");
  }

  static List<MessagePage.Entry> listed(Node on, String queue) {
    return on.admin().messages(queue, SCHEDULES, null, QueueAdmin.MAX_PAGE_SIZE).messages();
  }

  /** Waits until no schedule owes a tick, and every node knows the next. */
  void awaitTicks() {
    for (Node one : nodes.all()) {
      nodes.until(
          () ->
              listed(one, "q").stream()
                  .allMatch(entry -> entry.dueAt() != null && entry.dueAt().isAfter(nodes.now())));
    }
  }

  /** Takes all ticks up to now. */
  List<Tick> ticks() throws JMSException {
    awaitTicks();
    return take();
  }

  List<Instant> times() throws JMSException {
    return ticks().stream().map(Tick::time).toList();
  }

  /** Takes the ticks that have been made. */
  List<Tick> take() throws JMSException {
    List<Tick> ticks = new ArrayList<>();
    try (var client = new Client(node.engine(), "q")) {
      for (TextMessage one = client.receiveNoWait(); one != null; one = client.receiveNoWait()) {
        Instant time = Instant.ofEpochMilli(one.getLongProperty("JMS_RM_ScheduledFor"));
        ticks.add(new Tick(one.getStringProperty("JMS_RM_Key"), one.getText(), time));
      }
      client.work.commit();
    }
    return ticks;
  }
}
