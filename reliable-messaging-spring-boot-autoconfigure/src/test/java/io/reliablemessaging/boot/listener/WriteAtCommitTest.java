package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.testing.MariaDbServer;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.Unchecked;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Sends and acknowledgements that wait for the commit share their transaction's every fate. */
class WriteAtCommitTest extends OnEachServer {

  private static final String NOT_WRITTEN =
      "a send or an acknowledgement in it could not be written";

  /** More than pgjdbc runs a statement before it prepares it on the server. */
  private static final int RUNS = 8;

  private static Connection connection() {
    return DataSourceUtils.getConnection(app.jdbc.getDataSource());
  }

  private static void failAStatement() {
    assertThatThrownBy(() -> app.jdbc.update("insert into effect values ('1', ''), ('1', '')"))
        .isInstanceOf(DuplicateKeyException.class);
  }

  private void assertNothingKept() {
    assertThat(app.drain(name)).isEmpty();
    assertThat(app.written(name)).isZero();
  }

  private String ofQueue(String columns) {
    return "select %s from rm_message m join rm_queue q on q.id = m.queue_id where q.name = '%s'"
        .formatted(columns, name);
  }

  @Test
  void savepointsFromStatementsThatWerePreparedBeforeTheSendHold() {
    app.inTransaction(
        () ->
            Unchecked.call(
                () -> {
                  try (PreparedStatement set = connection().prepareStatement("savepoint mark");
                      PreparedStatement back =
                          connection().prepareStatement("ROLLBACK TO SAVEPOINT mark")) {
                    send("before");
                    set.execute();
                    send("undone");
                    back.execute();
                    send("written and undone");
                    app.jdbc.execute("savepoint later");
                    back.execute();
                    send("after");
                    return null;
                  }
                }));

    assertThat(app.drain(name)).containsExactly("before", "after");
  }

  @Test
  void savepointsInABatchHold() {
    app.inTransaction(
        () -> {
          send("before");
          app.jdbc.batchUpdate("delete from effect where id = ''", "savepoint mark");
          send("undone");
          app.jdbc.batchUpdate("delete from effect where id = ''", "rollback to savepoint mark");
        });

    assertThat(app.drain(name)).containsExactly("before");
  }

  @Test
  void aSavepointTakesBackAFailedStatementAndTheSendBeforeIt() {
    app.inTransaction(
        () -> {
          send("before");
          for (String comment : List.of("", "/* route='/orders/{id}' */ ", "-- retry\r\n")) {
            app.jdbc.execute("savepoint mark");
            send("undone");
            failAStatement();
            app.jdbc.execute(comment + "rollback to savepoint mark;");
          }
          send("after");
          app.write(name);
        });

    assertThat(app.drain(name)).containsExactly("before", "after");
    assertThat(app.written(name)).isOne();
  }

  @Test
  void aFailedStatementOrRollbackThatMariaDbGetsOverKeepsTheSend() {
    assumeTrue(stack.store() == TestStore.MARIADB, "PostgreSQL aborts the transaction");
    app.inTransaction(
        () -> {
          send("kept");
          failAStatement();
          assertThatThrownBy(() -> app.jdbc.execute("rollback to savepoint unknown"))
              .isInstanceOf(DataAccessException.class);
        });

    assertThat(app.drain(name)).containsExactly("kept");
  }

  @Test
  void aTransactionThatPostgresqlAbortsAtTheLastMomentFailsItsCommit() {
    assumeTrue(stack.store() == TestStore.POSTGRESQL, "MariaDB carries on after an error");
    var manager = (ConfigurableTransactionManager) app.bean(PlatformTransactionManager.class);
    var usual = new ArrayList<>(manager.getTransactionExecutionListeners());
    // It follows the provider's own listener, so only the database can refuse the commit.
    var last =
        new TransactionExecutionListener() {
          @Override
          public void beforeCommit(TransactionExecution transaction) {
            manager.setTransactionExecutionListeners(usual);
            failAStatement();
          }
        };
    Runnable work =
        () -> {
          send("lost");
          manager.addListener(last);
        };

    assertThatThrownBy(() -> app.inTransaction(work)).hasStackTraceContaining("is aborted");

    assertNothingKept();
  }

