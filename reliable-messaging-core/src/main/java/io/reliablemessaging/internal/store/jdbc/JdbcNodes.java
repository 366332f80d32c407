package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.NodeStore.WakeUp;
import io.reliablemessaging.internal.store.jdbc.ServerDatabase.Reserved;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables of nodes and their reports.
 *
 * @param own the reserved connection, if that is the one to use
 */
record JdbcNodes(Database database, @Nullable Reserved own) implements NodeStore {

  private <T> T run(Mode mode, Function<Sql, T> work) {
    return own != null ? own.run(work) : database.run(mode, work);
  }

  @Override
  public NodeStore reserved() {
    return database instanceof ServerDatabase server
        ? new JdbcNodes(server, server.reserved)
        : this;
  }

  @Override
  public long readTime() {
    return run(Mode.READ, database::readTime);
  }

  @Override
  public void register(Node node) {
    run(
        Mode.STATEMENT,
        sql ->
            sql.update("insert-node", node.id(), node.host(), node.startedAt(), node.leaseUntil()));
  }

  @Override
  public boolean renew(long id, long leaseUntil) {
    return run(Mode.STATEMENT, sql -> sql.update("renew-node", id, leaseUntil)) == 1;
  }

  @Override
  public List<Node> all() {
    return run(Mode.READ, sql -> sql.list("nodes", JdbcNodes::read));
  }

  static Node read(ResultSet row) throws SQLException {
    return new Node(row.getLong(1), row.getString(2), row.getLong(3), row.getLong(4));
  }

  @Override
  public boolean remove(long id, long lapsedBefore) {
    return run(Mode.STATEMENT, sql -> sql.update("delete-node", id, lapsedBefore)) == 1;
  }

  /** See {@link Schema} for why the revision tells. */
  @Override
  public boolean wasEmptiedSince(long time) {
    return run(Mode.READ, sql -> sql.number("revision", Long.MAX_VALUE)) / 1000 >= time;
  }

  @Override
  public void wakeUp(@Nullable String system, WakeUp wakeUp) {
    if (hasWakeUps()) {
      String payload =
          Stream.concat(Stream.of(wakeUp.node()), wakeUp.queueIds().stream())
              .map(String::valueOf)
              .collect(Collectors.joining(" "));
      run(
          Mode.STATEMENT,
          sql -> sql.strings("wake-up", sql.inSystem(system).statements().channel(), payload));
    }
  }

  @Override
  public List<WakeUp> awaitWakeUps(long millis) {
    return Objects.requireNonNull(own).awaitWakeUps(millis).stream()
        .flatMap(JdbcNodes::parse)
        .toList();
  }

  /** Anyone in the database can notify, so what is not a wake-up is ignored. */
  private static Stream<WakeUp> parse(String payload) {
    try {
      List<Long> numbers = Arrays.stream(payload.split(" ", -1)).map(Long::valueOf).toList();
      return Stream.of(new WakeUp(numbers.get(0), numbers.subList(1, numbers.size())));
    } catch (NumberFormatException e) {
      return Stream.empty();
    }
  }

  @Override
  public boolean hasWakeUps() {
    return database.statements.has("wake-up");
  }

  @Override
  public boolean isListening() {
    return database instanceof ServerDatabase server && server.reserved.isListening();
  }

  /** A node's first report also clears away those of nodes that are gone. */
  @Override
  public void report(long node, byte[] report) {
    if (run(Mode.STATEMENT, sql -> sql.update("update-report", node, report)) == 0) {
      for (long gone : run(Mode.READ, sql -> sql.numbers("reports-of-dead-nodes"))) {
        run(Mode.STATEMENT, sql -> sql.update("delete-report", gone));
      }
      run(Mode.STATEMENT, sql -> sql.insertIfAbsent("insert-report", node, report));
    }
  }

  @Override
  public Map<Node, byte[]> reports() {
    Sql.Reader<byte[]> report = row -> Objects.requireNonNullElse(row.getBytes(5), new byte[0]);
    return run(Mode.READ, sql -> sql.map("reports", JdbcNodes::read, report, database.now()));
  }
}
