package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The queue table. Changes take turns and are numbered, so a node reads only what is new. */
public final class Queues {

  private static final String SELECT =
      """
      SELECT id, name, settings, paused, revision, owner_node, deleted_at, topic, selector,
        no_local, durable
      FROM rm_queue
      """;

  private Queues() {}

  public static @Nullable QueueRow find(Sql sql, long id) throws SQLException {
    return sql.first(SELECT + "WHERE id = ?", Queues::read, id);
  }

  /** Null for a deleted queue too. */
  public static @Nullable QueueRow findExisting(Sql sql, long id) throws SQLException {
    return sql.first(SELECT + "WHERE id = ? AND deleted_at IS NULL", Queues::read, id);
  }

  public static List<QueueRow> changedSince(Sql sql, long revision) throws SQLException {
    return sql.list(SELECT + "WHERE revision > ?", Queues::read, revision);
  }

  /** Temporary queues are not numbered: nodes look them up when they meet them. */
  public static List<QueueRow> temporary(Sql sql) throws SQLException {
    return sql.list(SELECT + "WHERE revision = 0", Queues::read);
  }

  public static List<QueueRow> subscriptions(Sql sql, String topic) throws SQLException {
    return sql.list(
        SELECT + "WHERE topic_id = ? AND deleted_at IS NULL", Queues::read, Keys.of(topic));
  }

  /** Waits for the turn to change queues, which lasts until the transaction ends. */
  public static long nextRevision(Sql sql) throws SQLException {
    String next = "UPDATE rm_schema SET catalog_revision = catalog_revision + 1 WHERE id = 1";
    if (sql.update(next) == 0) {
      SchemaRow.restore(sql);
      sql.update(next);
    }
    return SchemaRow.revision(sql);
  }

  /** Writes a row in place of any with its id. */
  public static QueueRow replace(Sql sql, QueueRow row, long revision) throws SQLException {
    remove(sql, row.id());
    return insert(sql, row.withRevision(revision));
  }

  public static QueueRow insert(Sql sql, QueueRow row) throws SQLException {
    QueueRow.Subscription subscription = row.subscription();
    sql.update(
        """
        INSERT INTO rm_queue (id, name, settings, paused, revision, owner_node, deleted_at,
          topic_id, topic, selector, no_local, durable)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        row.id(),
        row.name(),
        new TreeMap<>(row.settings())
            .entrySet().stream().map(Object::toString).collect(Collectors.joining("\n")),
        row.paused(),
        row.revision(),
        Sql.orNull(row.ownerNode()),
        Sql.orNull(row.deletedAt()),
        Sql.orNull(subscription == null ? 0 : Keys.of(subscription.topic())),
        Sql.orNull(subscription == null ? null : subscription.topic()),
        Sql.utf8(subscription == null ? null : subscription.selector()),
        Sql.orNull(subscription == null ? null : subscription.noLocal()),
        subscription != null && subscription.durable());
    return row;
  }

  public static int remove(Sql sql, long id) throws SQLException {
    return sql.update("DELETE FROM rm_queue WHERE id = ?", id);
  }

  /** Removes a temporary queue, unless its node has since taken it into a new incarnation. */
  public static int removeAbandoned(Sql sql, QueueRow row) throws SQLException {
    return sql.update(
        "DELETE FROM rm_queue WHERE id = ? AND owner_node = ?", row.id(), row.ownerNode());
  }

  /** Removes a deleted queue's row for good, unless the queue has been made again. */
  public static int removeDeleted(Sql sql, long id) throws SQLException {
    return sql.update("DELETE FROM rm_queue WHERE id = ? AND deleted_at IS NOT NULL", id);
  }

  private static QueueRow read(ResultSet row) throws SQLException {
    String topic = row.getString(8);
    return new QueueRow(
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
            : new QueueRow.Subscription(
                topic, Sql.utf8(row, 9), row.getString(10), row.getBoolean(11)));
  }
}