  @Test
  void aWriteThatFailsAtTheCommitRollsBackAndSaysWhy() {
    var status = new AtomicInteger(-1);
    Runnable work =
        () -> {
          app.write(name);
          send("good");
          sendRefused();
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void afterCompletion(int outcome) {
                  status.set(outcome);
                }
              });
        };

    assertThatThrownBy(() -> app.inTransaction(work))
        .isNotInstanceOf(DataIntegrityViolationException.class)
        .hasStackTraceContaining(NOT_WRITTEN)
        .hasStackTraceContaining("refused");

    assertThat(status).hasValue(TransactionSynchronization.STATUS_ROLLED_BACK);
    assertNothingKept();
  }

  @Test
  void aConstraintThatFailsAtTheCommitIsReportedAsTheApplicationsOwn() {
    assumeTrue(stack.store() == TestStore.POSTGRESQL, "needs deferred constraints");
    others.execute("create table late (id int unique deferrable initially deferred)");
    Runnable work =
        () -> {
          send("lost");
          app.jdbc.update("insert into late values (1), (1)");
        };

    assertThatThrownBy(() -> app.inTransaction(work))
        .isInstanceOf(DataIntegrityViolationException.class);

    assertNothingKept();
  }

  @Test
  void anEarlyWriteThatFailsStopsTheCommitThoughItIsSwallowed() {
    Runnable work =
        () -> {
          app.write(name);
          sendRefused();
          assertThatThrownBy(() -> app.jdbc.execute("savepoint mark"))
              .isNotInstanceOf(DataIntegrityViolationException.class)
              .hasMessageContaining(NOT_WRITTEN);
        };

    assertThatThrownBy(() -> app.inTransaction(work))
        .hasStackTraceContaining(
            stack.store() == TestStore.MARIADB ? NOT_WRITTEN : "a statement in it failed");

    assertNothingKept();
  }

  @Test
  void aSavepointTakesBackAnEarlyWriteThatFailed() {
    app.inTransaction(
        () -> {
          send("before");
          app.jdbc.execute("savepoint mark");
          sendRefused();
          assertThatThrownBy(() -> app.jdbc.execute("savepoint later"))
              .hasMessageContaining(NOT_WRITTEN);
          app.jdbc.execute("rollback to savepoint mark");
          send("after");
        });

    assertThat(app.drain(name)).containsExactly("before", "after");
  }

  @Test
  void aListenerWhoseSendCannotBeWrittenGetsItsMessageAgain() {
    app.send(
        "in",
        name,
        delivery -> {
          app.write(name);
          send("delivery " + delivery);
          if (delivery == 1) {
            sendRefused();
          }
        });

    app.awaitAcknowledged("in");
    assertThat(app.drain(name)).containsExactly("delivery 2");
    assertThat(app.written(name)).isOne();
  }

  /** The row goes behind the node's back, so only the database can tell. */
  @ParameterizedTest
  @ValueSource(strings = {"in", "deleting"})
  void aListenerThatHasLostItsClaimCommitsNothing(String queue) {
    app.send(
        queue,
        name,
        delivery -> {
          app.write(name);
          send("lost");
          others.update(
              "delete from rm_message where queue_id = (select id from rm_queue where name = ?)",
              queue);
        });

    App.until(() -> !app.scripts.errors.isEmpty());
    assertThat(app.scripts.errors.get(0)).hasStackTraceContaining("rm.store.lease");
    assertNothingKept();
    assertThat(app.unacknowledged(queue)).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"in", "deleting"})
  void aListenerWhoseRowHasMovedIsAcknowledged(String queue) {
    String text = name + "x".repeat(1000);
    app.send(queue, text, delivery -> others.update("update rm_message set attempts = attempts"));

    app.awaitAcknowledged(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1);
    assertThat(app.scripts.errors).isEmpty();
  }

  /** On a new connection the driver spells its COMMIT out. */
  private static void renewTheConnection() {
    app.pool.getHikariPoolMXBean().softEvictConnections();
  }

  @ParameterizedTest
  @EnumSource
  void aConnectionThatIsCutInTheCommitKeepsRowAndMessageOrNeither(Wire.Cut cut) {
    renewTheConnection();
    Runnable work =
        () -> {
          wire.follow(app.jdbc, cut);
          app.write(name);
          send("sent");
        };

    assertThatThrownBy(() -> app.inTransaction(work))
        .satisfies(e -> assertThat(Throwables.getStackTrace(e)).doesNotContain(NOT_WRITTEN));

    int kept = cut == Wire.Cut.ANSWER ? 1 : 0;
    assertThat(app.written(name)).isEqualTo(kept);
    assertThat(app.drain(name)).hasSize(kept);
  }

  @ParameterizedTest
  @EnumSource
  void aListenerWhoseConnectionIsCutInTheCommitHasOneEffect(Wire.Cut cut) {
    renewTheConnection();
    app.send(
        "in",
        name,
        delivery -> {
          if (delivery == 1) {
            wire.follow(app.jdbc, cut);
          }
          app.write(name);
          send("delivery " + delivery);
        });

    App.until(() -> !app.scripts.errors.isEmpty());
    app.awaitAcknowledged("in");
    assertThat(app.written(name)).isOne();
    assertThat(app.drain(name)).containsExactly("delivery " + (cut == Wire.Cut.ANSWER ? 1 : 2));
  }

  /** Writes a row, and gives the round trips from here to the end of the commit. */
  private void countRoundTrips(CompletableFuture<Integer> count) {
    wire.follow(app.jdbc, null);
    app.write(name);
    afterCommit(() -> count.complete(wire.roundTrips()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"in", "deleting"})
  void sendsAndAnAcknowledgementAddNoRoundTripOnPostgresql(String queue) {
    assumeTrue(stack.store() == TestStore.POSTGRESQL, "MariaDB gets one statement at a time");
    int insertAndCommit = 2;
    // The first send on a connection asks which database that is in.
    app.inTransaction(() -> send("first"));
    for (int run = 0; run < RUNS; run++) {
      for (int sends : new int[] {0, 1, 3}) {
        var ofSender = new CompletableFuture<Integer>();
        var ofListener = new CompletableFuture<Integer>();
        Runnable sending = () -> IntStream.range(0, sends).forEach(i -> send("x".repeat(1000)));

        app.inTransaction(
            () -> {
              countRoundTrips(ofSender);
              sending.run();
            });
        app.send(
            queue,
            name,
            delivery -> {
              countRoundTrips(ofListener);
              sending.run();
            });

        assertThat(ofSender).isCompletedWithValue(insertAndCommit);
        assertThat(ofListener).succeedsWithin(App.PATIENCE).isEqualTo(insertAndCommit);
        assertThat(app.unacknowledged(queue)).isZero();
      }
    }
    assertThat(app.unacknowledged(name)).isEqualTo(1 + RUNS * 8);
  }

  @Test
  void manySendsBetweenTheApplicationsStatementsMakeFewRows() {
    assumeTrue(
        stack.store() == TestStore.POSTGRESQL || !MariaDbServer.isMySql(), "MySQL has no bundles");
    List<String> texts = IntStream.range(0, 400).mapToObj(i -> "message " + i).toList();
    app.inTransaction(
        () ->
            texts.forEach(
                text -> {
                  send(text);
                  app.jdbc.queryForList("select count(*) as error_message from effect");
                }));

    assertThat(others.queryForObject(ofQueue("count(*)"), int.class)).isEqualTo(4);
    assertThat(app.drain(name)).isEqualTo(texts);
  }

  @Test
  void aDelayAndATimeToLiveCountFromTheSend() {
    long hour = Duration.ofHours(1).toMillis();
    var lasting = new JmsTemplate(app.jms.getConnectionFactory());
    lasting.setExplicitQosEnabled(true);
    lasting.setDeliveryDelay(hour);
    lasting.setTimeToLive(2 * hour);
    var brief = new JmsTemplate(app.jms.getConnectionFactory());
    brief.setExplicitQosEnabled(true);
    brief.setTimeToLive(100);
    long start = System.currentTimeMillis();
    var sent = new AtomicLong();

    app.inTransaction(
        () -> {
          lasting.convertAndSend(name, "delayed");
          brief.convertAndSend(name + "-brief", "expired");
          sent.set(System.currentTimeMillis());
          App.until(() -> System.currentTimeMillis() > sent.get() + 600);
        });

    // The node only estimates the database's clock.
    Map<String, Object> row = others.queryForMap(ofQueue("m.place, m.expires_at"));
    assertThat(List.of((Long) row.get("place") - hour, (Long) row.get("expires_at") - 2 * hour))
        .allSatisfy(time -> assertThat(time).isBetween(start - 300, sent.get() + 300));
    assertThat(app.drain(name + "-brief")).isEmpty();
  }

  @Test
  void aConnectionThatIsClosedBeforeItsCommitTakesTheSendWithIt() {
    assumeFalse(stack.jpa(), "Hibernate owns the connection");
    Runnable work =
        () -> {
          send("lost");
          Unchecked.call(
              () -> {
                connection().close();
                // The pool's next borrower must not commit it.
                try (Connection next = app.pool.getConnection()) {
                  next.setAutoCommit(false);
                  next.commit();
                  return null;
                }
              });
        };

    assertThatThrownBy(() -> app.inTransaction(work)).hasStackTraceContaining("closed");

    assertNothingKept();
  }
}
