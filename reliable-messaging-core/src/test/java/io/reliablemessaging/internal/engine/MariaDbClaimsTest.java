package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** What is peculiar to MariaDB and MySQL. */
class MariaDbClaimsTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.MARIADB);
  private final JdbcTemplate jdbc = new JdbcTemplate(nodes.database.dataSource());

  @Test
  void namesKeepTheirCaseAndAccentsInALatinDatabase() throws Exception {
    jdbc.execute("ALTER DATABASE CHARACTER SET latin1 COLLATE latin1_swedish_ci");
    List<String> names = List.of("cafe", "Cafe", "café", "注文📦");
    Engine sender = nodes.start();
    for (String name : names) {
      send(sender, name, name);
    }
    Engine receiver = nodes.start();
    for (String name : names) {
      assertThat(receiver.queue(name).name()).isEqualTo(name);
      assertThat(new Client(receiver, name).drain(1)).containsExactly(name);
    }
  }

  @Test
  void aCommitMayExceedThePacketLimitButAMessageMayNot() throws Exception {
    int limit = jdbc.queryForObject("SELECT @@max_allowed_packet", Integer.class);
    Engine engine = nodes.start();
    // A quote is sent as two bytes.
    assertThatThrownBy(() -> send(engine, "q", "'".repeat(limit / 2)))
        .isInstanceOf(JMSException.class)
        .hasMessageContaining("max_allowed_packet is " + limit);

    String large = "x".repeat(limit * 2 / 3);
    send(engine, message("q", large, 4, 0, 0), message("q", large, 4, 0, 0));
    assertThat(new Client(engine, "q").drain(2)).allMatch(large::equals);
    assertThat(count(engine, "q", State.READY)).isZero();
  }

  @Test
  void aSendThatIsBlockedEndsWithTheStatementTimeout() throws Exception {
    Engine engine =
        nodes.start(settings -> settings.getStore().setStatementTimeout(Duration.ofSeconds(1)));
    send(engine, "q", "before");
    try (Connection blocker = nodes.database.dataSource().getConnection();
        Statement statement = blocker.createStatement()) {
      statement.execute("LOCK TABLES rm_message READ");
      assertThatThrownBy(() -> send(engine, "q", "blocked"))
          .isInstanceOfSatisfying(
              JMSException.class, e -> assertThat(e.getErrorCode()).isEqualTo("STORE_FAILED"))
          .hasMessageContaining("max_statement_time");
      statement.execute("UNLOCK TABLES");
    }
    send(engine, "q", "after");
    assertThat(new Client(engine, "q").drain(2)).containsExactly("before", "after");
  }

  @Test
  void soDoesOneToAnotherSystem() throws Exception {
    nodes.start(
        settings -> {
          settings.setSystemName("billing");
          settings.queue("in").setKind(QueueKind.SHARED_RECEIVE);
        });
    Engine shop =
        nodes.start(
            settings -> {
              settings.getStore().setStatementTimeout(Duration.ofSeconds(1));
              settings.queue("out").setKind(QueueKind.SHARED_SEND);
              settings.queue("out").getTarget().setSystem("billing");
              settings.queue("out").getTarget().setQueue("in");
            });
    send(shop, "out", "before");
    try (Connection blocker = nodes.database.dataSource().getConnection();
        Statement statement = blocker.createStatement()) {
      statement.execute("LOCK TABLES billing_message READ");
      Throwable failure = catchThrowable(() -> send(shop, "out", "blocked"));
      statement.execute("UNLOCK TABLES");
      assertThat(failure).hasMessageContaining("max_statement_time");
    }
  }

  @Test
  void noStatementReadsThroughABacklogWhateverTheStatistics() throws Exception {
    Engine engine = nodes.start(settings -> settings.getSweeper().setInterval(Duration.ofHours(1)));
    send(engine, "q", "first");
    jdbc.execute("ALTER TABLE rm_message STATS_AUTO_RECALC = 0");
    jdbc.execute("ANALYZE TABLE rm_message");
    fill(engine, "grouped", 1500, "JMSXGroupID", "one");
    var grouped = new Client(engine, "grouped");
    grouped.receive();
    assertThat(new Client(engine, "grouped").receiveNoWait()).isNull();
    assertThat(count(engine, "grouped", State.PARKED)).isEqualTo(1499);
    grouped.work.commit();
    jdbc.update(
        """
        INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred, data)
        SELECT state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred, data
        FROM rm_message, seq_1_to_30000 WHERE queue_id = ?
        """,
        engine.queue("q").id());
    var batch = new Client(engine, "q");
    for (int i = 0; i < 1200; i++) {
      batch.receive();
    }

    long before = rowsRead();
    batch.work.commit();
    batch.drain(20);
    grouped.drain(20);
    assertThat(new Client(engine, "q", "JMSCorrelationID = 'none'").receiveNoWait()).isNull();
    assertThat(engine.sweeper().sweep()).isEqualTo(1241);
    assertThat(rowsRead() - before).isLessThan(20_000);
  }

  @Test
  void aNodesFirstSendReadsNoBacklog() throws Exception {
    Engine filler = nodes.start();
    send(filler, "q", "first");
    filler.close();
    jdbc.update(
        """
        INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred, data)
        SELECT state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred, data
        FROM rm_message, seq_1_to_30000
        """);
    Engine engine = nodes.start();

    long before = rowsRead();
    send(engine, "q", "next");
    assertThat(rowsRead() - before).isLessThan(10_000);
  }

  private long rowsRead() {
    return jdbc.queryForObject(
        """
        SELECT sum(variable_value) FROM information_schema.global_status
        WHERE variable_name IN ('HANDLER_READ_NEXT', 'HANDLER_READ_PREV', 'HANDLER_READ_RND_NEXT')
        """,
        Long.class);
  }
}
