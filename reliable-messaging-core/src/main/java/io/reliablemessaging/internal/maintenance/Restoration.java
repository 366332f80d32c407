package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.QueueStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Writes back what a running node relies on after a test's cleaner has emptied every table: its
 * lease, the queues with their settings and declared schedules, and the subscriptions that it has
 * joined.
 */
public final class Restoration {

  private record Subscribed(long nameKey, boolean shared, String topic) {}

  private final DurableStore store;
  private final Catalog catalog;
  private final Heartbeat heartbeat;
  private final Runnable declareSchedules;
  private final Map<Long, Subscribed> subscriptions = new ConcurrentHashMap<>();
  private volatile long checkedAt;

  public Restoration(
      DurableStore store, Catalog catalog, Heartbeat heartbeat, Runnable declareSchedules) {
    this.declareSchedules = declareSchedules;
    this.store = store;
    this.catalog = catalog;
    this.heartbeat = heartbeat;
    this.checkedAt = store.messages().now();
  }

  /** Notes a subscription that this node has joined. */
  public void joined(long queueId, long nameKey, boolean shared, String topic) {
    if (!store.messages().isExclusive()) {
      subscriptions.put(queueId, new Subscribed(nameKey, shared, topic));
    }
  }

  /**
   * Reads a topic's subscriptions, restoring them first if some that this node has joined are
   * missing. Otherwise a message published before the next run would be lost.
   */
  public List<QueueDefinition> subscriptions(String topic) {
    List<QueueDefinition> stored = store.queues().subscriptions(topic);
    long joined =
        subscriptions.entrySet().stream()
            .filter(one -> one.getValue().topic.equals(topic) && catalog.exists(one.getKey()))
            .count();
    if (stored.stream().filter(queue -> subscriptions.containsKey(queue.id())).count() >= joined) {
      return stored;
    }
    run();
    return store.queues().subscriptions(topic);
  }

  /**
   * A cleaner may empty the tables one by one, in any order, so restoring is repeated for a while.
   */
  public void run() {
    long now = store.messages().now();
    subscriptions.keySet().removeIf(id -> catalog.known(id) != null && !catalog.exists(id));
    if (!store.messages().isExclusive()
        && store.nodes().wasEmptiedSince(checkedAt - Tuning.EMPTIED_MILLIS)) {
      heartbeat.beatSoon();
      store.queues().edit(this::restore).forEach(catalog::remember);
      store.beginEpoch();
      declareSchedules.run();
    }
    checkedAt = now;
  }

  private List<QueueDefinition> restore(QueueStore.Edit edit) {
    List<QueueDefinition> written = new ArrayList<>();
    for (QueueEntry queue : catalog.known()) {
      Subscribed joined = subscriptions.get(queue.id());
      QueueDefinition stored = edit.find(queue.id());
      if (queue.isDeleted()
          || (stored != null && stored.isDeleted())
          || (queue.definition().subscription() != null && joined == null)) {
        continue;
      }
      if (joined != null) {
        QueueStore.Named named = edit.findSubscription(joined.nameKey);
        if (named != null && named.queue().id() != queue.id()) {
          // Somebody has made a new subscription of this name since.
          continue;
        }
        edit.name(joined.nameKey, queue.id(), joined.shared);
      }
      if (stored == null) {
        written.add(edit.save(queue.definition()));
      }
    }
    return written;
  }
}
