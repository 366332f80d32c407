package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageFilter.all;
import static io.reliablemessaging.MessageFilter.byMessageId;
import static io.reliablemessaging.MessageFilter.bySelector;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** One node for each store. Every test has queues of its own. */
@ParameterizedClass
@EnumSource(TestStore.class)
class QueueAdminTest {

  private static final long HOUR = 3_600_000;

  private static TestNodes nodes;
  private static Engine engine;
  private static QueueAdmin admin;

  @Parameter TestStore store;

  @BeforeParameterizedClassInvocation
  static void start(TestStore store) {
    nodes = new TestNodes(store);
    engine =
        nodes.start(
            settings -> {
              settings.getDefaults().setPrefetch("0");
              settings.getSweeper().setInterval(Duration.ofHours(1));
              settings.queue("retained").setRetention(Duration.ofHours(1));
              settings.queue("volatile").setPersistent(false);
            });
    admin = new StoreAdmin(engine);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (nodes != null) {
      nodes.close();
      nodes = null;
    }
  }

  @Test
  void countsEachStateExactlyAndAtOnce() throws JMSException {
    fill(engine, "counted", 7);
    send(engine, message("counted", "later", 4, 0, HOUR));
    try (var client = new Client(engine, "counted")) {
      client.drain(2);
      fail(client, "broken");
      client.receive();

      QueueStatus status = status("counted");
      assertThat(List.of(status.pending(), status.delayed(), status.inFlight()))
          .containsExactly(3L, 1L, 1L);
      assertThat(List.of(status.deletePending(), status.total(), status.deadLetters()))
          .containsExactly(2L, 7L, 1L);
      assertThat(status.consumers()).isEqualTo(1);
      assertThat(status.oldestPendingSeconds())
          .isGreaterThan(status.oldestInFlightSeconds())
          .isLessThan(600);
      assertThat(admin.describe("counted").holders())
          .singleElement()
          .matches(holder -> holder.host().endsWith("/" + ProcessHandle.current().pid()));
    }
    assertThat(admin.sweep("counted")).isEqualTo(2);
    assertThat(status("counted").deletePending()).isZero();
  }

  @Test
  void pagesHoldEveryMatchingMessageOnceAndInOrder() throws JMSException {
    fill(engine, "paged", 600, "colour", "red");
    fill(engine, "paged", 450, "colour", "blue");

    List<String> bodies = new ArrayList<>();
    String after = null;
    do {
      MessagePage page = admin.messages("paged", bySelector("colour = 'blue'"), after, 200);
      page.messages().forEach(entry -> bodies.add(entry.values().body()));
      after = page.next();
    } while (after != null);

    assertThat(bodies).isEqualTo(IntStream.range(0, 450).mapToObj(Integer::toString).toList());
  }

  @Test
  void largeMessagesAreFoundAndShownCutShort() throws JMSException {
    send(engine, "large", "x".repeat(100_000), "colour", "red");

    MessagePage page = admin.messages("large", bySelector("colour = 'red'"), null, 1);

    assertThat(page.messages().get(0).values().body()).hasSize(8192);
    assertThat(page.messages().get(0).values().truncated()).isTrue();
  }

  @Test
  void purgeTakesOnlyWhatMatchesAndLeavesWhatIsInFlight() throws JMSException {
    fill(engine, "purged", 1201, "colour", "red");
    fill(engine, "purged", 3, "colour", "blue");
    send(engine, message("purged", "later", 4, 0, HOUR));
    try (var client = new Client(engine, "purged")) {
      client.receive();

      assertThat(admin.purge("purged", bySelector("colour = 'red'"))).isEqualTo(1200);
      assertThat(admin.purge("purged", all())).isEqualTo(4);
      assertThat(status("purged").inFlight()).isEqualTo(1);
      client.work.commit();
    }
  }

  @Test
  void redriveReturnsAGroupOfDeadLettersWithTheirIds() throws JMSException {
    fill(engine, "failing", 3);
    fill(engine, "neighbour", 1);
    try (var client = new Client(engine, "failing");
        var neighbour = new Client(engine, "neighbour")) {
      String first = fail(client, "No order 17");
      fail(client, "Timed out");
      String third = fail(client, "No order 1832");
      fail(neighbour, "No order 5");
      String noOrder = "java.lang.IllegalStateException: No order #";
      assertThat(admin.errors("failing"))
          .hasSize(2)
          .startsWith(new ErrorGroup("max-deliveries", noOrder, 2));

      assertThat(admin.redrive("failing", new MessageFilter(null, null, null, noOrder)))
          .isEqualTo(2);

      TextMessage again = client.receive();
      assertThat(again.getJMSMessageID()).isEqualTo(first);
      assertThat(again.getJMSRedelivered()).isTrue();
      assertThat(again.propertyExists("JMS_RM_DeadReason")).isFalse();
      assertThat(client.receive().getJMSMessageID()).isEqualTo(third);
      assertThat(status("failing").deadLetters()).isEqualTo(1);
      assertThat(admin.purge("neighbour", all().in(MessageState.DEAD_LETTER))).isEqualTo(1);
    }
  }

