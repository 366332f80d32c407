package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.BodiesContract;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.testing.MariaDbServer;
import io.reliablemessaging.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** MariaDB with a binary log, where bodies have a table of their own. */
class BinaryLogTest extends StoreContract {

  /** Annotations would repeat each INSERT's text, and only a privileged session can stop them. */
  @AutoClose
  private static final MariaDbServer SERVER =
      MariaDbServer.start(
          Map.of("log-bin", "log", "binlog-format", "ROW", "binlog-annotate-row-events", "OFF"),
          Map.of());

  private static final String LARGE = "x".repeat(20_000);

  private final JdbcTemplate jdbc = new JdbcTemplate(nodes.database.dataSource());

  BinaryLogTest() {
    super(SERVER.createDatabase());
  }

  @Nested
  class Bodies extends BodiesContract {

    @Override
    protected TestDatabase database() {
      return nodes.database;
    }

    @Test
    void anImmediateDeletionThatFailsHalfWayKeepsTheBody() {
      configure(settings -> settings.setDeletion(Deletion.IMMEDIATE));
      append(LARGE);
      List<Claim> claims = claim(1);
      jdbc.execute(
          "CREATE TRIGGER refuse BEFORE DELETE ON rm_message FOR EACH ROW SIGNAL SQLSTATE '45000'");
      try {
        assertThatThrownBy(() -> settle(Outcome.ACKNOWLEDGE, claims))
            .isInstanceOf(StoreException.class);
      } finally {
        jdbc.execute("DROP TRIGGER refuse");
      }

      settle(Outcome.GIVE_BACK, claims);
      assertThat(texts(claim(1))).containsExactly(LARGE);
    }

    @Test
    void anImmediateDeletionInAnOpenTransactionHoldsUpNoSender() throws SQLException {
      configure(settings -> settings.setDeletion(Deletion.IMMEDIATE));
      append(LARGE, "small");
      List<Claim> claims = claim(2);
      try (Connection application = nodes.database.dataSource().getConnection()) {
        application.setAutoCommit(false);
        durable.join(application).settle(new Settlement(claims, Outcome.ACKNOWLEDGE, true));

        append(LARGE);
        application.rollback();
      }

      settle(Outcome.GIVE_BACK, claims);
      assertThat(texts(claim(9))).containsExactly(LARGE, "small", LARGE);
    }
  }

  @Test
  void theLogHoldsALargeBodyOnlyWhenItIsSentAndWhenItIsSwept() throws Exception {
    Engine engine = start(settings -> settings.getSweeper().setInterval(Duration.ofHours(1)));
    send(engine, "q", "first");
    long before = logBytes();

    for (int i = 0; i < 50; i++) {
      send(engine, "q", LARGE);
    }
    assertThat(new Client(engine, "q").drain(51)).endsWith(LARGE);
    engine.sweeper().sweep();

    assertThat(count(engine, "q", State.DELIVERED)).isZero();
    double times = (logBytes() - before) / (50.0 * LARGE.length());
    assertThat(times).isBetween(1.0, 2.5);
  }

  @Test
  void bodiesStayInTheirRowsWhileANodeOfFormatOneIsRegistered() throws Exception {
    start(settings -> {}).close();
    jdbc.update(
        "INSERT INTO rm_node (id, host, started_at, lease_until) VALUES (7, 'old', 0, ?)",
        Long.MAX_VALUE);
    Engine engine = start(settings -> {});
    send(engine, "q", LARGE);
    assertThat(bodies()).isZero();

    jdbc.update("DELETE FROM rm_node WHERE id = 7");
    await()
        .until(
            () -> {
              send(engine, "q", LARGE);
              return bodies() > 0;
            });
    assertThat(new Client(engine, "q").drain(2)).containsOnly(LARGE);
  }

  private long bodies() {
    return jdbc.queryForObject("SELECT count(*) FROM rm_message_data", Long.class);
  }

  private long logBytes() {
    return jdbc.query("SHOW BINARY LOGS", (row, i) -> row.getLong(2)).stream()
        .mapToLong(size -> size)
        .sum();
  }
}
