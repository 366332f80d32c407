package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** InnoDB's gap locks make a nearly empty queue the likeliest place for a deadlock. */
class MariaDbContentionTest {

  private static final int EACH = 100;

  private final TestNodes nodes = new TestNodes(TestStore.MARIADB);
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AfterEach
  void close() {
    threads.shutdownNow();
    nodes.close();
  }

  @Test
  void claimsAndSweepsDoNotDeadlockWithTransactionalSenders() throws Exception {
    long before = deadlocks();
    List<Callable<Void>> tasks = new ArrayList<>();
    for (Engine engine : List.of(nodes.start(), nodes.start(), nodes.start())) {
      tasks.add(() -> sendInTransactions(engine));
      tasks.add(() -> receiveAndSweep(engine));
    }
    for (Future<Void> task : threads.invokeAll(tasks)) {
      task.get();
    }
    assertThat(deadlocks()).isEqualTo(before);
  }

  private Void sendInTransactions(Engine engine) throws Exception {
    DurableStore store = engine.store();
    NewMessage sent = TestNodes.newMessage(engine, message("q", "text", 4, 0, 0));
    try (Connection connection = nodes.database.dataSource().getConnection()) {
      connection.setAutoCommit(false);
      for (int i = 0; i < 2 * EACH; i++) {
        TestNodes.append(store, connection, sent);
        if (i % 2 == 1) {
          connection.commit();
        }
      }
    }
    return null;
  }

  private Void receiveAndSweep(Engine engine) throws Exception {
    try (var client = new Client(engine, "q")) {
      for (int i = 0; i < EACH; i++) {
        client.drain(2);
        engine.sweeper().sweep();
        assertThat(engine.sweeper().status().lastError()).isNull();
      }
    }
    return null;
  }

  private long deadlocks() {
    return new JdbcTemplate(nodes.database.dataSource())
        .queryForObject("SHOW GLOBAL STATUS LIKE 'Innodb_deadlocks'", (row, n) -> row.getLong(2));
  }
}
