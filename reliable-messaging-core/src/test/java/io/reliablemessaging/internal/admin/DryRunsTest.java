package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageFilter.all;
import static io.reliablemessaging.MessageFilter.bySelector;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.BulkAction;
import io.reliablemessaging.DryRun;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessagePage.Entry;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.DryRunStore;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.testing.SilentTarget;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An action that follows a dry run touches what that counted, and nothing that came since. */
class DryRunsTest extends OnEachAdmin {

  @Test
  void aPurgeLeavesWhatWasSentSince() throws JMSException {
    fill(engine, "growing", 7);
    DryRun counted = admin.dryRun(BulkAction.PURGE, "growing", all());
    fill(engine, "growing", 40);

    assertThat(counted.count()).isEqualTo(7);
    assertThat(status("growing").pending()).isEqualTo(47);
    assertThat(admin.purge("growing", all().upTo(counted.upTo()))).isEqualTo(7);
    assertThat(admin.purge("growing", all().upTo(counted.upTo()))).isZero();
    assertThat(status("growing").pending()).isEqualTo(40);
  }

  @Test
  void aPurgeLeavesAnOlderMessageThatWasRedrivenSince() throws JMSException {
    fill(engine, "returning", 3);
    try (var client = new Client(engine, "returning")) {
      fail(client, rejected("no"));
    }
    DryRun counted = admin.dryRun(BulkAction.PURGE, "returning", all());
    admin.redrive("returning", all());

    assertThat(admin.purge("returning", all().upTo(counted.upTo()))).isEqualTo(2);
    assertThat(bodies("returning", all())).containsExactly("0");
  }

  @Test
  void aRedriveLeavesAnOlderMessageThatDiedSince() throws JMSException {
    fill(engine, "dying", 2);
    try (var slow = new Client(engine, "dying");
        var quick = new Client(engine, "dying")) {
      slow.receive();
      fail(quick, rejected("no"));
      DryRun counted = admin.dryRun(BulkAction.REDRIVE, "dying", all());
      slow.work.failWith(rejected("no"));
      slow.work.rollback();

      assertThat(admin.redrive("dying", all().upTo(counted.upTo())))
          .isEqualTo(counted.count())
          .isOne();
      assertThat(bodies("dying", all().in(MessageState.DEAD_LETTER))).containsExactly("0");
    }
  }

  @Test
  void aPurgeOnAnotherNodeLeavesAnOlderMessageThatWasCommittedSince() throws Exception {
    assumeTrue(store != TestStore.EMBEDDED, "has one writer and one node");
    try (Connection late = nodes.openSend(engine, "late")) {
      fill(engine, "q", 2);
      DryRun counted = admin.dryRun(BulkAction.PURGE, "q", all());
      late.commit();

      try (Engine other = nodes.start()) {
        assertThat(new StoreAdmin(other).purge("q", all().upTo(counted.upTo()))).isEqualTo(2);
      }
      assertThat(bodies("q", all())).containsExactly("late");
    }
  }

  @Test
  void aCountedMessageIsTouchedThoughItHasChangedItsState() throws JMSException {
    fill(engine, "restless", 3, "colour", "red");
    fill(engine, "restless", 1, "colour", "blue");
    MessageFilter red = bySelector("colour = 'red'");
    DryRun counted = admin.dryRun(BulkAction.PURGE, "restless", red);
    try (var client = new Client(engine, "restless")) {
      fail(client, Failure.retryAfter(Duration.ofHours(1), null));
    }

    assertThat(admin.purge("restless", red.upTo(counted.upTo())))
        .isEqualTo(counted.count())
        .isEqualTo(3);
  }

  @Test
  void replayReleaseAndMoveDoWhatTheirDryRunsSay() throws JMSException {
    fill(engine, "retained", 5);
    queues.to("retained").after(Duration.ofHours(1)).send("later");
    queues.to("retained").afterAll(parts -> parts.to("parts").send("part")).send("awaiting");
    MessageFilter delayed = all().in(MessageState.DELAYED);
    try (var client = new Client(engine, "retained")) {
      client.drain(2);
      DryRun replay = admin.dryRun(BulkAction.REPLAY, "retained", all());
      DryRun release = admin.dryRun(BulkAction.RELEASE, "retained", delayed);
      client.drain(3);
      queues.to("retained").after(Duration.ofHours(1)).send("later still");

      assertThat(admin.replay("retained", all().upTo(replay.upTo())))
          .isEqualTo(replay.count())
          .isEqualTo(2);
      assertThat(admin.release("retained", delayed.upTo(release.upTo())))
          .isEqualTo(release.count())
          .isOne();
    }
    DryRun move = admin.dryRun(BulkAction.MOVE, "retained", all());
    fill(engine, "retained", 1);

    assertThat(admin.move("retained", all().upTo(move.upTo()), "parts"))
        .isEqualTo(move.count())
        .isEqualTo(5);
  }

  @Test
  void messagesInMemoryAreCountedToo() throws JMSException {
    fill(engine, "volatile", 2);
    DryRun counted = admin.dryRun(BulkAction.PURGE, "volatile", all());
    fill(engine, "volatile", 1);

    assertThat(admin.purge("volatile", all().upTo(counted.upTo()))).isEqualTo(2);
  }

