package io.reliablemessaging.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.internal.admin.StoreTester;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.engine.TimedNodes.Node;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Message;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jms.support.converter.SimpleMessageConverter;

/** When a schedule ticks and what it makes, which is the same on every store. */
class TicksTest extends OnSchedules {

  private void start(Consumer<QueueSettings> customizer) {
    open(TestStore.EMBEDDED);
    node = nodes.start(settings -> customizer.accept(settings.queue("q")));
  }

  @Test
  void aTickIsACopyWithItsOwnIdAndTimeToLive() throws Exception {
    start(queue -> {});
    String id =
        schedule("s", HOURLY)
            .group("g")
            .tenant("t")
            .priority(7)
            .timeToLive(Duration.ofMinutes(20))
            .property("n", 5)
            .send(new ArrayList<>(List.of("an object")));
    skipTo(1, 0);
    awaitTicks();

    try (var client = new Client(node.engine(), "q")) {
      var receiver = node.engine().receiver(node.engine().queue("q"), null);
      receiver.start();
      Message tick = client.work.receive(receiver, 0);
      receiver.close();
      assertThat(tick.getBody(List.class)).isEqualTo(List.of("an object"));
      assertThat(tick.getJMSMessageID()).isNotEqualTo(id);
      assertThat(tick.getJMSPriority()).isEqualTo(7);
      Map<String, Object> properties = new HashMap<>();
      for (Enumeration<?> names = tick.getPropertyNames(); names.hasMoreElements(); ) {
        String name = (String) names.nextElement();
        properties.put(name, tick.getObjectProperty(name));
      }
      assertThat(properties)
          .isEqualTo(
              Map.of(
                  "JMS_RM_Key",
                  "s",
                  "JMS_RM_ScheduledFor",
                  at(1).toEpochMilli(),
                  "JMS_RM_Tenant",
                  "t",
                  "JMSXGroupID",
                  "g",
                  "JMSXDeliveryCount",
                  1,
                  "n",
                  5));
    }
    skipTo(1, 30);
    nodes.until(() -> node.count("DLQ", State.READY) == 1);
    assertThat(listed()).as("the schedule itself does not expire").hasSize(1);
  }

  /** Oslo goes from 02:00 to 03:00 on 31 March, and from 03:00 to 02:00 on 27 October. */
  @ParameterizedTest
  @CsvSource({
    "2030-03-30T12:00:00Z, 2030-03-31T01:00:00Z, 2030-04-01T00:30:00Z",
    "2030-10-26T12:00:00Z, 2030-10-27T00:30:00Z, 2030-10-28T01:30:00Z"
  })
  void aLocalTimeThatAClockChangeSkipsOrRepeatsFiresOnce(Instant from, Instant once, Instant next)
      throws Exception {
    open(TestStore.EMBEDDED);
    nodes.skipTo(from);
    node = nodes.start(settings -> {});
    node.queues().to("q").key("s").cron("0 30 2 * * *", ZoneId.of("Europe/Oslo")).send("");

    nodes.skipTo(once.minusSeconds(600));
    assertThat(times()).isEmpty();
    nodes.skipTo(once);
    assertThat(times()).containsExactly(once);
    // The repeated 02:30 is still ahead.
    nodes.skipTo(once.plusSeconds(2400));
    node.queues().to("q").key("s").cron("0 30 2 * * MON-SUN", ZoneId.of("Europe/Oslo")).send("");
    nodes.skipTo(next);
    assertThat(times()).containsExactly(next);
  }

  @Test
  void aQueueThatIsPausedForSendsMissesItsTicksAndStillTakesChanges() throws Exception {
    start(queue -> {});
    schedule("one", HOURLY).send("old");
    schedule("one", HOURLY).send("");
    schedule("all", HOURLY).missed(MissedTicks.ALL).send("");
    schedule("none", HOURLY).missed(MissedTicks.NONE).send("");
    node.admin().pause("q", QueueFlow.SEND);
    nodes.until(() -> node.count("q", State.SCHEDULED) == 3);
    skipTo(2, 30);
    awaitALook();
    assertThat(take()).isEmpty();

    node.admin().resume("q", QueueFlow.SEND);
    assertThat(ticks())
        .containsExactlyInAnyOrder(
            new Tick("one", "", at(2)), new Tick("all", "", at(1)), new Tick("all", "", at(2)));
  }

