package io.reliablemessaging.internal.delivery;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.admin.StoreTester;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.engine.TimedNodes;
import io.reliablemessaging.internal.engine.TimedNodes.Node;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jms.support.converter.SimpleMessageConverter;

/** A queue with {@code on-outage: wait}, whose listener calls a service that goes down. */
@Timeout(180)
class ServiceOutagesTest {

  private TimedNodes nodes;
  private Node node;
  private Service service;
  private Consumer<ReliableMessagingSettings> settings;

  private void start(TestStore store, Consumer<QueueSettings> customizer) throws JMSException {
    nodes = new TimedNodes(store);
    settings =
        all -> {
          all.queue("q").setOnOutage(OnOutage.WAIT);
          customizer.accept(all.queue("q"));
        };
    startNodes();
  }

  private void start(Consumer<QueueSettings> customizer) throws JMSException {
    start(TestStore.EMBEDDED, customizer);
  }

  private void startNodes() throws JMSException {
    node = nodes.startAll(settings);
    service = new Service(nodes);
  }

  private void restartWithTheServiceDown() throws JMSException {
    service.close();
    nodes.stopAll();
    startNodes();
    service.downAfter(0);
  }

  @AfterEach
  void stop() {
    if (nodes != null) {
      nodes.close();
    }
  }

  private static List<String> texts(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
  }

  private void send(String prefix, int count) {
    node.queues().to("q").sendAll(texts(prefix, count));
  }

  private int dead() {
    return node.count("DLQ", State.READY);
  }

  private boolean inOutage() throws JMSException {
    node.engine().catalog().refresh();
    return node.engine().queue("q").outageSince() != 0;
  }