  @Test
  void whatNoDryRunOfTheQueueGaveIsRefusedAndTouchesNothing() throws JMSException {
    fill(engine, "guarded", 1);
    String ofAnother = admin.dryRun(BulkAction.PURGE, "DLQ", all()).upTo();
    long now = engine.now();
    DryRunStore dryRuns = engine.store().dryRuns();
    dryRuns.save(1, new DryRunStore.Counted(Keys.of("guarded"), now - 2 * HOUR, new byte[1]), 0);

    for (String upTo : List.of("", "17", "run-ffffffffffffffff", "run-1", ofAnother)) {
      assertThatThrownBy(() -> admin.purge("guarded", all().upTo(upTo)))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Make the dry run again");
    }
    assertThat(admin.dryRun(BulkAction.PURGE, "guarded", all()).count()).isOne();
    assertThat(dryRuns.find(1)).as("forgotten by the next dry run").isNull();
  }

  @Test
  void movedMessagesKeepTheirIdsOrderKeysAndDelays() throws JMSException {
    fill(engine, "renamed", 600);
    String id = queues.to("renamed").key("order-1").tenant("acme").send("keyed");
    queues.to("renamed").key("order-2").after(Duration.ofHours(1)).send("later");
    fill(engine, "serial", 1);

    assertThat(admin.move("renamed", all(), "serial")).isEqualTo(602);

    assertThat(status("renamed").total()).isZero();
    assertThat(status("serial").delayed()).isOne();
    assertThat(admin.find("order-1").messages())
        .extracting(Entry::queue, Entry::messageId)
        .containsExactly(tuple("serial", id));
    assertThat(queues.cancel("serial", "order-2")).isOne();
    assertThat(bodies("serial", all()))
        .filteredOn(body -> !body.equals("keyed"))
        .map(Integer::valueOf)
        .isSorted();
    try (var client = new Client(engine, "serial")) {
      assertThat(client.drain(1)).containsAnyOf("0", "keyed");
    }
  }

  @Test
  void aMovedGroupKeepsItsOrderWhateverStatesItsMessagesAreIn() throws JMSException {
    fill(engine, "lined-up", 30, "JMSXGroupID", "one");
    fill(engine, "new-line", 1);
    try (var client = new Client(engine, "lined-up")) {
      fail(client, Failure.retryAfter(Duration.ofHours(1), null));
      assertThat(client.receiveNoWait()).isNull();
    }
    send(engine, "lined-up", "30", "JMSXGroupID", "one");
    try (var client = new Client(engine, "new-line")) {
      client.drain(1);

      assertThat(admin.move("lined-up", all(), "new-line")).isEqualTo(31);

      assertThat(client.drain(31)).map(Integer::valueOf).isSorted();
    }
  }

  @Test
  void aMovedGroupKeepsItsOrderThoughAnOlderMessageJoinedItLater() throws JMSException {
    queues.to("joined-late").group("one").after(Duration.ofHours(1)).send("second");
    queues.to("joined-late").group("one").send("first");
    queues.to("joined-anew").send("there");
    try (var client = new Client(engine, "joined-late")) {
      fail(client, Failure.retryAfter(Duration.ofHours(1), null));
      admin.release("joined-late", MessageFilter.byText("second").in(MessageState.DELAYED));
      assertThat(client.receiveNoWait()).isNull();
    }
    queues.to("joined-late").group("one").send("third");
    try (var client = new Client(engine, "joined-anew")) {
      client.drain(1);

      assertThat(admin.move("joined-late", all(), "joined-anew")).isEqualTo(3);

      assertThat(client.drain(3)).containsExactly("first", "second", "third");
    }
  }

  @Test
  void aMovedLineKeepsItsOrderWhateverItsTenantsAndPriorities() throws JMSException {
    for (String to : List.of("mixed-anew", "serial-too")) {
      queues.to(to).send("there");
      queues.to("mixed").group("one").priority(1).tenant("a").send("first");
      try (var client = new Client(engine, "mixed")) {
        fail(client, Failure.retryAfter(Duration.ofHours(1), null));
        queues.to("mixed").group("one").tenant("b").send("second");
        assertThat(client.receiveNoWait()).isNull();
        queues.to("mixed").group("one").send("third");
        assertThat(client.receiveNoWait()).isNull();
      }
      queues.to("mixed").group("one").priority(9).send("fourth");
      try (var client = new Client(engine, to)) {
        client.drain(1);
      }

      assertThat(admin.move("mixed", all(), to)).isEqualTo(4);

      try (var client = new Client(engine, to)) {
        assertThat(client.drain(4)).containsExactly("first", "second", "third", "fourth");
      }
    }
  }

