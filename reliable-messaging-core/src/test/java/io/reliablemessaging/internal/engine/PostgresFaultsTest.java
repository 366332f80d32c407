package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.maintenance.QueueTidying;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Table;
import io.reliablemessaging.testing.PgBouncer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.springframework.jdbc.core.JdbcTemplate;

/** Situations in which queues in a database are known to go wrong. */
class PostgresFaultsTest {

  private final TestNodes nodes = new TestNodes(TestStore.POSTGRESQL);
  private final DataSource dataSource = nodes.database.dataSource();
  private final JdbcTemplate jdbc = new JdbcTemplate(dataSource);
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AfterEach
  void close() {
    threads.shutdownNow();
    nodes.close();
  }

  @Test
  void tenNodesCreateTheSchemaAtOnce() throws Exception {
    Callable<Engine> start =
        () -> nodes.start(settings -> settings.getStore().setMaxConnections(2));
    for (Future<Engine> started : threads.invokeAll(Collections.nCopies(10, start))) {
      send(started.get(), "q", "text");
    }
    assertThat(jdbc.queryForObject("SELECT count(*) FROM rm_message", Long.class)).isEqualTo(10);
  }

  @Test
  void aNodeStartsAndWorksBesideAnUncommittedSend() throws Exception {
    Engine first = nodes.start();
    NewMessage sent = TestNodes.newMessage(first, message("q", "late", 4, 0, 0));
    DurableStore store = first.store();
    try (Connection open = dataSource.getConnection()) {
      open.setAutoCommit(false);
      TestNodes.append(store, open, sent);
      Engine second = nodes.start(settings -> settings.queue("q").setMaxDeliveries(3));
      send(second, "q", "early");
      var client = new Client(second, "q");
      assertThat(client.drain(1)).containsExactly("early");
      open.commit();
      assertThat(client.drain(1)).containsExactly("late");
    }
  }

  @Test
  void aJoinedSendNotifiesNobodyFromTheApplicationsTransaction() throws Exception {
    Engine engine = nodes.start();
    NewMessage sent = TestNodes.newMessage(engine, message("q", "text", 4, 0, 0));
    DurableStore store = engine.store();
    try (Connection connection = dataSource.getConnection();
        var statement = connection.createStatement()) {
      statement.execute("LISTEN rm_wake");
      connection.setAutoCommit(false);
      TestNodes.append(store, connection, sent);
      statement.execute("NOTIFY rm_wake, 'marker'");
      connection.commit();
      assertThat(connection.unwrap(PGConnection.class).getNotifications(10_000))
          .singleElement()
          .satisfies(only -> assertThat(only.getParameter()).isEqualTo("marker"));
    }
  }

  @Test
  void aNodeBehindAPoolerGetsMessagesWithoutNotifications() throws Exception {
    try (PgBouncer pooler = PgBouncer.inFrontOf(nodes.database);
        TestDatabase pooled = nodes.database.through(pooler.port());
        Engine consumer =
            nodes.start(
                pooled.dataSource(pool -> pool.addDataSourceProperty("prepareThreshold", "0")),
                settings -> {})) {
      var client = new Client(consumer, "q");
      assertThat(client.receiveNoWait()).isNull();
      fill(nodes.start(), "q", 50);
      assertThat(client.drain(50)).isEqualTo(StoreContract.numbers(50));
    }
  }

  @Test
  void aSlowConsumerKeepsItsMessageForThreeLeases() throws Exception {
    Duration lease = Duration.ofSeconds(1);
    Engine slow = nodes.start(settings -> settings.getStore().setLease(lease));
    Engine other = nodes.start(settings -> settings.getStore().setLease(lease));
    send(slow, "q", "text");
    var holder = new Client(slow, "q");
    holder.receive();
    assertThat(new Client(other, "q").receive(3 * lease.toMillis())).isNull();
    holder.work.commit();
    assertThat(count(other, "q", State.DELIVERED)).isEqualTo(1);
  }

  @Test
  void messagesFlowInOrderPastAnOldSnapshot() throws Exception {
    Engine engine = nodes.start();
    Engine other = nodes.start();
    var client = new Client(engine, "q");
    try (Connection old = dataSource.getConnection();
        var statement = old.createStatement()) {
      old.setAutoCommit(false);
      old.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      statement.execute("SELECT count(*) FROM rm_message");
      for (int round = 0; round < 3; round++) {
        fill(other, "q", 100);
        assertThat(client.drain(100)).isEqualTo(StoreContract.numbers(100));
      }
    }
  }

  @Test
  void timesDependOnNoZoneAndGoPast2038() throws Exception {
    Engine east = startIn("Pacific/Kiritimati");
    Engine west = startIn("Pacific/Pago_Pago");
    long century = Duration.ofDays(36_500).toMillis();
    send(
        east,
        message("q", "far", 4, 0, century),
        message("q", "in an hour", 4, 0, 3_600_000),
        message("q", "soon", 4, century, 50));
    send(west, message("q", "brief", 4, 3_600_000, 0));
    assertThat(new Client(east, "q").drain(2)).containsExactlyInAnyOrder("brief", "soon");
    assertThat(count(west, "q", State.DELAYED)).isEqualTo(2);
  }

