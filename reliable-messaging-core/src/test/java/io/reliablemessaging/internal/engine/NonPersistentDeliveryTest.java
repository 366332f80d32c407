package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.admin.StoreTester;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.TransactionRolledBackException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.jms.support.converter.SimpleMessageConverter;

/** A non-persistent queue delivers as a persistent one does. */
class NonPersistentDeliveryTest {

  private static final long HOUR = 3_600_000;

  private final TestNodes nodes = new TestNodes(TestStore.EMBEDDED);
  private Engine engine;
  private QueueEntry queue;
  private QueueAdmin admin;

  private void start(Consumer<QueueSettings> customizer) throws JMSException {
    engine =
        nodes.start(
            settings -> {
              settings.queue("q").setPersistent(false);
              settings.queue("q").setPrefetch("0");
              customizer.accept(settings.queue("q"));
            });
    queue = engine.queue("q");
    admin = new StoreAdmin(engine);
  }

  private void start() throws JMSException {
    start(settings -> {});
  }

  @AfterEach
  void close() {
    nodes.close();
  }

  @Test
  void messagesAreCountedAndDelivered() throws Exception {
    start();
    fill(engine, "q", 5);
    var client = new Client(engine, "q");
    assertThat(client.drain(2)).containsExactly("0", "1");
    client.receive();

    assertThat(counts()).containsExactly(2L, 0L, 1L);
    assertThatThrownBy(
            () ->
                new StoreTester(engine, SimpleMessageConverter::new).awaitIdle(Duration.ZERO, "q"))
        .hasMessageContaining("2 pending, 1 in flight");

    client.work.commit();
    assertThat(client.drain(2)).containsExactly("3", "4");
    assertThat(counts()).containsExactly(0L, 0L, 0L);
    assertThat(queue.counters().sent().sum()).isEqualTo(5);
    assertThat(queue.counters().acknowledged().sum()).isEqualTo(5);
  }

  @Test
  void sendsAfterABrowseKeepTheirOrder() throws Exception {
    start();
    fill(engine, "q", 3);
    assertThat(browse()).containsExactly("0", "1", "2");
    send(engine, "q", "3");
    send(engine, "q", "4");

    var client = new Client(engine, "q");
    assertThat(client.drain(1)).containsExactly("0");
    assertThat(counts()).containsExactly(4L, 0L, 0L);
    assertThat(client.drain(3)).containsExactly("1", "2", "3");
  }

  @Test
  void aRollbackRedeliversOnlyItsMessage() throws Exception {
    start();
    fill(engine, "q", 5);
    var earlier = new Client(engine, "q");
    var failing = new Client(engine, "q");
    var later = new Client(engine, "q");
    earlier.receive();
    failing.receive();
    later.receive();
    failing.work.rollback();

    TextMessage again = failing.receive();
    assertThat(again.getText()).isEqualTo("1");
    assertThat(again.getIntProperty("JMSXDeliveryCount")).isEqualTo(2);
    for (Client client : List.of(earlier, failing, later)) {
      client.work.commit();
    }
    assertThat(counts()).containsExactly(2L, 0L, 0L);
  }