  @Test
  void aMovedLineKeepsItsOrderThoughItIsLongerThanAPage() throws JMSException {
    queues.to("long-line").group("one").after(Duration.ofHours(1)).send("last");
    fill(engine, "long-line", 530, "JMSXGroupID", "one");
    queues.to("long-anew").send("there");
    try (var client = new Client(engine, "long-line")) {
      fail(client, Failure.retryAfter(Duration.ofHours(1), null));
      assertThat(client.receiveNoWait()).isNull();
      admin.release("long-line", MessageFilter.byText("last").in(MessageState.DELAYED));
      assertThat(client.receiveNoWait()).isNull();
    }
    try (var client = new Client(engine, "long-anew")) {
      client.drain(1);

      assertThat(admin.move("long-line", all(), "long-anew")).isEqualTo(531);

      List<String> order = new ArrayList<>(IntStream.range(0, 530).mapToObj(i -> "" + i).toList());
      order.add("last");
      assertThat(client.drain(531)).isEqualTo(order);
    }
  }

  @Test
  void aDryRunOfAMoveLeavesOutWhatATransferQueueDoesNotTake() {
    assumeTrue(store == TestStore.EMBEDDED, "has a store of its own");
    var settings = new ReliableMessagingSettings();
    settings.getStore().setTemporary(true);
    settings.queue("abroad").setKind(QueueKind.TRANSFER);
    settings.queue("abroad").getTarget().setUrl(SilentTarget.url());
    settings.queue("abroad").getTarget().setToken("t".repeat(32));
    try (var own = new ReliableMessagingConnectionFactory(settings)) {
      own.getQueueClient().to("q").afterAll(parts -> parts.to("parts").send("part")).send("awaits");
      own.getQueueClient().to("q").send("plain");
      QueueAdmin operator = own.getQueueAdmin();

      assertThat(operator.dryRunMove("q", all(), "parts").count()).isEqualTo(2);
      assertThat(operator.dryRunMove("q", all(), "abroad").count())
          .isEqualTo(operator.move("q", all(), "abroad"))
          .isOne();
    }
  }

  @Test
  void aMoveDeliversNoDuplicate() throws JMSException {
    queues.to("paid").deduplicationId("1").send("consumed");
    try (var client = new Client(engine, "paid")) {
      client.drain(1);
    }
    queues.to("paid").deduplicationId("1").send("repeat of the consumed one");
    queues.to("paid").deduplicationId("2").send("waiting");
    queues.to("paid").deduplicationId("2").send("repeat of the waiting one");
    queues.to("paid").deduplicationId("2").after(Duration.ofHours(1)).send("delayed repeat");
    queues.to("paid-anew").send("there");

    admin.move("paid", all(), "paid-anew");

    assertThat(bodies("paid-anew", all())).containsExactlyInAnyOrder("there", "waiting");
    assertThat(bodies("paid", all())).isEmpty();
    queues.to("paid").deduplicationId("2").send("repeat of the moved one");
    queues.to("paid").send("other");
    try (var client = new Client(engine, "paid")) {
      assertThat(client.drain(1)).containsExactly("other");
    }
  }

  @Test
  void aMovedPartStillEndsItsFanOut() throws JMSException {
    queues.to("albums").afterAll(parts -> parts.to("old-resize").send("photo")).send("album");
    fill(engine, "resize", 1);

    admin.move("old-resize", all(), "resize");

    assertThat(admin.fanOuts("albums").messages().get(0).fanOut())
        .isEqualTo(new MessagePage.FanOut(1, 1, 0));
    try (var resize = new Client(engine, "resize");
        var albums = new Client(engine, "albums")) {
      resize.drain(2);
      assertThat(albums.receive().getIntProperty("JMS_RM_FailedParts")).isZero();
    }
  }

  @Test
  void aMovedDeadLetterIsAliveAgainAndKeepsItsFailures() throws JMSException {
    fill(engine, "abandoned", 1);
    fill(engine, "adopted", 1);
    try (var client = new Client(engine, "abandoned")) {
      fail(client, rejected("no"));
    }

    assertThat(admin.move("abandoned", all().in(MessageState.DEAD_LETTER), "adopted")).isOne();

    Entry moved = admin.messages("adopted", all(), null, 1).messages().get(0);
    assertThat(moved.deadReason()).isNull();
    assertThat(moved.failures())
        .extracting(MessagePage.Failure::queue)
        .containsExactly("abandoned");
  }

  @Test
  void aMoveThatCannotWorkIsRefusedAndMovesNothing() throws JMSException {
    fill(engine, "staying", 1);

    assertThatThrownBy(() -> admin.move("staying", all(), "misspelt"))
        .isInstanceOf(UnknownQueueException.class);
    assertThatThrownBy(() -> admin.move("staying", all(), "staying"))
        .hasMessageContaining("Name another");
    assertThatThrownBy(() -> admin.move("staying", all(), "DLQ"))
        .hasMessageContaining("dead-letter");
    assertThatThrownBy(() -> admin.move("staying", all(), "volatile"))
        .hasMessageContaining("persistent");
    assertThatThrownBy(() -> admin.move("volatile", all(), "staying"))
        .hasMessageContaining("persistent");
    assertThatThrownBy(() -> admin.move("staying", all().in(MessageState.IN_FLIGHT), "once"))
        .hasMessageContaining("in-flight");
    assertThat(status("staying").pending()).isOne();
  }
}