  @Test
  void redriveOfTheDeadLetterQueueReachesAQueueInMemory() throws JMSException {
    fill(engine, "volatile", 1);
    try (var client = new Client(engine, "volatile")) {
      String id = fail(client, "broken");

      assertThat(admin.redrive("DLQ", byMessageId(id))).isEqualTo(1);

      assertThat(client.receive().getJMSMessageID()).isEqualTo(id);
      assertThat(status("volatile").deadLetters()).isZero();
    }
  }

  @Test
  void replayDeliversRetainedMessagesAgain() throws JMSException {
    fill(engine, "retained", 3);
    try (var client = new Client(engine, "retained")) {
      client.drain(3);

      assertThat(admin.replay("retained", all())).isEqualTo(3);

      assertThat(client.drain(3)).containsExactly("0", "1", "2");
    }
    assertThatThrownBy(() -> admin.replay("DLQ", all())).hasMessageContaining("retention");
  }

  @Test
  void releaseTakesAMessageFromAStuckConsumerAndLeavesDelaysAlone() throws JMSException {
    fill(engine, "stuck", 1);
    send(engine, message("stuck", "later", 4, 0, HOUR));
    try (var stuck = new Client(engine, "stuck");
        var next = new Client(engine, "stuck")) {
      stuck.receive();

      assertThat(admin.release("stuck", all())).isEqualTo(1);

      assertThat(next.receive().getJMSRedelivered()).isTrue();
      assertThatThrownBy(stuck.work::commit).isInstanceOf(JMSException.class);
      next.work.commit();

      assertThat(admin.release("stuck", all().in(MessageState.DELAYED))).isEqualTo(1);
      assertThat(next.drain(1)).containsExactly("later");
    }
  }

  @Test
  void purgingAGroupsCurrentMessageLetsTheNextOneGo() throws JMSException {
    fill(engine, "grouped", 2, "JMSXGroupID", "one");
    try (var client = new Client(engine, "grouped")) {
      String id = client.receive().getJMSMessageID();
      client.work.failWith(Failure.retryAfter(Duration.ofHours(1), null));
      client.work.rollback();
      assertThat(client.receiveNoWait()).isNull();

      assertThat(admin.purge("grouped", byMessageId(id))).isEqualTo(1);

      assertThat(client.drain(1)).containsExactly("1");
    }
  }

  @Test
  void aPausedQueueDeliversNothingUntilItIsResumed() throws JMSException {
    fill(engine, "paused", 1);
    admin.pause("paused", QueueFlow.RECEIVE);
    try (var client = new Client(engine, "paused")) {
      assertThat(client.receiveNoWait()).isNull();

      admin.resume("paused", QueueFlow.RECEIVE);

      assertThat(client.drain(1)).containsExactly("0");
    }
  }

  @Test
  void deleteRefusesAQueueThatIsInUseOrNotEmpty() throws JMSException {
    fill(engine, "old", 2);
    try (var client = new Client(engine, "old")) {
      client.drain(1);
      assertThatThrownBy(() -> admin.delete("old", true)).hasMessageContaining("consumers");
    }
    assertThatThrownBy(() -> admin.delete("old", false)).hasMessageContaining("force");
    assertThatThrownBy(() -> admin.delete("DLQ", true)).hasMessageContaining("dead letters");

    assertThat(admin.delete("old", true)).isEqualTo(1);

    assertThatThrownBy(() -> admin.describe("old")).isInstanceOf(UnknownQueueException.class);
    fill(engine, "old", 1);
    assertThat(status("old").total()).isEqualTo(1);
  }

  @Test
  @Tag("soak")
  void aBacklogTooLargeForACallerIsCountedInTheBackground() throws JMSException {
    int size = CountCache.CALLER_READS + 10_000;
    fill(engine, "backlog", 1);
    status("backlog");
    fill(engine, "backlog", size - 1);
    await().atMost(Duration.ofMinutes(1)).until(() -> status("backlog").pending() == size);

    assertThat(admin.purge("backlog", all())).isEqualTo(size);
    assertThat(status("backlog").total()).isZero();
  }

  private static QueueStatus status(String queue) {
    return admin.describe(queue).status();
  }

  /** Makes the next message a dead letter, and returns its id. */
  private static String fail(Client client, String error) throws JMSException {
    String id = client.receive().getJMSMessageID();
    client.work.failWith(
        Failure.deadLetter(DeadReason.MAX_DELIVERIES, new IllegalStateException(error)));
    client.work.rollback();
    await().until(() -> !admin.messages("DLQ", byMessageId(id), null, 1).messages().isEmpty());
    return id;
  }
}
