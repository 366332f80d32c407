package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.QueueStore;
import java.util.List;
import java.util.Set;

/**
 * Removes from the catalog what has outlasted its queue or its node. One thread at a time runs it.
 */
public final class QueueTidying {

  private final DurableStore store;
  private final Catalog catalog;
  private List<Long> leftoversBefore = List.of();

  public QueueTidying(DurableStore store, Catalog catalog) {
    this.store = store;
    this.catalog = catalog;
  }

  public void run() {
    catalog.adoptTemporaries();
    QueueStore queues = store.queues();
    for (QueueEntry queue : catalog.known()) {
      QueueDefinition known = queue.definition();
      if (known.subscription() != null
          && known.isDeleted()
          && known.deletedAt() < store.messages().now() - Tuning.TOMBSTONE_MILLIS) {
        queues.removeIfUnchanged(known);
        catalog.forget(queue);
      }
    }
    List<QueueDefinition> temporary = queues.temporary();
    Set<Long> living = temporary.isEmpty() ? Set.of() : store.nodes().living();
    for (QueueDefinition queue : temporary) {
      // One that the catalog knows is this node's own, and gets its new id in the next run.
      if (!living.contains(queue.ownerNode()) && catalog.known(queue.id()) == null) {
        queues.removeIfUnchanged(queue);
      }
    }
    // They must be found twice: a node that was judged dead takes its temporary queues back.
    List<Long> leftovers = queues.leftovers();
    leftovers.stream()
        .filter(leftoversBefore::contains)
        .filter(id -> !catalog.exists(id))
        .forEach(queues::removeLeftovers);
    leftoversBefore = leftovers;
  }
}