  private void assertAllArriveOnceItIsUp(int count) throws JMSException {
    assertThat(dead()).isZero();
    assertThat(inOutage()).isTrue();
    service.up();
    service.workUntil(() -> service.done.size() >= count && !inOutage());
    assertThat(new HashSet<>(service.done)).hasSize(count).hasSameSizeAs(service.done);
    assertThat(dead()).isZero();
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#selected")
  void twoHoursWithALargeBacklogCostFewCallsAndNoMessage(TestStore store) throws Exception {
    start(store, queue -> {});
    service.downAfter(0);
    send("good", 100_000);

    service.workFor(ofHours(2));

    // On each node 13 calls show the outage. About 30 probes follow, ever further apart.
    assertThat(service.failed.size()).isBetween(30, 75);
    assertAllArriveOnceItIsUp(100_000);
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void itHoldsOnAllNodesAndOverARestartAndProbesUseNoAttempts(TestStore store) throws Exception {
    start(store, queue -> queue.setMaxDeliveries(4));
    service.downAfter(0);
    send("good", 200);
    service.workFor(ofMinutes(30));
    assertThat(node.admin().diagnose().problems())
        .extracting(Diagnosis.Problem::type)
        .contains("outage");

    restartWithTheServiceDown();
    service.workFor(ofMinutes(30));

    assertThat(service.failed).as("one in five minutes").hasSizeBetween(4, 7);
    assertThat(service.failed)
        .as("old and new by turns")
        .anyMatch(text -> text.matches("good\\d\\d?"))
        .anyMatch(text -> text.matches("good19\\d"));
    assertAllArriveOnceItIsUp(200);
  }

  @Test
  void onlyOneProbeIsOutAtATime() throws Exception {
    start(TestStore.POSTGRESQL, queue -> {});
    service.downAfter(0);
    send("good", 200);
    service.workFor(ofMinutes(1));
    service.close();

    try (var one = new Client(node.engine(), "q");
        var other = new Client(nodes.all().get(1).engine(), "q")) {
      nodes.skip(ofMinutes(10));
      assertThat(one.receive()).isNotNull();
      nodes.skip(ofMinutes(10));
      assertThat(other.receiveNoWait()).isNull();
      assertThat(one.receiveNoWait()).isNull();

      one.work.commit();
      nodes.until(() -> other.receiveNoWait() != null);
      nodes.until(() -> one.receiveNoWait() != null);
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "1, 50", "3, 2", "3, 50", "20, 2"})
  void noMessageDiesThoughAttemptsOrMessagesAreFew(int maxDeliveries, int count) throws Exception {
    start(queue -> queue.setMaxDeliveries(maxDeliveries));
    service.downAfter(10);
    send("good", 10 + count);

    service.workFor(ofHours(2));

    assertAllArriveOnceItIsUp(10 + count);
  }

  @Test
  void aRestartBeforeTheOutageShowsKillsNoMessage() throws Exception {
    start(queue -> {});
    service.downAfter(0);
    send("good", 3);
    service.workFor(ofMinutes(10));
    assertThat(inOutage()).isFalse();

    restartWithTheServiceDown();
    service.workFor(ofHours(2));

    assertAllArriveOnceItIsUp(3);
  }

  @Test
  void aServiceThatComesBackForAMomentKillsNoMessage() throws Exception {
    start(queue -> {});
    service.downAfter(0);
    send("good", 12);
    service.workFor(ofHours(1));

    service.downAfter(2);
    service.workUntil(() -> service.done.size() == 2);
    service.workFor(ofHours(2));

    assertAllArriveOnceItIsUp(12);
  }

  @Test
  void aCallThatWasUnderWayDoesNotMakeALaterMessageBad() throws Exception {
    start(queue -> queue.setMaxDeliveries(1));
    send("good", 3);
    try (var slow = new Client(node.engine(), "q")) {
      slow.receive();
      service.downAfter(0);
      service.work();
      nodes.skip(Duration.ofMillis(100));
      slow.work.commit();
    }

    service.workFor(ofMinutes(10));

    assertAllArriveOnceItIsUp(2);
  }

  @Test
  void listenersThatFailSideBySideKillNoMessage() throws Exception {
    start(queue -> queue.setMaxDeliveries(1));
    send("good", 2000);
    Callable<Void> failing =
        () -> {
          try (var client = new Client(node.engine(), "q")) {
            while (client.receiveNoWait() != null) {
              client.work.rollback();
            }
          }
          return null;
        };
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      for (Future<Void> ended : threads.invokeAll(Collections.nCopies(8, failing))) {
        ended.get();
      }
    } finally {
      threads.shutdown();
    }

    assertThat(node.engine().queue("q").counters().redelivered().sum()).isLessThan(50);
    assertAllArriveOnceItIsUp(2000);
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void groupsKeepTheirOrderThroughIt(TestStore store) throws Exception {
    start(store, queue -> {});
    service.downAfter(0);
    List<String> groups = texts("group", 12);
    groups.forEach(group -> node.queues().to("q").group(group).sendAll(texts(group + "-", 5)));

    service.workFor(ofMinutes(20));

    assertThat(service.failed).allMatch(text -> text.endsWith("-0"));
    assertAllArriveOnceItIsUp(60);
    for (String group : groups) {
      assertThat(service.done.stream().filter(text -> text.startsWith(group + "-")))
          .containsExactlyElementsOf(texts(group + "-", 5));
    }
  }

  @Test
  void aNonPersistentQueueWaitsToo() throws Exception {
    start(queue -> queue.setPersistent(false));
    service.downAfter(0);
    send("good", 100);

    service.workFor(ofHours(2));

    assertThat(service.failed).hasSizeLessThan(60);
    assertAllArriveOnceItIsUp(100);
  }

  @Test
  void giveUpAfterStillApplies() throws Exception {
    start(queue -> queue.getRetry().setGiveUpAfter(ofMinutes(30)));
    service.downAfter(0);
    send("good", 100);
    service.workFor(ofMinutes(28));
    assertThat(dead()).isZero();

    service.workFor(ofMinutes(60));

    assertThat(inOutage()).isTrue();
    assertThat(node.admin().messages("DLQ", MessageFilter.all(), null, 100).messages())
        .as("only of those that have been tried")
        .hasSizeBetween(1, 15)
        .allMatch(entry -> "gave-up".equals(entry.deadReason()));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 20})
  void oneBadMessageAmongGoodOnesIsDeadLettered(int maxDeliveries) throws Exception {
    start(queue -> queue.setMaxDeliveries(maxDeliveries));
    send("early", 10);
    send("bad", 1);
    service.work();
    nodes.skip(Duration.ofMillis(10));
    send("late", 10);

    service.workFor(ofHours(1));

    assertThat(service.done).hasSize(20);
    assertThat(dead()).isOne();
    // A last attempt is repeated unless something has worked since the first.
    assertThat(service.failed).hasSizeGreaterThanOrEqualTo(Math.max(2, maxDeliveries));
  }

  @Test
  void aLoneBadMessageIsDeadLetteredAfterAFewMoreTries() throws Exception {
    start(queue -> queue.setMaxDeliveries(1));
    send("bad", 1);

    service.workUntil(() -> dead() == 1);

    assertThat(service.failed).hasSizeGreaterThan(Tuning.SPARED_ATTEMPTS);
    assertThat(inOutage()).isFalse();
  }

  @Test
  void badMessagesBetweenGoodOnesBeginNoOutage() throws Exception {
    start(queue -> {});
    node.queues()
        .to("q")
        .sendAll(IntStream.range(0, 200).mapToObj(i -> i % 4 == 3 ? "good" : "bad").toList());

    service.work();

    assertThat(service.done).hasSize(50);
    assertThat(inOutage()).isFalse();
  }

  @Test
  void goodMessagesBehindAHeapOfBadOnesArrive() throws Exception {
    start(queue -> queue.getRetry().setImmediate(0));
    send("bad", 10_000);
    send("good", 1000);
    Instant start = nodes.now();

    service.workUntil(() -> service.done.size() == 1000);

    assertThat(nodes.now()).isBefore(start.plus(ofMinutes(10)));
  }

  @Test
  void anOperatorOrATesterCanEndIt() throws Exception {
    start(queue -> {});
    service.downAfter(0);
    send("good", 100);
    service.workFor(ofSeconds(30));
    assertThat(inOutage()).isTrue();
    node.admin().resume("q", QueueFlow.RECEIVE);
    assertThat(inOutage()).isFalse();

    service.work();
    assertThat(inOutage()).isTrue();
    service.up();
    new StoreTester(node.engine(), SimpleMessageConverter::new).makeDue("q");
    assertThat(inOutage()).isFalse();
    nodes.until(
        () -> {
          service.work();
          return service.done.size() == 100;
        });
  }

  @Test
  void byDefaultAllMessagesUseUpTheirAttemptsInAboutFiftyMinutes() throws Exception {
    start(queue -> queue.setOnOutage(null));
    service.downAfter(0);
    send("good", 6);

    service.workFor(ofMinutes(47));
    assertThat(dead()).isZero();
    service.workFor(ofMinutes(20));

    assertThat(dead()).isEqualTo(6);
  }
}
