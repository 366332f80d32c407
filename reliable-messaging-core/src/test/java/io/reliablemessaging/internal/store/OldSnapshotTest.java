package io.reliablemessaging.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.IntUnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The blocks that PostgreSQL reads for traffic while a snapshot keeps every deleted row. */
class OldSnapshotTest extends StoreFixture {

  private static final int ROUNDS = 100;

  @AutoClose private final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  private final List<Connection> connections = new CopyOnWriteArrayList<>();
  private final List<Node> nodes = new ArrayList<>();
  private int sent;
  private int acknowledged;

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
  void oneNode() throws SQLException {
    assertLevel(round -> 0, claimer);
  }

  @Test
  void twoNodesThatTakeTurns() throws SQLException {
    assertLevel(round -> round % 2, claimer, store.claimer(queue, null));
  }

  @Test
  void aSecondNodeThatAlwaysComesTooLate() throws SQLException {
    assertLevel(round -> 0, claimer, store.claimer(queue, null));
  }

  @Test
  void aSelectorThatMatchesEverything() throws SQLException {
    assertLevel(round -> 0, selecting(0, text -> true));
  }

  @Test
  void otherTenantsPassTheDrainedBacklogOfABusyOne() throws SQLException {
    var node = new Node(claimer, NODE);
    long[] blocks = new long[2];
    try (Connection old = database.dataSource().getConnection();
        Statement statement = old.createStatement()) {
      assumeTrue(old.getMetaData().getDatabaseMajorVersion() >= 15, "it flushes statistics");
      old.setAutoCommit(false);
      statement.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM rm_message");
      for (int part = 0; part < blocks.length; part++) {
        append(
            Stream.generate(() -> draft("busy").tenant(1))
                .limit(1500 + 6000L * part)
                .toArray(Draft[]::new));
        node.consume();
        append(
            LongStream.range(2 + 20 * part, 22 + 20 * part)
                .mapToObj(n -> draft("small").tenant(n))
                .toArray(Draft[]::new));
        pass(200);
        node.consume();
        long before = blocks();
        append(draft("small").tenant(2));
        node.consume();
        blocks[part] = blocks() - before;
      }
    }
    assertThat(acknowledged).isGreaterThan(9000);
    assertThat(blocks[1]).as(Arrays.toString(blocks)).isLessThan(blocks[0] * 2);
  }

  /** In each round, the node that is {@code first} claims before the others. */
  private void assertLevel(IntUnaryOperator first, Claimer... claimers) throws SQLException {
    nodes.clear();
    sent = 0;
    acknowledged = 0;
    Stream.of(claimers).forEach(own -> nodes.add(new Node(own, NODE + nodes.size())));
    long[] blocks = new long[3];
    try (Connection old = database.dataSource().getConnection();
        Statement statement = old.createStatement()) {
      assumeTrue(old.getMetaData().getDatabaseMajorVersion() >= 15, "it flushes statistics");
      old.setAutoCommit(false);
      statement.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM rm_message");
      for (int part = 0; part < blocks.length; part++) {
        long before = blocks();
        for (int round = 0; round < ROUNDS; round++) {
          send();
          for (int i = 0; i < nodes.size(); i++) {
            nodes.get((first.applyAsInt(round) + i) % nodes.size()).consume();
          }
        }
        blocks[part] = blocks() - before;
      }
    }
    assertThat(acknowledged).isGreaterThan(sent * 9 / 10);
    // An index that gains a level adds a little.
    assertThat(blocks[2]).as(Arrays.toString(blocks)).isLessThan(blocks[1] * 5 / 4);
  }

  private void send() {
    List<Draft> drafts = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      drafts.add(draft("first").group(1 + i));
      drafts.add(draft(sent % 40 == 0 ? "fails" : "second").group(1 + i));
      drafts.add(draft("third").group(1 + i));
      drafts.add(draft("delayed").delay(10));
      drafts.add(draft("fails"));
    }
    sent += drafts.size();
    long dueAt = store.now();
    append(drafts.toArray(Draft[]::new));
    nodes.forEach(node -> node.dueAt = Math.min(node.dueAt, dueAt));
    pass(100);
  }

  private long blocks() throws SQLException {
    for (Connection connection : connections) {
      if (!connection.isClosed()) {
        try (Statement statement = connection.createStatement()) {
          statement.execute("SELECT pg_stat_force_next_flush()");
        }
      }
    }
    return new JdbcTemplate(database.dataSource())
        .queryForObject(
            """
            SELECT sum(heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit)
            FROM pg_statio_user_tables WHERE schemaname = current_schema
            """,
            Long.class);
  }

  /** Claims as a feed would, and fails the first delivery of each message that says so. */
  private final class Node {
    final Claimer own;
    final long id;
    final Set<Long> finished = new HashSet<>();
    long dueAt = Times.NEVER;

    Node(Claimer own, long id) {
      this.own = own;
      this.id = id;
    }

    void consume() {
      for (boolean more = true; more; ) {
        boolean due = dueAt <= store.now();
        Claimer.Result result =
            own.claim(
                new Claimer.Request(
                    id,
                    50,
                    1 << 20,
                    due ? dueAt : Times.NEVER,
                    Set.copyOf(finished),
                    50,
                    Map.of(),
                    true,
                    new Semaphore(1)));
        own.tend();
        dueAt = due ? result.nextDueAt() : dueAt;
        finished.clear();
        finished.addAll(result.finishedGroups());
        process(result.claims());
        more = result.more() || !finished.isEmpty();
      }
    }

    private void process(List<Claim> claims) {
      Set<Long> failed = new HashSet<>();
      Outcome retry = retryIn(10);
      List<Settlement> settlements = new ArrayList<>();
      for (Claim claim : claims) {
        long group = claim.message().groupKey();
        Outcome outcome = Outcome.ACKNOWLEDGE;
        if (group != 0 && failed.contains(group)) {
          outcome = Outcome.GIVE_BACK;
        } else if (texts(List.of(claim)).contains("fails")
            && claim.message().history().deliveries() == 0) {
          outcome = retry;
          failed.add(group);
          nodes.forEach(node -> node.dueAt = Math.min(node.dueAt, retry.dueAt()));
        } else {
          acknowledged++;
        }
        settlements.add(new Settlement(List.of(claim), outcome, false));
        finished.add(group);
      }
      finished.remove(0L);
      store.settle(settlements);
    }
  }
}
