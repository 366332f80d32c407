package io.reliablemessaging.internal.store;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row of the queue table. The id is the {@link Keys key} of the name, so a queue that is deleted
 * and made again is the same queue to every node.
 *
 * @param settings those that all nodes obey
 * @param paused a bit for each thing that is paused
 * @param ownerNode the node whose death ends the queue, or 0
 * @param deletedAt 0 unless the row only remains to catch sends that were under way
 */
public record QueueRow(
    long id,
    String name,
    Map<String, String> settings,
    int paused,
    long revision,
    long ownerNode,
    long deletedAt,
    @Nullable Subscription subscription) {

  /**
   * What makes a queue a subscription.
   *
   * @param noLocal the client or connection whose messages it does not take
   */
  public record Subscription(
      String topic, @Nullable String selector, @Nullable String noLocal, boolean durable) {}

  public static QueueRow of(String name, long ownerNode, @Nullable Subscription subscription) {
    return new QueueRow(Keys.of(name), name, Map.of(), 0, 0, ownerNode, 0, subscription);
  }

  public QueueRow withSettings(Map<String, String> changed) {
    return new QueueRow(id, name, changed, paused, revision, ownerNode, deletedAt, subscription);
  }

  public QueueRow withPaused(int changed) {
    return new QueueRow(id, name, settings, changed, revision, ownerNode, deletedAt, subscription);
  }

  public QueueRow withDeletedAt(long changed) {
    return new QueueRow(id, name, settings, paused, revision, ownerNode, changed, subscription);
  }

  QueueRow withRevision(long changed) {
    return new QueueRow(id, name, settings, paused, changed, ownerNode, deletedAt, subscription);
  }
}
