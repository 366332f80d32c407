package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Upkeep;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Returns claimed messages that nobody holds: those of dead nodes, and those that this node lost
 * track of when a commit's outcome was unknown. One thread at a time runs it.
 */
public final class Recovery {

  private final Catalog catalog;
  private final Consumers consumers;
  private final NodeStore nodes;
  private final MessageStore store;
  private Set<Long> strayBefore = Set.of();
  private long strayCheckedNanos;

  public Recovery(Catalog catalog, Consumers consumers, NodeStore nodes) {
    this.catalog = catalog;
    this.consumers = consumers;
    this.nodes = nodes;
    this.store = consumers.store();
    this.strayCheckedNanos = consumers.clock().nanos();
  }

  public void run() {
    List<Upkeep.Owner> owners = store.upkeep().owners();
    if (owners.isEmpty()) {
      // A message that looked stray has moved on, so its next claim starts with no suspicion.
      strayBefore = Set.of();
      return;
    }
    long self = consumers.lease().owner();
    // Read second: a node registers before it claims, so none is missed.
    Set<Long> living = store.isDurable() ? nodes.living() : Set.of(self);
    boolean checkOwn = consumers.clock().nanos() - strayCheckedNanos > Tuning.STRAY_NANOS;
    Set<Long> stray = new HashSet<>();
    for (Upkeep.Owner owner : owners) {
      if (!living.contains(owner.node())) {
        recoverDead(owner);
      } else if (checkOwn && owner.node() == self) {
        QueueEntry queue = catalog.find(owner.queueId());
        LongPredicate held = consumers.holdings()::holds;
        wake(queue, store.upkeep().releaseStray(owner, isSerial(queue), held, strayBefore, stray));
      }
    }
    if (checkOwn) {
      strayBefore = stray;
      strayCheckedNanos = consumers.clock().nanos();
    }
  }

  /** A run ahead of its time. If the store goes on failing, the next regular run reports that. */
  public void runEarly() {
    try {
      run();
    } catch (StoreException e) {
      LogFactory.getLog(Recovery.class).debug("An early recovery failed", e);
    }
  }

  private void recoverDead(Upkeep.Owner owner) {
    QueueEntry queue = catalog.find(owner.queueId());
    boolean forwarded =
        owner.node() == Upkeep.TRANSFER_OWNER && queue != null && queue.policy().forwards();
    // Just after the tables were emptied, a living node may not have registered again.
    boolean more = !forwarded && !nodes.wasEmptiedSince(store.now() - Tuning.EMPTIED_MILLIS);
    while (more) {
      more = wake(queue, store.upkeep().recover(owner, isSerial(queue), Tuning.CHUNK)) > 0;
    }
  }

  private static boolean isSerial(@Nullable QueueEntry queue) {
    return queue != null && queue.isSerial();
  }

  private int wake(@Nullable QueueEntry queue, int ready) {
    if (queue != null && ready > 0) {
      consumers.stored(queue, 0);
    }
    return ready;
  }
}
