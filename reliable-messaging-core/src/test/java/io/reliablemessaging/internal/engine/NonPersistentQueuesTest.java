package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class NonPersistentQueuesTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.POSTGRESQL);
  private final Engine engine = start();

  private Engine start() {
    return nodes.start(
        settings -> {
          settings.queue("q").setPersistent(false);
          settings.queue("q").setMaxDeliveries(1);
          settings.queue("q").setWhenFull(WhenFull.FAIL);
        });
  }

  @Test
  void liveInThisNodesMemoryAlone() throws Exception {
    fill(engine, "q", 3);
    assertThat(count(engine, "q", State.READY)).isZero();
    assertThat(new Client(engine, "q").drain(2)).containsExactly("0", "1");
    engine.close();
    assertThat(new Client(start(), "q").receiveNoWait()).isNull();
  }

  @Test
  void showASendThatHasReturnedToAReceiveThatDoesNotWait() throws Exception {
    var client = new Client(engine, "q");
    SessionWork untransacted = engine.openSession(Session.AUTO_ACKNOWLEDGE, e -> {});
    for (String text : StoreContract.numbers(200)) {
      untransacted.sends().send(List.of(engine.queue("q")), message("q", text, 4, 0, 0));
      assertThat(client.receiveNoWait().getText()).isEqualTo(text);
      client.work.commit();
    }
  }

  @Test
  void holdSixtyFourMegabytes() throws Exception {
    String text = "x".repeat(10 << 20);
    for (int i = 0; i < 6; i++) {
      send(engine, "q", text);
    }
    assertThatThrownBy(() -> send(engine, "q", text))
        .isInstanceOf(ResourceAllocationException.class);
  }

  @Test
  void deadLetterFailuresDurablyAndDiscardWhatExpires() throws Exception {
    send(engine, message("q", "expires", 4, 1, 5), message("q", "fails", 4, 0, 10));
    var client = new Client(engine, "q");
    assertThat(client.receive().getText()).isEqualTo("fails");
    client.work.failWith(Failure.counted(new IllegalStateException("no")));
    client.work.rollback();
    engine.close();

    var deadLetters = new Client(start(), "DLQ");
    TextMessage dead = deadLetters.receive();
    assertThat(dead.getText()).isEqualTo("fails");
    assertThat(dead.getStringProperty("JMS_RM_OriginalQueue")).isEqualTo("q");
    assertThat(dead.getStringProperty("JMS_RM_LastError")).endsWith(": no");
    assertThat(deadLetters.receiveNoWait()).isNull();
  }

  @Test
  void takeASendOnlyWhenItsTransactionCommits() throws Exception {
    var transactions = new TransactionTemplate(new JdbcTransactionManager(engine.dataSource()));
    for (String outcome : List.of("rollback", "commit")) {
      transactions.executeWithoutResult(
          status -> {
            assertThatNoException().isThrownBy(() -> send(engine, "q", outcome));
            if (outcome.equals("rollback")) {
              status.setRollbackOnly();
            }
          });
    }
    assertThat(new Client(engine, "q").drain(1)).containsExactly("commit");
  }
}
