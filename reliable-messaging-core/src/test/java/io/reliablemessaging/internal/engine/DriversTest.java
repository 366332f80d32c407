package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.sending.Acknowledgement;
import io.reliablemessaging.internal.store.Bounds;
import io.reliablemessaging.internal.store.ClaimedRows.Remains;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Groups;
import io.reliablemessaging.internal.store.Inserts;
import io.reliablemessaging.internal.store.NewRow;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Work;
import io.reliablemessaging.testing.PgBouncer;
import io.reliablemessaging.testing.TcpProxy;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** Limits, errors and settings of drivers, pools and servers that the store must allow for. */
class DriversTest {

  private record Held(QueueEntry queue, long id, String locator, long owner, Remains remains)
      implements Acknowledgement {

    Held(QueueEntry queue, RowKey key, Engine engine) {
      this(queue, key.id(), key.locator(), engine.lease().owner(), Remains.ROW);
    }
  }

  private static List<Held> claimAll(Engine engine) throws JMSException {
    QueueEntry queue = engine.queue("q");
    Database store = engine.durable().database();
    long owner = engine.lease().owner();
    return store.transaction(
        sql -> {
          var rows = ReadyRows.lock(sql, queue.id(), Bounds.NONE, 10, 0, false);
          return ReadyRows.claim(sql, rows, owner, store.now()).stream()
              .map(key -> new Held(queue, key, engine))
              .toList();
        });
  }

  /** The driver's timer runs out while the statement or its answer is on the way. */
  @Test
  void aSendThatMySqlsDriverGivesUpOnMayHaveCommitted() throws Exception {
    try (var nodes = new TestNodes(TestStore.MARIADB);
        TcpProxy proxy = TcpProxy.to(nodes.database);
        TestDatabase distant = nodes.database.through(proxy.port())) {
      DataSource pool =
          distant.dataSource(
              config -> config.setJdbcUrl(config.getJdbcUrl().replace("mariadb", "mysql")));
      try (Engine engine =
          nodes.start(
              pool, settings -> settings.getStore().setStatementTimeout(Duration.ofSeconds(1)))) {
        Database store = engine.durable().database();
        var row = new NewRow(engine.queue("q").id(), 4, 0, 0, 0, null, 0, false, new byte[1]);
        Work<Integer> delayedInsert =
            sql -> {
              proxy.freeze();
              CompletableFuture.delayedExecutor(1500, TimeUnit.MILLISECONDS).execute(proxy::thaw);
              return Inserts.insertUnclaimed(sql, List.of(row), store.now());
            };
        assertThatThrownBy(() -> store.statement(delayedInsert))
            .hasCauseInstanceOf(SQLTimeoutException.class)
            .isInstanceOfSatisfying(
                StoreException.class, e -> assertThat(e.isOutcomeUnknown()).isTrue());
        assertThat(count(engine, "q", State.READY)).isOne();
      }
    }
  }

  @Test
  void anAcknowledgementJoinsAnOlderSnapshotOnMariaDb() throws Exception {
    try (var nodes = new TestNodes(TestStore.MARIADB);
        Connection application = nodes.database.dataSource().getConnection();
        Statement statement = application.createStatement()) {
      Engine engine = nodes.start();
      send(engine, "q", "text");
      statement.execute("SET innodb_snapshot_isolation = ON");
      application.setAutoCommit(false);
      statement.execute("SELECT count(*) FROM rm_queue");
      List<Held> held = claimAll(engine);
      Database store = engine.durable().database();
      int written = store.on(application, sql -> Acknowledgement.write(sql, held, store.now()));
      application.commit();
      assertThat(written).isOne();
    }
  }

  @Test
  void aCommitMayHaveMoreMessagesAndGroupsThanAnArrayOfH2Holds() throws Exception {
    try (var nodes = new TestNodes(TestStore.H2)) {
      Engine engine = nodes.start();
      fill(engine, "q", 2);
      List<Held> held = new ArrayList<>(claimAll(engine));
      QueueEntry queue = engine.queue("q");
      List<Long> absent = LongStream.range(1000, 67_000).boxed().toList();
      held.addAll(
          1,
          absent.stream().map(id -> new Held(queue, new RowKey.Bare(id, null), engine)).toList());
      Database store = engine.durable().database();
      int written = store.transaction(sql -> Acknowledgement.write(sql, held, store.now()));
      int promoted = store.transaction(sql -> Groups.promote(sql, queue.id(), absent));
      assertThat(List.of(written, promoted)).containsExactly(2, 0);
    }
  }

  @Test
  void theProviderReadsCommittedWhateverThePoolsInitialSql() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      String initial = "SET default_transaction_isolation = serializable";
      Engine engine =
          nodes.start(
              nodes.database.dataSource(config -> config.setConnectionInitSql(initial)),
              settings -> {});
      assertThat(isolationOfASend(engine, nodes.database)).isEqualTo("read committed");
    }
  }

  @Test
  void behindAPoolerTheProviderAndTheApplicationKeepTheirIsolationLevels() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      var direct = new JdbcTemplate(nodes.database.dataSource());
      direct.execute(
          "ALTER DATABASE %s SET default_transaction_isolation = serializable"
              .formatted(direct.queryForObject("SELECT current_database()", String.class)));
      try (PgBouncer bouncer = PgBouncer.inFrontOf(nodes.database);
          TestDatabase pooled = nodes.database.through(bouncer.port())) {
        DataSource pool =
            pooled.dataSource(config -> config.addDataSourceProperty("prepareThreshold", "0"));
        try (Engine engine = nodes.start(pool, settings -> {})) {
          assertThat(isolationOfASend(engine, nodes.database)).isEqualTo("read committed");
          assertThat(
                  new JdbcTemplate(pool).queryForObject("SHOW transaction_isolation", String.class))
              .isEqualTo("serializable");
        }
      }
    }
  }

  private static String isolationOfASend(Engine engine, TestDatabase database) throws JMSException {
    var jdbc = new JdbcTemplate(database.dataSource());
    jdbc.execute(
        "ALTER TABLE rm_message ADD isolation text DEFAULT current_setting('transaction_isolation')");
    send(engine, "q", "text");
    return jdbc.queryForObject("SELECT isolation FROM rm_message", String.class);
  }
}
