package io.reliablemessaging.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.sending.NewMessages;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.sqlite.ProgressHandler;
import org.sqlite.SQLiteConnection;

/** What the database itself reads to find a message, among few and among many. */
class FindCostTest {

  private static final int FEW = 10_000;
  private static final int MANY = Integer.getInteger("rm.test.find.messages", 60_000);
  private static final long START = 1_700_000_000_000L;
  private static final long GAP_MILLIS = 10;

  private final List<String> ids = new ArrayList<>();

  /** H2 counts no reads. */
  @ParameterizedTest
  @EnumSource(names = {"EMBEDDED", "POSTGRESQL", "MARIADB"})
  void doesNotGrowWithTheStore(TestStore store) throws JMSException {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start();
      fillTo(engine, FEW);
      Map<String, Long> few = costs(engine, store);
      fillTo(engine, MANY);

      costs(engine, store)
          .forEach((by, cost) -> assertThat(cost).as(by).isBetween(1L, 5 * few.get(by) / 2));
    }
  }

  @Test
  void aPlainMessageGetsNoIndexEntryThoughItIsRetained() throws JMSException {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      Engine engine =
          nodes.start(settings -> settings.queue("q").setRetention(Duration.ofHours(1)));
      TestNodes.fillSingly(engine, "q", 3);
      try (var client = new TestNodes.Client(engine, "q")) {
        client.drain(2);
      }

      // An index that has never had an entry is only its first page.
      assertThat(
              new JdbcTemplate(nodes.database.dataSource())
                  .queryForList(
                      "SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = 'rm_message'::regclass AND pg_relation_size(indexrelid) > 8192",
                      String.class))
          .containsExactly("rm_message_pkey");
    }
  }

  /** Each has a key, a correlation id and a row of its own. */
  private void fillTo(Engine engine, int count) throws JMSException {
    QueueEntry queue = engine.queue("q");
    while (ids.size() < count) {
      List<NewMessage> messages = new ArrayList<>();
      for (int i = 0; i < 1000; i++) {
        var message = new RmTextMessage();
        message.setStringProperty("JMS_RM_Key", "order-" + ids.size());
        message.setJMSCorrelationID("request-" + ids.size());
        Outgoing sent = Outgoing.stamp(message, new RmQueue("q"), 2, 4, 0, 0);
        messages.add(NewMessages.own(queue, sent).at(START + GAP_MILLIS * ids.size()));
        ids.add(message.getJMSMessageID());
      }
      var append = new Batch.Append(queue, messages, 0, null, false);
      engine.store().messages().commit(new Batch(List.of(append), List.of(), 0));
    }
  }

  /** Sums over several messages, since PostgreSQL starts from a random sample. */
  private Map<String, Long> costs(Engine engine, TestStore store) {
    var cost = new AtomicLong();
    Inspection measured =
        RowProbe.aroundAll(
                engine.store().messages(),
                (rows, work) -> measure(store, (JdbcRows) rows, work, cost))
            .inspection();
    Map<String, Long> costs = new HashMap<>();
    for (int tenth = 1; tenth < 10; tenth++) {
      int n = ids.size() * tenth / 10;
      Keys.WideKey key = Keys.wide(Keys.of("q"), "order-" + n);
      Map<String, Supplier<Inspection.Matches>> searches =
          Map.of(
              "key", () -> measured.labelled(new HashSet<>(Set.of(key)), 1, 200),
              "correlation id",
                  () ->
                      measured.labelled(
                          new HashSet<>(Set.of(Keys.wide(1, ""))), Keys.of("request-" + n), 200),
              "message id", () -> measured.withId(ids.get(n), START + GAP_MILLIS * n, 0));
      searches.forEach(
          (by, search) -> {
            assertThat(search.get().messages())
                .as(by)
                .singleElement()
                .matches(one -> ids.get(n).equals(MessageCodec.messageId(one.data())));
            costs.merge(by, cost.getAndSet(0), Long::sum);
          });
    }
    return costs;
  }

  /** Adds the steps of SQLite, the pages of PostgreSQL or the rows of MariaDB. */
  private static Object measure(
      TestStore store, JdbcRows rows, Function<Rows, Object> work, AtomicLong cost) {
    if (store == TestStore.EMBEDDED) {
      return rows.sql.call(
          connection -> {
            Connection own = connection.unwrap(SQLiteConnection.class);
            ProgressHandler.setHandler(own, 1, new Steps(cost));
            try {
              return work.apply(rows);
            } finally {
              ProgressHandler.clearHandler(own);
            }
          });
    }
    String query =
        store == TestStore.POSTGRESQL
            ? "SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE relname LIKE 'rm_message%'"
            : "SELECT sum(variable_value) FROM information_schema.session_status WHERE variable_name IN ('HANDLER_READ_KEY', 'HANDLER_READ_NEXT', 'HANDLER_READ_PREV', 'HANDLER_READ_RND_NEXT')";
    cost.addAndGet(-Math.round(Double.parseDouble(rows.sql.command(query).get(0))));
    Object result = work.apply(rows);
    cost.addAndGet(Math.round(Double.parseDouble(rows.sql.command(query).get(0))));
    return result;
  }

  private static final class Steps extends ProgressHandler {
    private final AtomicLong count;

    Steps(AtomicLong count) {
      this.count = count;
    }

    @Override
    protected int progress() {
      count.incrementAndGet();
      return 0;
    }
  }
}
