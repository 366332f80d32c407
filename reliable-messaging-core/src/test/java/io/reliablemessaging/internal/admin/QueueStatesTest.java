package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueState;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A queue's state, and the problem that health makes of it. */
class QueueStatesTest extends OnEachAdmin {

  @Test
  void aQueueAtItsLimitIsFullThoughNoSenderWaits() throws JMSException {
    try (var client = new Client(engine, "two")) {
      fill(engine, "two", 1);
      assertState("two", QueueState.FLOWING);
      fill(engine, "two", 1);
      assertState("two", QueueState.FULL, "full");

      client.drain(1);
      assertState("two", QueueState.FLOWING);
    }
  }

  @Test
  void aQueueWhoseSendsFailForItsBytesIsFullUntilItHasRoom() throws JMSException {
    try (var client = new Client(engine, "kilobyte")) {
      send(engine, "kilobyte", "small");
      assertState("kilobyte", QueueState.FLOWING);
      assertThatThrownBy(() -> send(engine, "kilobyte", "x".repeat(850)))
          .isInstanceOf(ResourceAllocationException.class);
      assertState("kilobyte", QueueState.FULL, "full");

      client.drain(1);
      assertThat(problems(admin, "kilobyte")).isEmpty();
    }
  }

  @Test
  void aQueueWhoseMessagesDieAtOnceIsFailing() throws JMSException {
    fill(engine, "once", 1);
    try (var client = new Client(engine, "once")) {
      fail(client, Failure.counted(new IllegalStateException()));

      assertState("once", QueueState.FAILING, "failing");
      assertState("DLQ", QueueState.DEAD_LETTERS);
      if (store != TestStore.EMBEDDED) {
        try (Engine other = nodes.start()) {
          QueueAdmin elsewhere = new StoreAdmin(other);
          await().until(() -> elsewhere.describe("once").status().state() == QueueState.FAILING);
        }
      }

      fill(engine, "once", 10);
      client.drain(10);
      assertThat(problems(admin, "once")).isEmpty();
    }
  }

  @Test
  void aFailedMessageThatWaitsForItsRetryIsFailingAndAPostponedOneIsNot() throws JMSException {
    fill(engine, "retrying", 1);
    fill(engine, "postponing", 1);
    try (var retrying = new Client(engine, "retrying");
        var postponing = new Client(engine, "postponing")) {
      fail(retrying, Failure.retryAfter(Duration.ofHours(1), new IllegalStateException()));
      fail(postponing, Failure.postponed(Duration.ofHours(1)));
      // As after a restart, or a minute later.
      engine.queue("retrying").counters().failed().reset();

      assertState("retrying", QueueState.FAILING, "failing");
      assertThat(status("postponing").state()).isIn(QueueState.FLOWING, QueueState.DELAYED);
      assertThat(problems(admin, "postponing")).isEmpty();
    }
  }

  @Test
  void anOutageTellsItsNextProbe() throws JMSException {
    fill(engine, "waits", 50);
    try (var client = new Client(engine, "waits")) {
      while (status("waits").outage() == null) {
        fail(client, Failure.retryAfter(Duration.ofHours(1), new IllegalStateException()));
      }

      assertState("waits", QueueState.OUTAGE, "outage");
      QueueStatus.Outage outage = status("waits").outage();
      assertThat(outage.nextProbeAt()).isEqualTo(outage.since().plus(Duration.ofHours(1)));
    }
  }

  @Test
  void aPauseTellsItsEnd() throws JMSException {
    fill(engine, "resting", 1);
    assertState("resting", QueueState.NO_CONSUMER, "no-consumer");
    long before = engine.now();

    admin.pause("resting", QueueFlow.RECEIVE, Duration.ofHours(1));
    admin.pause("resting", QueueFlow.SEND);

    assertThat(status("resting").state()).isEqualTo(QueueState.PAUSED);
    assertThat(status("resting").pausedUntil()).containsOnlyKeys("receive");
    assertThat(status("resting").pausedUntil().get("receive").toEpochMilli())
        .isBetween(before + HOUR - 1000, engine.now() + HOUR + 1000);
    admin.resume("resting", QueueFlow.RECEIVE);
    assertThat(status("resting").pausedUntil()).isEmpty();
  }

  private static void assertState(String queue, QueueState state, String... problems) {
    assertThat(status(queue).state()).isEqualTo(state);
    assertThat(status(queue).reason() == null).isEqualTo(state == QueueState.FLOWING);
    assertThat(problems(admin, queue)).containsExactly(problems);
  }

  private static List<String> problems(QueueAdmin admin, String queue) {
    return admin.diagnose().problems().stream()
        .filter(problem -> queue.equals(problem.queue()))
        .map(Diagnosis.Problem::type)
        .toList();
  }
}
