package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The tables of the catalog. */
record JdbcQueues(Database database) implements QueueStore {

  @Override
  public @Nullable QueueDefinition find(long id) {
    return database.lookUp(Mode.READ, sql -> sql.first("find-queue", JdbcQueues::read, id));
  }

  static @Nullable QueueDefinition findExisting(Sql sql, long id) {
    QueueDefinition queue = sql.first("find-queue", JdbcQueues::read, id);
    return queue == null || queue.isDeleted() ? null : queue;
  }

  @Override
  public List<QueueDefinition> changedSince(long revision) {
    return database.read(
        sql -> sql.list("queues-by-revision", JdbcQueues::read, revision + 1, Long.MAX_VALUE));
  }

  @Override
  public List<QueueDefinition> temporary() {
    return database.read(sql -> sql.list("queues-by-revision", JdbcQueues::read, 0L, 0L));
  }

  @Override
  public List<QueueDefinition> subscriptions(String topic) {
    return database.read(sql -> sql.list("queues-by-topic", JdbcQueues::read, Keys.of(topic)));
  }

  @Override
  public void addTemporary(QueueDefinition queue) {
    database.statement(sql -> insert(sql, queue));
  }

  @Override
  public void remove(long id) {
    database.statement(sql -> sql.update("delete-queue", id));
  }

  @Override
  public void removeIfUnchanged(QueueDefinition queue) {
    database.statement(
        sql ->
            sql.update("delete-unchanged-queue", queue.id(), queue.revision(), queue.ownerNode()));
  }

  @Override
  public <T> T edit(Function<Edit, T> work) {
    return database.transaction(sql -> work.apply(new Editing(sql, Schema.nextRevision(sql))));
  }

  @Override
  public List<Long> presences(long node) {
    return database.read(sql -> sql.numbers("presences", node));
  }

  @Override
  public boolean hasPresencesOfDeadNodes() {
    return database.read(sql -> sql.number("count-presences-of-dead-nodes", 0)) > 0;
  }

  @Override
  public List<Long> leftovers() {
    return database.read(sql -> sql.numbers("orphaned-gates"));
  }

  @Override
  public void removeLeftovers(long queueId) {
    database.statement(sql -> sql.update("delete-orphaned-paces", queueId));
    database.statement(sql -> sql.update("delete-orphaned-gate", queueId));
  }

  @Override
  public boolean isCompatible(String system) {
    return database.read(sql -> Schema.isWritable(sql.inSystem(system)));
  }

  @Override
  public @Nullable QueueDefinition findIn(String system, long id) {
    return database.lookUp(Mode.READ, sql -> findExisting(sql.inSystem(system), id));
  }

  @Override
  public Map<String, List<QueueDefinition>> abandonedSystems() {
    Map<String, List<QueueDefinition>> systems = new HashMap<>();
    for (String system : database.run(Mode.SLOW_READ, Schema::otherSystems)) {
      try {
        systems.put(
            system, database.run(Mode.SLOW_READ, sql -> queuesIfAbandoned(sql.inSystem(system))));
      } catch (StoreException e) {
        LogFactory.getLog(JdbcQueues.class)
            .debug("The system " + system + " is not this user's", e);
      }
    }
    return systems;
  }

  private List<QueueDefinition> queuesIfAbandoned(Sql other) {
    boolean running =
        !database.has(Trait.EXCLUSIVE)
            && other.list("nodes", JdbcNodes::read).stream()
                .anyMatch(node -> node.leaseUntil() > database.now());
    return running || other.rows().heads(State.AWAITING, State.CLAIMED).isEmpty()
        ? List.of()
        : other.list("queues-by-revision", JdbcQueues::read, 1L, Long.MAX_VALUE);
  }

  private static QueueDefinition insert(Sql sql, QueueDefinition queue) {
    QueueDefinition.Subscription subscription = queue.subscription();
    sql.update(
        "insert-queue",
        queue.id(),
        queue.name(),
        new TreeMap<>(queue.settings())
            .entrySet().stream().map(Object::toString).collect(Collectors.joining("\n")),
        queue.paused(),
        queue.revision(),
        Sql.orNull(queue.ownerNode()),
        Sql.orNull(queue.deletedAt()),
        Sql.orNull(subscription == null ? 0 : Keys.of(subscription.topic())),
        Sql.orNull(subscription == null ? null : subscription.topic()),
        Sql.utf8(subscription == null ? null : subscription.selector()),
        Sql.orNull(subscription == null ? null : subscription.noLocal()),
        subscription != null && subscription.durable());
    return queue;
  }

  private static QueueDefinition read(ResultSet row) throws SQLException {
    String topic = row.getString(8);
    return new QueueDefinition(
        row.getLong(1),
        row.getString(2),
        row.getString(3)
            .lines()
            .map(line -> line.split("=", 2))
            .collect(Collectors.toUnmodifiableMap(pair -> pair[0], pair -> pair[1])),
        row.getInt(4),
        row.getLong(5),
        row.getLong(6),
        row.getLong(7),
        topic == null
            ? null
            : new QueueDefinition.Subscription(
                topic, Sql.utf8(row, 9), row.getString(10), row.getBoolean(11)));
  }

  private record Editing(Sql sql, long revision) implements Edit {

    @Override
    public @Nullable QueueDefinition find(long id) {
      return sql.first("find-queue", JdbcQueues::read, id);
    }

    @Override
    public QueueDefinition save(QueueDefinition queue) {
      sql.update("delete-queue", queue.id());
      return insert(sql, queue.withRevision(queue.ownerNode() == 0 ? revision : 0));
    }

    @Override
    public @Nullable Named findSubscription(long nameKey) {
      var link =
          sql.first(
              "find-subscription", row -> Map.entry(row.getLong(1), row.getBoolean(2)), nameKey);
      QueueDefinition queue = link == null ? null : findExisting(sql, link.getKey());
      return link == null || queue == null ? null : new Named(queue, link.getValue());
    }

    @Override
    public void name(long nameKey, long queueId, boolean shared) {
      sql.update("delete-subscription-by-name", nameKey);
      sql.update("insert-subscription", nameKey, queueId, shared);
    }

    @Override
    public void unname(long queueId) {
      sql.update("delete-subscription", queueId);
    }

    @Override
    public List<Long> abandonedSubscriptions(int limit) {
      return sql.numbers("abandoned-subscriptions", limit);
    }

    @Override
    public void setPresent(long key, long node, boolean present) {
      sql.update("delete-presence", key, node);
      if (present) {
        sql.update("insert-presence", key, node);
      }
    }

    @Override
    public List<String> othersPresent(long key, long node) {
      return sql.strings("others-present", key, node);
    }

    @Override
    public void removePresencesOfDeadNodes() {
      sql.update("delete-presences-of-dead-nodes");
    }
  }
}
