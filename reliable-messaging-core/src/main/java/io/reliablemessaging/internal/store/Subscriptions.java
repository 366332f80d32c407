package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Leads from the name of a subscription to its queue. A subscription that is made again gets a new
 * queue, so it can never see its predecessor's messages. Writers hold the {@link
 * Queues#nextRevision turn to change queues}.
 */
public final class Subscriptions {

  private Subscriptions() {}

  /** A subscription's queue, and whether it may have several consumers. */
  public record Named(QueueRow queue, boolean shared) {}

  private record Link(long queueId, boolean shared) {}

  /** Null also when an operator has deleted the queue. */
  public static @Nullable Named find(Sql sql, long nameKey) throws SQLException {
    Link link =
        sql.first(
            "SELECT queue_id, is_shared FROM rm_subscription WHERE name_key = ?",
            row -> new Link(row.getLong(1), row.getBoolean(2)),
            nameKey);
    if (link == null) {
      return null;
    }
    QueueRow queue = Queues.findExisting(sql, link.queueId());
    return queue == null ? null : new Named(queue, link.shared());
  }

  public static int link(Sql sql, long nameKey, long queueId, boolean shared) throws SQLException {
    sql.update("DELETE FROM rm_subscription WHERE name_key = ?", nameKey);
    return sql.update(
        "INSERT INTO rm_subscription (name_key, queue_id, is_shared) VALUES (?, ?, ?)",
        nameKey,
        queueId,
        shared);
  }

  public static int unlink(Sql sql, long queueId) throws SQLException {
    return sql.update("DELETE FROM rm_subscription WHERE queue_id = ?", queueId);
  }

  /** Queues whose subscription is over: deleted, or not durable and consumed by no living node. */
  public static List<Long> abandoned(Sql sql, int limit) throws SQLException {
    return sql.list(
        """
        SELECT s.queue_id FROM rm_subscription s LEFT JOIN rm_queue q ON q.id = s.queue_id
        WHERE q.id IS NULL OR q.deleted_at IS NOT NULL
          OR (NOT q.durable AND NOT EXISTS (
            SELECT 1 FROM rm_presence p JOIN rm_node n ON n.id = p.node_id
            WHERE p.held_key = s.queue_id))
        LIMIT ?
        """,
        row -> row.getLong(1),
        limit);
  }
}