  @Test
  void messagesThatAreGivenBackKeepTheirOrder() throws Exception {
    start(settings -> settings.setPrefetch("10"));
    fill(engine, "q", 30);
    try (var first = new Client(engine, "q")) {
      first.drain(2);
      await().until(() -> counts().get(2) > 1);
    }

    assertThat(new Client(engine, "q").drain(28))
        .map(Integer::valueOf)
        .startsWith(2)
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Test
  void aHigherPriorityGoesFirst() throws Exception {
    start();
    fill(engine, "q", 2);
    browse();
    send(engine, message("q", "urgent", 9, 0, 0));
    var client = new Client(engine, "q");
    assertThat(client.drain(3)).containsExactly("urgent", "0", "1");

    fill(engine, "q", 1);
    send(engine, message("q", "also urgent", 9, 0, 0));
    assertThat(client.drain(2)).containsExactly("also urgent", "0");
  }

  @Test
  void delaysGroupsAndDeduplicationHold() throws Exception {
    start();
    send(engine, message("q", "delayed", 4, 0, HOUR));
    send(engine, "q", "first", "JMSXGroupID", "g", "JMS_RM_DeduplicationId", "d");
    send(engine, "q", "duplicate", "JMS_RM_DeduplicationId", "d");
    send(engine, "q", "second", "JMSXGroupID", "g");
    assertThat(counts()).containsExactly(3L, 1L, 0L);
    send(engine, "q", "plain");

    var holder = new Client(engine, "q");
    var other = new Client(engine, "q");
    assertThat(holder.receive().getText()).isEqualTo("first");
    assertThat(other.drain(1)).containsExactly("plain");
    assertThat(other.receiveNoWait()).isNull();
    holder.work.commit();
    assertThat(other.drain(1)).containsExactly("second");
  }

  @Test
  void aSelectorFindsAMessageInTheMiddle() throws Exception {
    start();
    send(engine, "q", "before");
    send(engine, "q", "wanted", "wanted", "yes");
    send(engine, "q", "after");

    assertThat(new Client(engine, "q", "wanted = 'yes'").receiveNoWait().getText())
        .isEqualTo("wanted");
    assertThat(new Client(engine, "q").drain(2)).containsExactly("before", "after");
  }

  @Test
  void aSerialQueueHandsOutOneAtATime() throws Exception {
    start(settings -> settings.setRetrieval(Retrieval.SERIAL));
    fill(engine, "q", 1);
    var holder = new Client(engine, "q");
    holder.receive();
    send(engine, "q", "next");

    var other = new Client(engine, "q");
    assertThat(other.receiveNoWait()).isNull();
    holder.work.commit();
    assertThat(other.drain(1)).containsExactly("next");
  }

  @Test
  void messagesExpireWithNoConsumer() throws Exception {
    start();
    send(engine, message("q", "expires", 4, 20, 0), message("q", "stays", 4, HOUR, 0));

    await().until(() -> counts().get(0) == 1);
    assertThat(new Client(engine, "q").drain(1)).containsExactly("stays");
  }

  @Test
  void theLimitCountsEachMessageOnce() throws Exception {
    start(
        settings -> {
          settings.setMaxMessages(4L);
          settings.setWhenFull(WhenFull.FAIL);
        });
    fill(engine, "q", 3);
    var client = new Client(engine, "q");
    client.receive();
    send(engine, "q", "3");
    assertFull();
    browse();
    assertFull();

    client.work.commit();
    send(engine, "q", "4");
    assertFull();
  }

  @Test
  void anOperatorReleasesAndPurges() throws Exception {
    start();
    fill(engine, "q", 3);
    var client = new Client(engine, "q");
    client.receive();

    assertThat(admin.release("q", MessageFilter.all())).isEqualTo(1);
    assertThatThrownBy(client.work::commit).isInstanceOf(TransactionRolledBackException.class);
    send(engine, "q", "3");
    assertThat(admin.purge("q", MessageFilter.all())).isEqualTo(4);
    assertThat(client.receiveNoWait()).isNull();
  }

  @Test
  void aMessageOutlastsNoProcessingTimeout() throws Exception {
    start(settings -> settings.setProcessingTimeout(Duration.ofMillis(200)));
    fill(engine, "q", 1);
    var slow = new Client(engine, "q");
    slow.receive();

    assertThat(new Client(engine, "q").receive().getJMSRedelivered()).isTrue();
    assertThatThrownBy(slow.work::commit).isInstanceOf(TransactionRolledBackException.class);
  }

  @Test
  void aClosedNodeRefusesSendsAndAcknowledgements() throws Exception {
    start();
    fill(engine, "q", 1);
    var client = new Client(engine, "q");
    client.receive();
    engine.close();

    assertThatThrownBy(() -> send(engine, "q", "late")).hasMessageContaining("closed");
    assertThatThrownBy(client.work::commit).isInstanceOf(TransactionRolledBackException.class);
  }

  @Test
  void concurrentSendsArriveOnceAndInOrderWhileAnOperatorLooks() throws Exception {
    start(
        settings -> {
          settings.setPrefetch("auto");
          settings.setMaxMessages(1000L);
        });
    int senders = 4;
    int each = 3000;
    var done = new AtomicBoolean();
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<Future<?>> running = new ArrayList<>();
      for (int sender = 0; sender < senders; sender++) {
        running.add(threads.submit(sending(sender, each)));
      }
      running.add(threads.submit(lookingEveryFewHundredSends(done)));

      int[] next = new int[senders];
      var client = new Client(engine, "q");
      for (int i = 1; i <= senders * each; i++) {
        String[] text = client.receive().getText().split(" ");
        assertThat(Integer.parseInt(text[1])).isEqualTo(next[Integer.parseInt(text[0])]++);
        if (i == senders * each / 2) {
          // From here on, commits do not wait for their acknowledgements.
          client.work.runInContainer();
        }
        if (i % 10 == 0) {
          client.work.commit();
        }
      }
      done.set(true);
      for (Future<?> task : running) {
        task.get();
      }
      await().untilAsserted(() -> assertThat(counts()).containsExactly(0L, 0L, 0L));
    } finally {
      done.set(true);
      threads.shutdownNow();
    }
  }

  private Callable<Void> sending(int sender, int count) {
    return () -> {
      SessionWork work = engine.openSession(Session.AUTO_ACKNOWLEDGE, e -> {});
      for (int i = 0; i < count; i++) {
        work.sends().send(List.of(queue), message("q", sender + " " + i, 4, 0, 0));
      }
      return null;
    };
  }

  private Runnable lookingEveryFewHundredSends(AtomicBoolean done) {
    return () -> {
      for (long last = 0; !done.get(); Thread.yield()) {
        if (queue.counters().sent().sum() > last + 700) {
          admin.messages("q", MessageFilter.all(), null, 10);
          last = queue.counters().sent().sum();
        }
      }
    };
  }

  private void assertFull() {
    assertThatThrownBy(() -> send(engine, "q", "over"))
        .isInstanceOf(ResourceAllocationException.class);
  }

  /** Pending, delayed and in flight. */
  private List<Long> counts() {
    QueueStatus status =
        admin.overview().queues().stream()
            .filter(one -> one.name().equals("q"))
            .findFirst()
            .orElseThrow();
    return List.of(status.pending(), status.delayed(), status.inFlight());
  }

  private List<String> browse() throws Exception {
    List<String> texts = new ArrayList<>();
    for (var messages = engine.browse(queue, null); messages.hasNext(); ) {
      texts.add(messages.next().getBody(String.class));
    }
    return texts;
  }
}
