package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.TextMessage;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionTemplate;

/** Bundles that meet other nodes, operators, snapshots and new settings. */
class BundleEdgesTest {

  private static List<String> texts(int from, int to) {
    return IntStream.range(from, to).mapToObj(Integer::toString).toList();
  }

  private static <T> Future<T> inBackground(Callable<T> work) {
    var task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }

  /** Stands for a claim that is under way. */
  private static Connection lockFirstRow(TestNodes nodes) throws SQLException {
    Connection connection = nodes.database.dataSource().getConnection();
    connection.setAutoCommit(false);
    try (var statement = connection.createStatement()) {
      statement.execute("SELECT * FROM rm_message ORDER BY id LIMIT 1 FOR UPDATE");
    }
    return connection;
  }

  /** The client's node has claimed the texts "0" to "9" in one row. Needs a prefetch. */
  private static Client holdingABundle(Engine engine) throws Exception {
    send(engine, "q", "first");
    send(engine, "q", "second");
    fill(engine, "q", 10);
    var client = new Client(engine, "q");
    client.drain(2);
    await().until(() -> count(engine, "q", State.CLAIMED) == 10);
    return client;
  }

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, READ_COMMITTED",
    "POSTGRESQL, REPEATABLE_READ",
    "POSTGRESQL, SERIALIZABLE",
    "MARIADB, REPEATABLE_READ",
    "MARIADB, SERIALIZABLE"
  })
  void aListenersTransactionAcknowledgesPartOfABundle(TestStore store, Isolation isolation)
      throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start(settings -> settings.queue("q").setPrefetch("100"));
      var transaction =
          new TransactionTemplate(new JdbcTransactionManager(nodes.database.dataSource()));
      transaction.setIsolationLevel(isolation.value());
      try (Client client = holdingABundle(engine)) {
        client.receive();
        client.work.prepareForTransaction();
        transaction.executeWithoutResult(
            status -> {
              new JdbcTemplate(nodes.database.dataSource()).execute("SELECT 1");
              client.work.acknowledgeInTransaction();
            });

        assertThat(client.drain(9)).isEqualTo(texts(1, 10));
        assertThat(client.receiveNoWait()).isNull();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void aClaimDoesNotOvertakeABundleThatAnotherNodeIsSplitting(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine one = nodes.start();
      Engine other = nodes.start();
      for (String queue : texts(0, 10)) {
        fill(one, queue, 200);
        try (var first = new Client(one, queue);
            var second = new Client(other, queue)) {
          Future<TextMessage> rival = inBackground(second::receive);
          assertThat(List.of(first.receive().getText(), rival.get().getText()))
              .containsExactlyInAnyOrder("0", "1");
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void aClaimPassesOverABundleThatStaysLocked(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start();
      fill(engine, "q", 110);
      try (Connection frozen = lockFirstRow(nodes);
          var client = new Client(engine, "q")) {
        assertThat(client.drain(10)).isEqualTo(texts(100, 110));
        frozen.rollback();
        assertThat(client.drain(100)).isEqualTo(texts(0, 100));
      }
    }
  }

  @Test
  void timeWithoutClaimsDoesNotCountAsWaitingForABundle() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      Engine engine = nodes.start(settings -> settings.queue("q").setPrefetch("0"));
      try (var client = new Client(engine, "q")) {
        // A consumer's first receive outlasts its time-out until a claim has answered.
        client.receiveNoWait();
        fill(engine, "q", 110);
        try (Connection claim = lockFirstRow(nodes)) {
          assertThat(client.receive(100)).isNull();
          Thread.sleep(1200);
          assertThat(client.receive(100)).isNull();
          claim.rollback();
        }
        assertThat(client.drain(1)).containsExactly("0");
      }
    }
  }

  @Test
  void aFinishedWaitDoesNotCountForALaterLock() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      Engine engine = nodes.start(settings -> settings.queue("q").setPrefetch("0"));
      try (var client = new Client(engine, "q")) {
        client.receiveNoWait();
        fill(engine, "q", 110);
        try (Connection frozen = lockFirstRow(nodes)) {
          assertThat(client.drain(1)).doesNotContain("0").hasSize(1);
          frozen.rollback();
        }
        Thread.sleep(1200);
        try (Connection claim = lockFirstRow(nodes)) {
          assertThat(client.receive(100)).isNull();
          claim.rollback();
        }
        assertThat(client.drain(1)).containsExactly("0");
      }
    }
  }

  @Test
  void aPurgeWaitsForABundleThatAClaimHasLocked() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      Engine engine = nodes.start();
      var admin = new StoreAdmin(engine);
      var jdbc = new JdbcTemplate(nodes.database.dataSource());
      String blocked =
          "SELECT count(*) > 0 FROM pg_stat_activity"
              + " WHERE datname = current_database() AND wait_event_type = 'Lock'";
      fill(engine, "q", 110);
      try (Connection claim = lockFirstRow(nodes)) {
        Future<Long> purged = inBackground(() -> admin.purge("q", MessageFilter.all()));
        await().until(() -> purged.isDone() || jdbc.queryForObject(blocked, Boolean.class));
        claim.rollback();

        assertThat(purged.get()).isEqualTo(110);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EMBEDDED", "POSTGRESQL", "MARIADB"})
  void bundlesKeepTheirOrderThroughARestartAsASerialQueue(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine before = nodes.start();
      fill(before, "q", 10);
      try (var client = new Client(before, "q")) {
        client.drain(1);
      }
      fill(before, "q", 5);
      before.close();

      Engine after = nodes.start(settings -> settings.queue("q").setRetrieval(Retrieval.SERIAL));
      send(after, "q", "last");
      try (var client = new Client(after, "q")) {
        assertThat(client.drain(9)).isEqualTo(texts(1, 10));
        assertThat(client.receive().getText()).isEqualTo("0");
        assertThat(count(after, "q", State.CLAIMED)).isOne();
        client.work.commit();
        assertThat(client.drain(5)).containsExactly("1", "2", "3", "4", "last");
      }
    }
  }
}
