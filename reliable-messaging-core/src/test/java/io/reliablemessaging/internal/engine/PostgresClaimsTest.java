package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.ID_STEP;
import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.testing.TcpProxy;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.core.JdbcTemplate;

/** Claims, leases and sweeps under what is peculiar to PostgreSQL. */
class PostgresClaimsTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.POSTGRESQL);
  private final JdbcTemplate jdbc = new JdbcTemplate(nodes.database.dataSource());

  @ParameterizedTest
  @NullSource
  @ValueSource(strings = "wanted = 'yes'")
  void aSendThatCommitsLateGoesAheadOfLaterOnes(String selector) throws Exception {
    Engine engine = nodes.start();
    Engine other = nodes.start();
    var client = new Client(engine, "q", selector);
    try (Connection late = nodes.openSend(engine, "late")) {
      for (int round = 0; round < 5; round++) {
        fill(other, "q", 200, "wanted", selector == null ? "yes" : "no");
        send(other, "q", "marker", "wanted", "yes");
        client.drain(selector == null ? 201 : 1);
      }
      late.commit();
    }
    send(engine, "q", "next", "wanted", "yes");
    assertThat(client.drain(2)).containsExactly("late", "next");
  }

  @Test
  void aPauseEndsTheWaitForAClaimThatIsHeldUp() throws Exception {
    Engine engine = nodes.start(settings -> settings.getStore().setMaxConnections(10));
    var client = new Client(engine, "q");
    var receive = new FutureTask<>(client::receiveNoWait);
    var receiver = new Thread(receive);
    try (Connection blocker = nodes.database.dataSource().getConnection();
        var statement = blocker.createStatement()) {
      blocker.setAutoCommit(false);
      statement.execute("LOCK TABLE rm_message IN EXCLUSIVE MODE");
      receiver.start();
      await().until(() -> receiver.getState() == Thread.State.TIMED_WAITING);
      engine.catalog().pause(engine.queue("q"), QueueFlow.RECEIVE, 0);

      // Otherwise the receive waits ten seconds for the claim.
      assertThat(receive.get(7, TimeUnit.SECONDS)).isNull();
    }
  }

  @Test
  void aBoundPassesAnOpenTransactionAndReturnsForIt() throws Exception {
    Engine engine = nodes.start();
    var cursor = new RowProbe.Reader(engine, engine.queue("q").id());
    long lateId;
    try (Connection late = nodes.openSend(engine, "late")) {
      TestNodes.fillSingly(engine, "q", 10);
      lateId = jdbc.queryForObject("SELECT min(id) FROM rm_message", Long.class) - ID_STEP;
      cursor.see(cursor.lockFirst());
      new Client(engine, "q").drain(10);
      assertThat(cursor.advance()).isEqualTo(lateId + 10 * ID_STEP);
      late.commit();
    }
    assertThat(cursor.lockFirst()).extracting(Row::id).containsExactly(lateId);
    assertThat(cursor.findMissed()).isFalse();

    new Client(engine, "q").drain(1);
    cursor.advance();
    jdbc.update(
        "UPDATE rm_message SET state = 0, place = ? WHERE id = ?",
        Places.fresh(4),
        lateId + 4 * ID_STEP);
    assertThat(cursor.lockFirst()).isEmpty();
    assertThat(cursor.findMissed()).isTrue();
    assertThat(cursor.lockFirst()).extracting(Row::id).containsExactly(lateId + 4 * ID_STEP);
  }

  @Test
  void theSafetyNetFindsNothingUnderTrafficWithLateCommits() throws Exception {
    // The safety net's pace follows the poll's.
    Engine engine =
        nodes.start(settings -> settings.getStore().setPollInterval(Duration.ofMillis(1)));
    Engine other = nodes.start();
    var client = new Client(engine, "q");
    var missed = new LongAdder();
    var warnings =
        new AppenderBase<ILoggingEvent>() {
          @Override
          protected void append(ILoggingEvent event) {
            missed.increment();
          }
        };
    warnings.start();
    var cursorLog = (Logger) LoggerFactory.getLogger(Rows.class.getPackageName() + ".Cursor");
    cursorLog.addAppender(warnings);
    Callable<Long> traffic =
        () -> {
          try (Connection late = nodes.openSend(engine, "late")) {
            fill(other, "q", 20);
            fill(engine, "q", 20);
            client.drain(40);
            late.commit();
          }
          assertThat(client.drain(1)).containsExactly("late");
          return missed.sum();
        };

    await()
        .pollInterval(Duration.ofMillis(1))
        .during(Duration.ofSeconds(2))
        .atMost(Duration.ofSeconds(60))
        .until(traffic, found -> found == 0);

    jdbc.update(
        """
    INSERT INTO rm_message (id, state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred)
    VALUES (0, 0, ?, ?, 4, 0, 1, 1, false)
    """,
        engine.queue("q").id(),
        Places.fresh(4));
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> client.receiveNoWait() == null && missed.sum() > 0);
    cursorLog.detachAppender(warnings);
    assertThat(missed.sum()).isOne();
  }

  @Test
  void aClaimTakesNoMoreThanItsLimitWhateverTheStatistics() throws Exception {
    Engine engine = nodes.start();
    send(engine, "q", "first");
    jdbc.execute("ANALYZE rm_message");
    fill(engine, "q", 1000);
    assertThat(new Client(engine, "q").receive().getText()).isEqualTo("first");
    assertThat(count(engine, "q", State.READY)).isEqualTo(1000);
  }

  @Test
  void acknowledgesAMessageThatARewriteOfTheTableMoved() throws Exception {
    Engine engine = nodes.start();
    fill(engine, "q", 3);
    var client = new Client(engine, "q");
    client.receive();
    jdbc.execute("VACUUM FULL rm_message");
    client.work.commit();
    assertThat(client.drain(2)).containsExactly("1", "2");
  }

  @Test
  void aNodeThatWasJudgedDeadCannotAcknowledge() throws Exception {
    Consumer<ReliableMessagingSettings> shortLease =
        settings -> settings.getStore().setLease(Duration.ofSeconds(1));
    try (TcpProxy proxy = TcpProxy.to(nodes.database);
        TestDatabase viaProxy = nodes.database.through(proxy.port());
        Engine silent = nodes.start(viaProxy.dataSource(), shortLease)) {
      Engine other = nodes.start(shortLease);
      send(other, "q", "once");
      var stale = new Client(silent, "q");
      stale.receive();
      proxy.freeze();
      var taker = new Client(other, "q");
      assertThat(taker.receive().getJMSRedelivered()).isTrue();
      proxy.thaw();
      await().until(silent.lease()::isValid);
      assertThatThrownBy(stale.work::commit).isInstanceOf(JMSException.class);
      assertThat(count(other, "q", State.CLAIMED)).isEqualTo(1);
      taker.close();
      assertThat(stale.drain(1)).containsExactly("once");
    }
  }

  @Test
  void recoversAClaimThatItsLivingOwnerKnowsNothingOf() throws Exception {
    Engine engine = nodes.start(settings -> settings.getStore().setLease(Duration.ofSeconds(2)));
    send(engine, "q", "stray");
    jdbc.update("UPDATE rm_message SET state = 4, place = ?", engine.lease().owner());
    assertThat(new Client(engine, "q").receive().getJMSRedelivered()).isTrue();
  }

  @Test
  void recoveryPassesALockedStrayAndCountsNoCrash() throws Exception {
    Engine engine = nodes.start(settings -> settings.getStore().setLease(Duration.ofSeconds(2)));
    TestNodes.fillSingly(engine, "q", 2);
    jdbc.update("UPDATE rm_message SET state = 4, place = ?", engine.lease().owner());
    // As a listener's transaction does whose connection was lost without the server's noticing.
    try (Connection lost = nodes.database.dataSource().getConnection();
        var statement = lost.createStatement()) {
      lost.setAutoCommit(false);
      statement.execute("SELECT FROM rm_message ORDER BY id LIMIT 1 FOR UPDATE");
      assertThat(new Client(engine, "q").receive().getText()).isEqualTo("1");
    }
    assertThat(jdbc.queryForObject("SELECT max(recoveries) FROM rm_message", Long.class)).isZero();
  }

  @Test
  void anotherNodeIsWokenWithoutPolling() throws Exception {
    Engine sender = nodes.start();
    Engine consumer =
        nodes.start(settings -> settings.getStore().setPollInterval(Duration.ofHours(1)));
    var client = new Client(consumer, "q");
    assertThat(client.receiveNoWait()).isNull();
    await().until(sender.lease()::hasPeers);
    send(sender, "q", "hello");
    assertThat(client.receive().getText()).isEqualTo("hello");
  }

  @Test
  void sweepsABacklogThatOneDeleteWouldTimeOutOn() throws Exception {
    Duration timeout = Duration.ofMillis(100);
    Engine engine =
        nodes.start(
            settings -> {
              settings.getStore().setStatementTimeout(timeout);
              settings.getSweeper().setInterval(Duration.ofHours(1));
            });
    // Deleting a row takes a millisecond or more, on any machine.
    jdbc.execute(
        """
        CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN PERFORM pg_sleep(0.001); RETURN OLD; END';
        CREATE TRIGGER slow BEFORE DELETE ON rm_message FOR EACH ROW EXECUTE FUNCTION slow()
        """);
    jdbc.update(
        """
        INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred)
        SELECT 5, ?, 1, 4, 0, 1, 1, false FROM generate_series(1, 300)
        """,
        engine.queue("q").id());
    assertThatThrownBy(
            () -> jdbc.execute("SET LOCAL statement_timeout = 100; DELETE FROM rm_message"))
        .hasMessageContaining("statement timeout");

    assertThat(engine.sweeper().sweep()).isEqualTo(300);
    assertThat(count(engine, "q", State.DELIVERED)).isZero();
    assertThat(engine.sweeper().status().lastError()).isNull();
  }

  @Test
  void oneRefusedMessageDoesNotFailItsNeighbours() throws Exception {
    Engine engine = nodes.start();
    jdbc.execute("ALTER TABLE rm_message ADD CHECK (jms_priority <> 9)");
    ExecutorService senders = Executors.newFixedThreadPool(8);
    List<Future<Boolean>> results = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      Outgoing message = message("q", "text", i % 4 == 0 ? 9 : 4, 0, 0);
      results.add(
          senders.submit(
              () -> {
                try {
                  send(engine, message);
                  return message.priority() == 4;
                } catch (JMSException e) {
                  return message.priority() == 9;
                }
              }));
    }
    for (Future<Boolean> asExpected : results) {
      assertThat(asExpected.get()).isTrue();
    }
    senders.shutdown();
    assertThat(count(engine, "q", State.READY)).isEqualTo(300);
  }
}
