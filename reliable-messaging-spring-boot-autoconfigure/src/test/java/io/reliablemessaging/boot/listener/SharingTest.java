package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Message;
import jakarta.jms.TextMessage;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.transaction.annotation.Transactional;

/** Work spreads over threads and nodes, and a small pool is enough. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.testing.TestStore#databases")
class SharingTest {

  @Parameter TestStore store;

  static class Slow {

    final Map<String, AtomicInteger> byThread = new ConcurrentHashMap<>();

    @JmsListener(destination = "slow", id = "slow")
    void on(String text) throws InterruptedException {
      Thread.sleep(20);
      byThread
          .computeIfAbsent(Thread.currentThread().getName(), name -> new AtomicInteger())
          .incrementAndGet();
    }

    int total() {
      return byThread.values().stream().mapToInt(AtomicInteger::get).sum();
    }
  }

  static class Scripted {

    @Autowired Scripts scripts;

    @JmsListener(destination = "work", id = "work")
    @Transactional
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  private App node(TestDatabase database, Class<?> listener, String concurrency) {
    return new App(Stack.jdbc(store), database)
        .with("spring.jms.listener.auto-startup=false", "rm.defaults.concurrency=" + concurrency)
        .start(listener);
  }

  @Test
  void twoThreadsSplitAWaitingBacklog() {
    try (App app = node(TestDatabase.create(store), Slow.class, "2")) {
      app.sendMany("slow", 150);
      app.container("slow").start();
      app.awaitAcknowledged("slow");

      var shares = app.bean(Slow.class).byThread.values();
      assertThat(shares).hasSize(2).allSatisfy(share -> assertThat(share).hasValueBetween(65, 85));
    }
  }

  @Test
  void twoNodesSplitAWaitingBacklog() {
    TestDatabase database = TestDatabase.create(store);
    try (App one = node(database, Slow.class, "1");
        App two = node(database, Slow.class, "1")) {
      one.sendMany("slow", 150);
      one.container("slow").start();
      two.container("slow").start();
      one.awaitAcknowledged("slow");

      var shares = List.of(one.bean(Slow.class).total(), two.bean(Slow.class).total());
      assertThat(shares).allSatisfy(share -> assertThat(share).isBetween(60, 90));
      two.context.close();
      one.context.close();
    }
  }

  @Test
  void aStuckMessageDoesNotHoldUpThoseBehindIt() {
    TestDatabase database = TestDatabase.create(store);
    var release = new CountDownLatch(1);
    try (App one = node(database, Scripted.class, "1");
        App two = node(database, Scripted.class, "1")) {
      // Quick messages first, so that the node has learnt to claim far ahead.
      one.container("work").start();
      one.sendTogether("work", Collections.nCopies(200, "quick").toArray());
      one.awaitAcknowledged("work");
      one.scripts.on("work0", delivery -> release.await());
      one.sendMany("work", 100);
      App.until(() -> !one.scripts.deliveriesOf("work0").isEmpty());

      two.container("work").start();
      try {
        App.until(() -> one.unacknowledged("work") == 1);
      } finally {
        release.countDown();
      }

      assertThat(IntStream.range(1, 100))
          .allSatisfy(i -> assertThat(two.scripts.deliveriesOf("work" + i)).containsExactly(1));
      two.context.close();
      one.context.close();
    }
  }

  @Test
  void fourConnectionsServeSixteenTransactionalListenersThatSend() {
    try (App app =
        new App(Stack.jdbc(store))
            .withPoolOf(4)
            .with("rm.queues.work.concurrency=16-16", "rm.queues.apart.join-transaction=false")
            .start(Scripted.class)) {
      for (int i = 0; i < 400; i++) {
        app.scripts.on("work" + i, delivery -> writeAndSendInEveryWay(app));
      }

      app.sendMany("work", 400);
      app.awaitAcknowledged("work");

      App.until(() -> app.unacknowledged("after") == 400);
      assertThat(app.written("done")).isEqualTo(400);
      assertThat(app.unacknowledged("joined")).isEqualTo(400);
      assertThat(app.unacknowledged("apart")).isEqualTo(400);
      assertThat(app.scripts.errors).isEmpty();
    }
  }

  private static void writeAndSendInEveryWay(App app) {
    app.write("done");
    app.jms.convertAndSend("joined", "x");
    app.jms.convertAndSend("apart", "x");
    afterCommit(() -> app.jms.convertAndSend("after", "x"));
  }

  @Test
  void theLeaseOutlastsAnExhaustedPool() {
    TestDatabase database = TestDatabase.create(store);
    try (App busy =
            new App(Stack.jdbc(store), database)
                .withPoolOf(1)
                .with("rm.store.lease=1s")
                .start(Scripted.class);
        App judge = new App(Stack.jdbc(store), database).with("rm.store.lease=1s").start()) {
      busy.send(
          "work",
          "long",
          delivery -> {
            judge.jms.setReceiveTimeout(2500);
            Message taken = CompletableFuture.supplyAsync(() -> judge.jms.receive("work")).join();
            busy.write(taken == null ? "kept" : "taken");
          });

      judge.awaitAcknowledged("work");
      assertThat(judge.written("kept")).isOne();
      assertThat(busy.scripts.deliveriesOf("long")).containsExactly(1);
      busy.context.close();
      judge.context.close();
    }
  }
}
