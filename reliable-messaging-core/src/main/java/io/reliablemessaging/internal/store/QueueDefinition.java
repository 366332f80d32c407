package io.reliablemessaging.internal.store;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the catalog holds of a queue. The id is the {@link Keys key} of the name, so a queue that is
 * deleted and made again is the same queue to every node.
 *
 * @param settings those that all nodes obey
 * @param paused a bit for each thing that is paused
 * @param ownerNode the node whose death ends the queue, or 0
 * @param deletedAt 0 unless it only remains to catch sends that were under way
 */
public record QueueDefinition(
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

  public static QueueDefinition of(
      String name, long ownerNode, @Nullable Subscription subscription) {
    return new QueueDefinition(Keys.of(name), name, Map.of(), 0, 0, ownerNode, 0, subscription);
  }

  public QueueDefinition withSettings(Map<String, String> changed) {
    return new QueueDefinition(
        id, name, changed, paused, revision, ownerNode, deletedAt, subscription);
  }

  public QueueDefinition withPaused(int changed) {
    return new QueueDefinition(
        id, name, settings, changed, revision, ownerNode, deletedAt, subscription);
  }

  public QueueDefinition withDeletedAt(long changed) {
    return new QueueDefinition(
        id, name, settings, paused, revision, ownerNode, changed, subscription);
  }

  public QueueDefinition withRevision(long changed) {
    return new QueueDefinition(
        id, name, settings, paused, changed, ownerNode, deletedAt, subscription);
  }

  public boolean isDeleted() {
    return deletedAt != 0;
  }
}
