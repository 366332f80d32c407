package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.store.ShardRoute;
import io.reliablemessaging.internal.store.ShardStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/**
 * A shard's store, which has the shard's name in {@code rm_schema}.
 *
 * @param schema what {@link #schemaOf} gave for the shard's route
 */
record JdbcShard(ServerDatabase database, ShardRoute route, String schema) implements ShardStore {

  /**
   * Writes the shard's name into a store that has none. A store of another name is taken over only
   * if that shard is gone and no node is left in it, as after a renaming.
   */
  void takeName() {
    String found = database.read(JdbcShard::name);
    String stored = found;
    if (!found.equals(route.name()) && (found.isEmpty() || isAbandoned(found))) {
      database.statement(sql -> sql.update("name-shard", Sql.utf8(route.name()), Sql.utf8(found)));
      stored = database.read(JdbcShard::name);
    }
    if (!stored.equals(route.name())) {
      throw new ConfigurationException(
          "Shards '%s' and '%s' lead to one store.".formatted(stored, route.name()),
          "Route each shard to a database or a schema of its own. If this one began as a copy of the other, remove the messages that are not its own, and run: UPDATE %s SET shard = NULL"
              .formatted(database.statements.table("schema")));
    }
  }

  private boolean isAbandoned(String shard) {
    return !route.isListed(shard)
        && new JdbcNodes(database, null)
            .all().stream().allMatch(node -> node.leaseUntil() < database.now());
  }

  /** Empty if the store has none. */
  static String name(Sql sql) {
    Sql.Reader<String> name = row -> Objects.requireNonNullElse(Sql.utf8(row, 1), "");
    return sql.list("shard-name", name).stream().findAny().orElse("");
  }

  /** Where a session's unqualified names lead within its server. */
  static String schemaOf(Connection connection) throws SQLException {
    return connection.getCatalog() + "." + connection.getSchema();
  }

  @Override
  public Pulse pulse(List<Long> all, List<Long> consumed, List<Long> swept, long soon) {
    Sql.Reader<Pulse> reader = row -> new Pulse(row.getLong(1), row.getInt(2) > 0);
    int most = database.dialect.maxListLength();
    if (Math.max(all.size(), consumed.size()) > most) {
      return new Pulse(0, true);
    }
    return database.read(
        sql ->
            sql
                .list("pulse", reader, ids(all), ids(consumed), ids(swept), database.now(), soon)
                .stream()
                .findAny()
                // A test's cleaner has emptied the tables.
                .orElse(new Pulse(0, true)));
  }

  /** SQL has no empty list, and no queue has the id 0. */
  private static List<Long> ids(List<Long> ids) {
    return ids.isEmpty() ? List.of(0L) : ids;
  }

  @Override
  public void shrink() {
    database.shrink();
  }

  @Override
  public boolean isAtEndOfRoute() {
    try (Connection routed = route.getConnection()) {
      try {
        var sql = new Sql(new Link(routed), database.statements);
        return schemaOf(routed).equals(schema)
            && database.dialect.identity(sql).equals(database.read(database.dialect::identity));
      } finally {
        if (!routed.getAutoCommit()) {
          routed.rollback();
        }
      }
    } catch (SQLException | Sql.Failure e) {
      throw database.dialect.translate(Sql.Failure.causeOf(e), false);
    }
  }
}
