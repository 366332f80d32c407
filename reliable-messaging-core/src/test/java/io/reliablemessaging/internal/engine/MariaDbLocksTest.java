package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.fillSingly;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Bounds;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Inserts;
import io.reliablemessaging.internal.store.NewRow;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What claims lock on InnoDB. A wait for a lock would end in the statement time-out. */
class MariaDbLocksTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.MARIADB);
  private final Engine engine = nodes.start(MariaDbLocksTest::impatient);
  private final Database store = engine.durable().database();

  private static void impatient(ReliableMessagingSettings settings) {
    settings.getStore().setStatementTimeout(Duration.ofSeconds(5));
  }

  private Connection begin(String first) throws SQLException {
    Connection connection = nodes.database.dataSource().getConnection();
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      statement.execute(first);
    }
    return connection;
  }

  @Test
  void aSendThatWasRolledBackToASavepointHoldsUpNobody() throws Exception {
    NewRow row = Sender.row(engine.queue("q"), message("q", "undone", 4, 0, 0), false);
    fillSingly(engine, "q", 3);
    try (Connection application = begin("INSERT INTO rm_gate VALUES (1, 0)");
        var client = new Client(engine, "q")) {
      Savepoint savepoint = application.setSavepoint();
      store.on(application, sql -> Inserts.insertUnclaimed(sql, List.of(row), store.now()));
      assertThat(client.drain(3)).containsExactly("0", "1", "2");
      assertThat(client.receiveNoWait()).isNull();
      application.rollback(savepoint);

      send(nodes.start(MariaDbLocksTest::impatient), "q", "later");
      assertThat(client.drain(1)).containsExactly("later");
    }
  }

  @Test
  void aClaimPassesOverLockedMessagesAndLocksNoMoreThanItTakes() throws Exception {
    fillSingly(engine, "q", 30);
    long queueId = engine.queue("q").id();
    List<Row> all = store.read(sql -> ReadyRows.peek(sql, queueId, Bounds.NONE, 30, 0));
    try (Connection rival = begin("SELECT id FROM rm_message ORDER BY id LIMIT 20 FOR UPDATE");
        Connection claim = begin("SELECT 1")) {
      assertThat(lockTwo(claim, queueId)).containsExactly(all.get(20).id(), all.get(21).id());
      List<Row> next =
          store.transaction(sql -> ReadyRows.lockInTurn(sql, queueId, Bounds.NONE, 1, 0, false));
      assertThat(next).extracting(Row::id).containsExactly(all.get(22).id());
      rival.rollback();
    }
  }

  private List<Long> lockTwo(Connection claim, long queueId) {
    List<Row> rows =
        store.on(claim, sql -> ReadyRows.lockInTurn(sql, queueId, Bounds.NONE, 2, 0, false));
    return rows.stream().map(Row::id).toList();
  }

  @Test
  void aSelectorDoesNotWaitForABundleThatIsBeingAcknowledged() throws Exception {
    fill(engine, "q", 10);
    long queueId = engine.queue("q").id();
    List<Row> matches = store.read(sql -> ReadyRows.peek(sql, queueId, Bounds.NONE, 1, 0));
    try (Connection rival =
        begin("UPDATE rm_message SET state = 4, place = (SELECT id FROM rm_node)")) {
      rival.commit();
    }
    try (Connection listener = begin("SELECT * FROM rm_message ORDER BY id LIMIT 1 FOR UPDATE")) {
      List<Row> locked = store.transaction(sql -> ReadyRows.lock(sql, queueId, matches, 0, false));
      assertThat(locked).isEmpty();
      listener.rollback();
    }
  }
}
