package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Table;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** Sends that stay uncommitted, on the databases that do not name their open transactions. */
class LateCommitsTest {

  @ParameterizedTest
  @CsvSource({"MARIADB,", "MARIADB, wanted = 'yes'", "H2,", "H2, wanted = 'yes'"})
  void aSerialQueueNeitherWaitsForOneNorLosesIt(TestStore store, String selector) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start(settings -> settings.queue("q").setRetrieval(Retrieval.SERIAL));
      var client = new Client(engine, "q", selector);
      try (Connection late = nodes.openSend(engine, "late")) {
        fill(engine, "q", selector == null ? 0 : 100, "wanted", "no");
        fill(engine, "q", 3, "wanted", "yes");
        assertThat(client.drain(3)).containsExactly("0", "1", "2");
        late.commit();
      }
      send(engine, "q", "next", "wanted", "yes");
      assertThat(client.drain(2)).containsExactly("late", "next");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "H2"})
  void aCursorStopsJustBelowOne(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start();
      Callable<List<Row>> passAll = passing(engine);
      fill(engine, "q", 10);
      try (Connection late = nodes.openSend(engine, "late")) {
        fill(engine, "q", 5);
        await().until(() -> passAll.call().size() == 5);
        late.commit();
      }
      assertThat(passAll.call()).hasSize(6);
    }
  }

  /** The first row waits for a gap lock, when the second has its id but is not written. */
  @Test
  void aCursorWaitsForAnInsertThatIsHeldUpOnMariaDb() throws Exception {
    try (var nodes = new TestNodes(TestStore.MARIADB);
        Connection blocker = nodes.database.dataSource().getConnection();
        Statement statement = blocker.createStatement()) {
      Engine engine = nodes.start();
      send(engine, message("other", "", 9, 0, 0), message("other", "", 0, 0, 0));
      blocker.setAutoCommit(false);
      statement.execute(
          """
          SELECT id FROM rm_message FORCE INDEX (by_place)
          WHERE state = 0 AND queue_id = %d AND place = %d FOR UPDATE
          """
              .formatted(Keys.of("other"), Places.fresh(4)));
      var jdbc = new JdbcTemplate(nodes.database.dataSource());
      String waiting =
          """
          SELECT id FROM information_schema.processlist
          WHERE db = database() AND state = 'Update' AND time_ms > 50
          """;
      assertNotPassed(engine, () -> !jdbc.queryForList(waiting).isEmpty(), blocker::rollback);
    }
  }

  /** A column's default, which holds up the second row between getting its id and being written. */
  public static final class Stall {

    private static final AtomicInteger ROWS = new AtomicInteger();
    private static final Semaphore GO = new Semaphore(0);

    public static boolean stall() throws InterruptedException {
      return ROWS.incrementAndGet() != 2 || GO.tryAcquire(1, TimeUnit.MINUTES);
    }
  }

  @Test
  @Tag("soak")
  void aCursorWaitsForAnInsertThatIsHeldUpOnH2() throws Exception {
    try (var nodes = new TestNodes(TestStore.H2)) {
      Engine engine = nodes.start();
      var jdbc = new JdbcTemplate(nodes.database.dataSource());
      jdbc.execute("CREATE ALIAS stall FOR '" + Stall.class.getName() + ".stall'");
      jdbc.execute("ALTER TABLE rm_message ADD stalled boolean DEFAULT stall()");
      assertNotPassed(engine, Stall.GO::hasQueuedThreads, Stall.GO::release);
    }
  }

  private static void assertNotPassed(Engine engine, Callable<Boolean> isHeldUp, AutoCloseable hold)
      throws Exception {
    Callable<List<Row>> passAll = passing(engine);
    List<NewRow> rows = List.of(row(engine, "other"), row(engine, "q"));
    var late =
        CompletableFuture.runAsync(
            () ->
                RowProbe.table(engine)
                    .use(
                        Table.Mode.TRANSACTION,
                        table -> table.insert(rows, Map.of(), 0, engine.now())));
    try (hold) {
      await().until(isHeldUp);
      fill(engine, "q", 5);
      await().during(Duration.ofMillis(2400)).until(() -> passAll.call().size() == 5);
    }
    late.join();
    assertThat(passAll.call()).hasSize(6);
  }

  private static NewRow row(Engine engine, String queue) throws JMSException {
    return NewRow.of(
        new NewMessage(
            null,
            engine.queue(queue).id(),
            4,
            0,
            0,
            0,
            null,
            0,
            Labels.NONE,
            0,
            false,
            false,
            0,
            new byte[1]),
        false);
  }

  private static Callable<List<Row>> passing(Engine engine) throws JMSException {
    return new RowProbe.Reader(engine, engine.queue("q").id())::passAll;
  }
}
