package io.reliablemessaging.internal.store;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.internal.policy.Words;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the catalog holds of a queue. The id is the {@link Keys key} of the name, so a queue that is
 * deleted and made again is the same queue to every node.
 *
 * @param settings those that all nodes obey, and the {@linkplain #time times} of passing states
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

  /** The name of the time at which the queue's outage began. */
  public static final String OUTAGE = "state.outage-since";

  /** The name of the time at which a pause ends. */
  public static String pauseEnd(QueueFlow flow) {
    return "state.paused-until." + Words.of(flow);
  }

  /** 0 if there is no time of this name. */
  public long time(String timeName) {
    String text = settings.get(timeName);
    return text == null ? 0 : Long.parseLong(text);
  }

  public QueueDefinition withTime(String timeName, long time) {
    Map<String, String> changed = new HashMap<>(settings);
    changed.compute(timeName, (same, old) -> time == 0 ? null : Long.toString(time));
    return withSettings(changed);
  }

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