  private Engine startIn(String zone) {
    String setZone = "SET TIME ZONE '" + zone + "'";
    return nodes.start(
        nodes.database.dataSource(pool -> pool.setConnectionInitSql(setZone)), settings -> {});
  }

  @Test
  void aSendWhoseConnectionEndsInTheCommitIsReportedAndNotRepeated() throws Exception {
    Engine engine = nodes.start();
    jdbc.execute(
        """
        CREATE SEQUENCE commits;
        CREATE FUNCTION quit() RETURNS trigger LANGUAGE plpgsql AS
          'BEGIN PERFORM nextval(''commits''), pg_terminate_backend(pg_backend_pid()), pg_sleep(5);
           RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER quit AFTER INSERT ON rm_message INITIALLY DEFERRED
          FOR EACH ROW EXECUTE FUNCTION quit()
        """);
    assertThatThrownBy(() -> send(engine, "q", "text"))
        .isInstanceOfSatisfying(
            JMSException.class,
            e -> {
              assertThat(e.getErrorCode()).isEqualTo("OUTCOME_UNKNOWN");
              // The driver puts the server's last words first, and the lost connection after them.
              var first = (SQLException) e.getCause().getCause();
              assertThat(first.getNextException().getSQLState()).startsWith("08");
            });
    assertThat(jdbc.queryForObject("SELECT last_value FROM commits", Long.class)).isEqualTo(1);
  }

  @Test
  void aServerThatDiesOfADiskErrorLeavesTheOutcomeUnknown() {
    var panic = new SQLException("PANIC: could not fdatasync file", "58030");
    panic.setNextException(new SQLException("An I/O error occurred", "08006"));
    Table table = RowProbe.table(nodes.start());
    assertThatThrownBy(
            () ->
                table.use(
                    Table.Mode.STATEMENT,
                    rows -> {
                      throw new Sql.Failure(panic);
                    }))
        .isInstanceOfSatisfying(
            StoreException.class, e -> assertThat(e.isOutcomeUnknown()).isTrue());
  }

  @Test
  void aSerialQueueWaitsForASuspectThatTheNodeCannotTakeYet() throws Exception {
    Engine engine = nodes.start(settings -> settings.queue("q").setRetrieval(Retrieval.SERIAL));
    send(engine, "other", "suspect");
    fill(engine, "q", 3);
    var ids = jdbc.queryForList("SELECT id FROM rm_message ORDER BY id", Long.class);
    String crash = "UPDATE rm_message SET deliveries = ?, recoveries = ? WHERE id = ?";
    jdbc.update(crash, 2, 2, ids.get(0));
    jdbc.update(crash, 5, 5, ids.get(1));
    jdbc.update(crash, 2, 2, ids.get(2));
    var holder = new Client(engine, "other");
    holder.receive();
    var client = new Client(engine, "q");
    assertThat(client.receiveNoWait()).isNull();
    holder.work.commit();
    assertThat(client.drain(2)).containsExactly("1", "2");
  }

  @Test
  void aSerialQueueParksNothingThatAnotherNodeCouldOvertake() throws Exception {
    Engine engine = nodes.start(settings -> settings.queue("q").setRetrieval(Retrieval.SERIAL));
    fill(engine, "q", 2, "JMS_RM_DeduplicationId", "once");
    fill(engine, "q", 2, "JMSXGroupID", "g");
    var client = new Client(engine, "q");
    client.drain(1);
    client.receive();
    assertThat(count(engine, "q", State.PARKED)).isZero();
  }

  @Test
  void aPrefetchedMessageThatWasReleasedIsNotHandedOut() throws Exception {
    Engine engine = nodes.start();
    TestNodes.fillSingly(engine, "q", 2);
    var client = new Client(engine, "q");
    client.receive();
    client.work.rollback();
    long first = jdbc.queryForObject("SELECT min(id) FROM rm_message", Long.class);
    engine.durable().consumers().holdings().revoke(first);
    assertThat(client.receive().getText()).isEqualTo("1");
  }

  @Test
  void tidyingDoesNotBringBackATemporaryQueueThatIsDeletedMeanwhile() throws Exception {
    Engine engine = nodes.start(settings -> settings.getStore().setLease(Duration.ofHours(1)));
    String name = engine.catalog().createTemporary().name();
    Future<?> tidied;
    try (Connection blocker = dataSource.getConnection();
        var statement = blocker.createStatement()) {
      blocker.setAutoCommit(false);
      statement.execute("LOCK rm_node");
      tidied =
          CompletableFuture.runAsync(
              new QueueTidying(engine.store(), engine.catalog())::run, threads);
      await()
          .until(
              () ->
                  jdbc.queryForObject("SELECT NOT bool_and(granted) FROM pg_locks", Boolean.class));
      engine.catalog().delete(engine.queue(name));
      blocker.commit();
    }
    tidied.get();
    assertThat(engine.catalog().known()).extracting(QueueEntry::name).doesNotContain(name);
  }
}
