package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.Gates;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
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
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** Limits, errors and settings of drivers, pools and servers that the store must allow for. */
class DriversTest {

  private static List<Claim> claimAll(Engine engine) throws JMSException {
    var request =
        new Claimer.Request(
            engine.lease().owner(),
            10,
            1 << 20,
            Times.NEVER,
            Set.of(),
            0,
            Map.of(),
            false,
            new Semaphore(1));
    return engine.store().messages().claimer(engine.queue("q"), null).claim(request).claims();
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
        var row =
            NewRow.of(TestNodes.newMessage(engine, TestNodes.message("q", "text", 4, 0, 0)), false);
        Function<Rows, RowKey[]> delayedInsert =
            rows -> {
              proxy.freeze();
              CompletableFuture.delayedExecutor(1500, TimeUnit.MILLISECONDS).execute(proxy::thaw);
              return rows.insert(List.of(row), Map.of(), 0, engine.now());
            };
        assertThatThrownBy(() -> RowProbe.table(engine).use(Table.Mode.STATEMENT, delayedInsert))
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
      var settlement = new Settlement(claimAll(engine), Outcome.ACKNOWLEDGE, false);
      boolean written = engine.store().join(application).settle(settlement);
      application.commit();
      assertThat(written).isTrue();
      assertThat(count(engine, "q", State.DELIVERED)).isOne();
    }
  }

  @Test
  void aCommitMayHaveMoreMessagesAndGroupsThanAnArrayOfH2Holds() throws Exception {
    try (var nodes = new TestNodes(TestStore.H2)) {
      Engine engine = nodes.start();
      fill(engine, "q", 2);
      List<RowKey> held = new ArrayList<>();
      claimAll(engine).forEach(claim -> held.add(((Row) claim.message()).key()));
      long queue = engine.queue("q").id();
      long owner = engine.lease().owner();
      List<Long> absent = LongStream.range(1000, 67_000).boxed().toList();
      held.addAll(
          1,
          absent.stream()
              .map(id -> new RowKey(id, null, State.CLAIMED, queue, owner, 0, 1))
              .toList());
      Table table = RowProbe.table(engine);
      int written =
          table.use(
              Table.Mode.TRANSACTION,
              rows -> rows.acknowledge(held, Rows.Remains.ROW, engine.now()));
      List<Gates.Group> groups =
          table.use(
              Table.Mode.READ,
              rows ->
                  rows.gates()
                      .groups(
                          queue, absent.stream().collect(Collectors.toMap(key -> key, key -> 0L))));
      assertThat(written).isEqualTo(2);
      assertThat(groups).isEmpty();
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
