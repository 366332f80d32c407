package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.fillSingly;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.jdbc.SqlProbe;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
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
  private final DurableStore store = engine.store();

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
    NewMessage sent = TestNodes.newMessage(engine, message("q", "undone", 4, 0, 0));
    fillSingly(engine, "q", 3);
    try (Connection application = begin("INSERT INTO rm_gate VALUES (1, 0, 0)");
        var client = new Client(engine, "q")) {
      Savepoint savepoint = application.setSavepoint();
      TestNodes.append(store, application, sent);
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
    List<Row> all = RowProbe.peek(engine, queueId, Bounds.NONE, 30);
    try (Connection rival = begin("SELECT id FROM rm_message ORDER BY id LIMIT 20 FOR UPDATE");
        Connection claim = begin("SELECT 1")) {
      assertThat(lockTwo(claim, queueId)).containsExactly(all.get(20).id(), all.get(21).id());
      List<Row> next =
          RowProbe.table(engine)
              .use(
                  Table.Mode.TRANSACTION,
                  rows ->
                      rows.lockFirst(queueId, Bounds.NONE, 1, 0, Rows.OnLocked.PASS_UNLESS_BUNDLE));
      assertThat(next).extracting(Row::id).containsExactly(all.get(22).id());
      rival.rollback();
    }
  }

  private List<Long> lockTwo(Connection claim, long queueId) {
    List<Row> rows =
        SqlProbe.rows(engine, claim)
            .lockFirst(queueId, Bounds.NONE, 2, 0, Rows.OnLocked.PASS_UNLESS_BUNDLE);
    return rows.stream().map(Row::id).toList();
  }

  @Test
  void aSelectorDoesNotWaitForABundleThatIsBeingAcknowledged() throws Exception {
    fill(engine, "q", 10);
    long queueId = engine.queue("q").id();
    List<Row> matches = RowProbe.peek(engine, queueId, Bounds.NONE, 1);
    try (Connection rival =
        begin("UPDATE rm_message SET state = 4, place = (SELECT id FROM rm_node)")) {
      rival.commit();
    }
    try (Connection listener = begin("SELECT * FROM rm_message ORDER BY id LIMIT 1 FOR UPDATE")) {
      List<Row> locked = RowProbe.lock(engine, matches);
      assertThat(locked).isEmpty();
      listener.rollback();
    }
  }
}
