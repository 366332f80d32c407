package io.reliablemessaging.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.internal.store.KeyChange.Kind;
import io.reliablemessaging.internal.store.Labels.Role;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The rows that PostgreSQL reads for keys and fan-outs, among few and among many messages. */
class KeyCostTest extends StoreFixture {

  /** More than it takes for the driver and the server to keep a plan. */
  private static final int ROUNDS = 15;

  private static final int MANY = 20_000;

  @AutoClose private final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  private final JdbcTemplate jdbc = new JdbcTemplate(database.dataSource());
  private final List<Connection> connections = new CopyOnWriteArrayList<>();
  private int lastId;

  @Override
  protected TestDatabase database() {
    return database;
  }

  @Override
  protected DataSource dataSource() {
    return new DriverManagerDataSource(database.url(), database.username(), database.password()) {
      @Override
      public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        connections.add(connection);
        return connection;
      }
    };
  }

  @Test
  void isTheSameWithPlansThatWereMadeForAnEmptyTable() throws SQLException {
    try (Connection application = dataSource().getConnection()) {
      assumeTrue(application.getMetaData().getDatabaseMajorVersion() >= 15, "flushes statistics");
      jdbc.execute("ALTER TABLE rm_message SET (autovacuum_enabled = off)");
      jdbc.execute("VACUUM ANALYZE rm_message");
      Map<String, Long> few = costs(application);

      store(
          IntStream.range(0, MANY)
              .mapToObj(i -> message(++lastId, Role.PLAIN, 1000, lastId, 0))
              .toArray(NewMessage[]::new));
      store(
          IntStream.rangeClosed(lastId - MANY + 1, lastId)
              .mapToObj(id -> message(-id, Role.PLAIN, 0, 0, id))
              .toArray(NewMessage[]::new));
      costs(application)
          .forEach((what, rows) -> assertThat(rows).as(what).isBetween(1L, 2 * few.get(what)));
    }
  }

  private Map<String, Long> costs(Connection application) throws SQLException {
    Map<String, IntConsumer> actions = new LinkedHashMap<>();
    for (Kind kind : List.of(Kind.CANCEL, Kind.RESCHEDULE)) {
      actions.put(
          kind.name(),
          id -> assertThat(store.change(change(id, kind), List.of()).changed()).hasSize(1));
      actions.put(
          kind + " joined",
          id ->
              assertThat(durable.join(application).change(change(id, kind)).changed()).hasSize(1));
    }
    actions.put(
        "replace",
        id -> {
          store(message(id, Role.REPLACEMENT, 1000, 0, 0));
          assertThat(store.upkeep().removeReplaced(queue.id(), List.of(key(id))).changed())
              .hasSize(1);
        });
    actions.put(
        "claim a replacement",
        id -> {
          store(message(id, Role.REPLACEMENT, 0, 0, 0));
          assertThat(drain(claimer)).hasSize(1);
        });
    actions.put(
        "finish a fan-out",
        id -> {
          store(message(-id, Role.PLAIN, 0, 0, id));
          store.change(change(id, Kind.CANCEL), List.of());
          assertThat(store.upkeep().finishFanOuts(queue.id(), List.of((long) id))).isOne();
          assertThat(drain(claimer)).hasSize(1);
        });
    application.setAutoCommit(true);
    Map<String, Long> costs = new LinkedHashMap<>();
    for (Map.Entry<String, IntConsumer> action : actions.entrySet()) {
      long before = rowsRead();
      application.setAutoCommit(false);
      for (int round = 0; round < ROUNDS; round++) {
        store(message(++lastId, Role.PLAIN, 1000, lastId, 0));
        action.getValue().accept(lastId);
        application.commit();
      }
      application.setAutoCommit(true);
      costs.put(action.getKey(), rowsRead() - before);
    }
    return costs;
  }

  private Keys.WideKey key(int id) {
    return Keys.wide(queue.id(), "key" + id);
  }

  private KeyChange change(int id, Kind kind) {
    return new KeyChange(queue, key(id), kind, store.now() + 1000);
  }

  /** The delay is in seconds. */
  private NewMessage message(int id, Role role, long delay, long partOf, long awaits) {
    var labels = new Labels(key(id), role, 0, partOf);
    return new NewMessage(
        null,
        queue.id(),
        4,
        1000 * delay,
        0,
        0,
        null,
        0,
        labels,
        awaits,
        false,
        false,
        0,
        new byte[1]);
  }

  private void store(NewMessage... messages) {
    var append = new Batch.Append(queue, List.of(messages), 0, null, false);
    store.commit(new Batch(List.of(append), List.of(), NODE));
  }

  private long rowsRead() throws SQLException {
    for (Connection connection : connections) {
      if (!connection.isClosed()) {
        try (Statement statement = connection.createStatement()) {
          statement.execute("SELECT pg_stat_force_next_flush()");
        }
      }
    }
    return jdbc.queryForObject(
        """
        SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE relname = 'rm_message')
          + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'rm_message')
        """,
        Long.class);
  }
}