  @Test
  void ticksWaitForRoomInAFullQueue() throws Exception {
    start(queue -> queue.setMaxMessages(4L));
    schedule("a", HOURLY).missed(MissedTicks.ALL).send("");
    schedule("b", HOURLY).missed(MissedTicks.ALL).send("");
    awaitTicks();
    skipTo(5, 30);
    nodes.until(() -> node.count("q", State.READY) >= 4);
    awaitALook();
    assertThat(node.count("q", State.READY)).isEqualTo(4);

    List<Tick> all = new ArrayList<>();
    nodes.until(() -> all.addAll(take()) && all.size() >= 10);
    assertThat(all).hasSize(10).doesNotHaveDuplicates();
  }

  /** Two ticks of another queue, of which the second shows that the look of the first has ended. */
  private void awaitALook() {
    node.queues().to("marker").key("m").cron("* * * * * *", ZoneOffset.UTC).send("");
    nodes.until(() -> node.count("marker", State.READY) > 0);
    int seen = node.count("marker", State.READY);
    nodes.until(() -> node.count("marker", State.READY) > seen);
    node.queues().cancel("marker", "m");
  }

  @Test
  void aChangeKeepsAnOverdueTickThatBothExpressionsHave() throws Exception {
    start(queue -> {});
    node.queues().to("q").key("s").cron("0 0 3 * * *", ZoneOffset.UTC).send("old");
    nodes.stopAll();
    skipTo(3, 5);
    node =
        nodes.start(
            settings -> {
              settings.schedule("s").setQueue("q");
              settings.schedule("s").setCron("0 0 3,15 * * *");
            });

    assertThat(ticks()).containsExactly(new Tick("s", "", at(3)));
  }

  @Test
  void ticksAreMissedWhileTheDatabaseIsAwayThoughAllNodesLive() throws Exception {
    open(TestStore.POSTGRESQL);
    node = nodes.startAll(settings -> settings.getStore().setLease(Duration.ofMinutes(20)));
    schedule("s", HOURLY).send("");
    awaitTicks();

    nodes.setAway(true);
    skipTo(5, 30);
    nodes.until(() -> nodes.all().stream().allMatch(one -> one.engine().lease().isValid()));
    nodes.setAway(false);

    nodes.until(() -> node.count("q", State.READY) > 0);
    assertThat(times()).containsExactly(at(5));
  }

  @Test
  void aNodeTakesOverTheSchedulesOfOneThatHasStopped() throws Exception {
    open(TestStore.POSTGRESQL);
    Node sender = nodes.start(settings -> {});
    node = nodes.start(settings -> {});
    sender.queues().to("q").key("s").cron(HOURLY, ZoneOffset.UTC).missed(MissedTicks.NONE).send("");
    sender.engine().close();
    skipTo(1, 0);

    nodes.until(() -> node.count("q", State.READY) > 0);
    assertThat(take()).containsExactly(new Tick("s", "", at(1)));
  }

  @Test
  void aTesterMakesTheNextTickAndForgetsAllButDeclaredSchedules() throws Exception {
    open(TestStore.EMBEDDED);
    node =
        nodes.start(
            settings -> {
              settings.schedule("declared").setQueue("q");
              settings.schedule("declared").setCron("0 0 3 * * *");
              settings.schedule("declared").setBody("nightly");
            });
    QueueTester tester = new StoreTester(node.engine(), SimpleMessageConverter::new);
    schedule("sent", HOURLY).send("hourly");
    assertThat(tester.sent("q")).isEmpty();

    assertThat(tester.makeDue("q")).isEqualTo(2);
    assertThat(tester.makeDue("q")).isEqualTo(2);
    assertThat(tester.sent("q"))
        .extracting(message -> Instant.ofEpochMilli(message.getLongProperty("JMS_RM_ScheduledFor")))
        .containsExactlyInAnyOrder(at(1), at(2), at(3), at(27));

    tester.reset();
    assertThat(tester.sent("q")).isEmpty();
    assertThat(tester.makeDue("q")).isOne();
    assertThat(take()).containsExactly(new Tick("declared", "nightly", at(3)));
  }

  @Test
  void aPurgeTakesAScheduleThatIsTickingMeanwhile() throws Exception {
    start(queue -> {});
    for (int i = 0; i < 100; i++) {
      schedule("s", "* * * * * *").send("old");
      schedule("s", "* * * * * *").send("new");
      nodes.skip(Duration.ofSeconds(1));
      assertThat(node.admin().purge("q", SCHEDULES)).isOne();
      assertThat(node.count("q", State.SCHEDULED)).isZero();
    }
  }
}
