package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.failCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Transactions inside, around and beside a listener's own, and listeners that have none. */
class ListenerTransactionsTest extends WithListenerPerRule {

  @Test
  void aNewTransactionInsideTheListenerKeepsItsSendsButAcknowledgesNothing() {
    TransactionTemplate inner = app.transaction();
    inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          inner.executeWithoutResult(status -> app.jms.convertAndSend("audit", "try " + delivery));
          if (delivery == 1) {
            throw new IllegalStateException("first");
          }
        });

    assertOneEffect("required", 1, 2);
    assertThat(app.drain("audit")).containsExactly("try 1", "try 2");
  }

  @Test
  void aSendWithTheTransactionSuspendedCommitsByItself() {
    TransactionTemplate suspended = app.transaction();
    suspended.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    app.send(
        "required",
        text,
        delivery -> {
          suspended.executeWithoutResult(status -> app.jms.convertAndSend(text, "audit"));
          if (delivery == 1) {
            throw new IOException("rolls back");
          }
        });

    app.awaitAcknowledged("required");
    assertThat(app.drain(text)).containsExactly("audit", "audit");
  }

  @Test
  void aRetryAroundTheTransactionGetsAFreshOneEachTime() {
    var attempts = new AtomicInteger();
    app.send(
        "retrying",
        text,
        delivery -> {
          writeAndSend();
          if (attempts.incrementAndGet() == 1) {
            throw new IllegalStateException("first");
          } else if (attempts.get() == 2) {
            failCommit();
          }
        });

    assertOneEffect("retrying", 1, 1, 1);
    assertThat(app.scripts.errors).isEmpty();
  }

  @Test
  void aConflictBetweenSerializableListenersCostsNoAttempt() {
    assumeTrue(stack.store() != TestStore.H2, "H2 lets both commit");
    var bothHaveRead = new CyclicBarrier(2);
    Scripts.Script readThenWrite =
        delivery -> {
          app.jdbc.queryForList("select * from effect where name = ?", text);
          if (delivery == 1) {
            bothHaveRead.await(App.PATIENCE.toSeconds(), TimeUnit.SECONDS);
          }
          app.write(text);
        };

    app.send("serializable", text + "a", readThenWrite);
    app.send("serializable", text + "b", readThenWrite);

    app.awaitAcknowledged("serializable");
    assertThat(app.written(text)).isEqualTo(2);
    assertThat(app.scripts.errors).isNotEmpty();
  }

  @Test
  void concurrentSerializableListenersWriteEachMessageOnce() {
    for (int i = 0; i < 40; i++) {
      app.scripts.on("serializable" + i, delivery -> writeAndSend());
    }

    app.sendMany("serializable", 40);

    app.awaitAcknowledged("serializable");
    assertThat(app.written(text)).isEqualTo(40);
    assertThat(app.unacknowledged(out)).isEqualTo(40);
  }

  @Test
  void aPlainListenerHoldsNoConnectionAndNeitherDoIdleOnes() {
    var borrowed = new CompletableFuture<Integer>();
    app.send(
        "plain",
        text,
        delivery -> borrowed.complete(app.pool.getHikariPoolMXBean().getActiveConnections()));

    assertThat(borrowed).succeedsWithin(App.PATIENCE).isEqualTo(0);
  }

  @Test
  void aTransactionThatAPlainListenerCallsDoesNotAcknowledge() {
    app.send(
        "plain",
        text,
        delivery -> {
          app.inTransaction(this::writeAndSend);
          if (delivery == 1) {
            throw new IllegalStateException("first");
          }
        });

    app.awaitAcknowledged("plain");
    assertThat(app.written(text)).isEqualTo(2);
    assertThat(app.drain(out)).containsExactly("sent", "sent");
  }
}
