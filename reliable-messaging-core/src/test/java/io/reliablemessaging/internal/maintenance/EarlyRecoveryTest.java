package io.reliablemessaging.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** The recovery that a node starts as soon as it has judged another dead. */
class EarlyRecoveryTest {

  @Test
  void itsFailureDoesNotReachTheApplicationsHandlerOfUncaughtExceptions() throws Exception {
    List<Throwable> uncaught = new CopyOnWriteArrayList<>();
    Thread.UncaughtExceptionHandler before = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> uncaught.add(failure));
    try (var nodes = new TestNodes(TestStore.H2);
        Connection other = nodes.database.dataSource().getConnection()) {
      NodeStore store =
          nodes.start(all -> all.getStore().setLease(Duration.ofSeconds(1))).store().nodes();
      other.createStatement().execute("ALTER TABLE rm_message RENAME TO elsewhere");

      // Each death gives the recovery after the last one time to fail.
      for (long id : List.of(7L, 8L, 9L)) {
        store.register(new NodeStore.Node(id, "silent", 0, 0));
        await().dontCatchUncaughtExceptions().until(() -> !store.living().contains(id));
      }

      assertThat(uncaught).isEmpty();
    } finally {
      Thread.setDefaultUncaughtExceptionHandler(before);
    }
  }
}
