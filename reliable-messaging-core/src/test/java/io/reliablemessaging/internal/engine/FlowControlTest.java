package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ResourceAllocationException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.unit.DataSize;

class FlowControlTest {

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private TestNodes nodes;

  private Engine start(TestStore store, Consumer<QueueSettings> queue) {
    nodes = new TestNodes(store);
    return nodes.start(settings -> queue.accept(settings.queue("q")));
  }

  @AfterEach
  void close() {
    threads.shutdownNow();
    // Null when the store is not installed.
    if (nodes != null) {
      nodes.close();
    }
  }

  private static void failAt(QueueSettings queue, long messages) {
    queue.setMaxMessages(messages);
    queue.setWhenFull(WhenFull.FAIL);
  }

  /** Sends from four threads a node until each is refused, and returns how many were taken. */
  private int sendUntilRefused(String text, Engine... engines) throws Exception {
    var accepted = new AtomicInteger();
    List<Future<?>> senders = new ArrayList<>();
    for (int i = 0; i < 4 * engines.length; i++) {
      Engine engine = engines[i % engines.length];
      senders.add(
          threads.submit(
              () ->
                  assertThatThrownBy(
                          () -> {
                            while (accepted.get() < 10_000) {
                              send(engine, "q", text);
                              accepted.incrementAndGet();
                            }
                          })
                      .isInstanceOf(ResourceAllocationException.class)
                      .hasMessageContaining("'q' is full")));
    }
    for (Future<?> sender : senders) {
      sender.get();
    }
    return accepted.get();
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#selected")
  void aLimitIsExactOnOneNode(TestStore store) throws Exception {
    Engine engine = start(store, queue -> failAt(queue, 100));
    assertThat(sendUntilRefused("text", engine)).isEqualTo(100);
    new Client(engine, "q").drain(1);
    assertThat(sendUntilRefused("text", engine)).isEqualTo(1);
  }

  @Test
  void anotherNodeObeysTheStoredLimitWithinATenth() throws Exception {
    Engine first = start(TestStore.POSTGRESQL, queue -> failAt(queue, 200));
    Engine second = nodes.start(settings -> settings.getDefaults().setWhenFull(WhenFull.FAIL));
    assertThat(sendUntilRefused("text", first, second)).isBetween(200, 220);
  }

  @Test
  void limitsTheBytesOfAQueue() throws Exception {
    Engine engine =
        start(
            TestStore.EMBEDDED,
            queue -> {
              queue.setMaxBytes(DataSize.ofBytes(105_000));
              queue.setWhenFull(WhenFull.FAIL);
            });
    assertThat(sendUntilRefused("x".repeat(10_000), engine)).isEqualTo(10);
    assertThatThrownBy(() -> send(engine, "q", "x".repeat(200_000)))
        .hasMessageContaining("can never fit");
  }

  @Test
  void limitsTheBytesOfAllQueuesTogether() throws Exception {
    nodes = new TestNodes(TestStore.EMBEDDED);
    Engine engine =
        nodes.start(
            settings -> {
              settings.getStore().setMaxBytes(DataSize.ofBytes(105_000));
              settings.getProducer().setMaxMessageSize(DataSize.ofBytes(60_000));
              settings.getProducer().setWindowSize(DataSize.ofBytes(60_000));
              settings.getDefaults().setWhenFull(WhenFull.FAIL);
            });
    send(engine, "other", "x".repeat(50_000));
    assertThat(sendUntilRefused("x".repeat(10_000), engine)).isEqualTo(5);
    assertThatThrownBy(() -> send(engine, "other", "x".repeat(70_000)))
        .isInstanceOf(MessageFormatException.class)
        .hasMessageContaining("rm.producer.max-message-size");
  }

  @Test
  void aBlockedProducerStallsNothingElseAndGoesOnWhenThereIsRoom() throws Exception {
    Engine engine = start(TestStore.EMBEDDED, queue -> queue.setMaxMessages(2L));
    fill(engine, "q", 2);
    Future<?> blocked =
        threads.submit(
            () -> {
              send(engine, "q", "third");
              return null;
            });
    AtomicInteger blockedProducers = engine.queue("q").counters().blockedProducers();
    await().until(() -> blockedProducers.get() == 1);

    send(engine, "other", "passes");
    assertThat(new Client(engine, "other").drain(1)).containsExactly("passes");
    var client = new Client(engine, "q");
    client.receive();
    client.work.failWith(Failure.deadLetter(DeadReason.REJECTED, null));
    client.work.rollback();

    blocked.get();
    assertThat(blockedProducers).hasValue(0);
    assertThat(client.drain(2)).containsExactly("1", "third");
  }

  @Test
  void aWaitEndsInAnErrorThatNamesTheLimit() throws Exception {
    Engine engine =
        start(
            TestStore.EMBEDDED,
            queue -> {
              queue.setMaxMessages(1L);
              queue.setFullTimeout(Duration.ofMillis(100));
            });
    send(engine, "q", "first");
    assertThatThrownBy(() -> send(engine, "q", "second"))
        .isInstanceOf(ResourceAllocationException.class)
        .hasMessageContainingAll("max-messages=1", "full-timeout");
  }

  @Test
  void aJoinedSendNeverBlocksAndARollbackFreesItsRoom() throws Exception {
    Engine engine =
        start(
            TestStore.POSTGRESQL,
            queue -> {
              queue.setMaxMessages(1L);
              queue.setFullTimeout(Duration.ofHours(1));
            });
    new TransactionTemplate(new JdbcTransactionManager(engine.dataSource()))
        .executeWithoutResult(
            status -> {
              assertThatThrownBy(() -> fill(engine, "q", 2))
                  .isInstanceOf(ResourceAllocationException.class);
              status.setRollbackOnly();
            });
    send(engine, message("q", "fits", 4, 0, 0));
    assertThat(count(engine, "q", State.READY)).isEqualTo(1);
  }
}
