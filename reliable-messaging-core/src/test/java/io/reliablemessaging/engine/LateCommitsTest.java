package io.reliablemessaging.engine;

import static io.reliablemessaging.engine.TestNodes.fill;
import static io.reliablemessaging.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.Retrieval;
import io.reliablemessaging.engine.TestNodes.Client;
import io.reliablemessaging.store.Cursor;
import io.reliablemessaging.store.Database;
import io.reliablemessaging.store.ReadyRows;
import io.reliablemessaging.store.Row;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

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
      Database database = engine.durable().database();
      long queue = engine.queue("q").id();
      var cursor = new Cursor(database, queue);
      Callable<List<Row>> passAll =
          () -> {
            cursor.settle();
            List<Row> rows =
                database.read(sql -> ReadyRows.peek(sql, queue, cursor.bounds(), 100, 0));
            rows.forEach(row -> cursor.saw(row.place(), row.id()));
            rows.forEach(cursor::pass);
            cursor.publish();
            return rows;
          };
      fill(engine, "q", 10);
      try (Connection late = nodes.openSend(engine, "late")) {
        fill(engine, "q", 5);
        await().until(() -> passAll.call().size() == 5);
        late.commit();
      }
      assertThat(passAll.call()).hasSize(6);
    }
  }
}
