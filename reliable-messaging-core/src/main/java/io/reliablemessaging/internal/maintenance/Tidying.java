package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Upkeep;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Looks after the messages of one store, whether or not anyone consumes them. Each step returns
 * whether there is more to do at once, and one thread at a time takes them.
 *
 * @param scheduled is told of each queue's next tick, which another node may have stored
 */
public record Tidying(Catalog catalog, Consumers consumers, Consumer<MessageStore.Head> scheduled) {

  private static final Log log = LogFactory.getLog(Tidying.class);

  private Upkeep upkeep() {
    return consumers.store().upkeep();
  }

  /** A non-persistent queue has other settings for its messages in the durable store. */
  private QueueEntry here(QueueEntry queue) {
    return consumers.store().isDurable() ? queue.stored() : queue;
  }

  /** Another node's temporary queue is not known here, and is left to that node. */
  public boolean expire() {
    LongFunction<@Nullable QueueEntry> queues =
        id -> Optional.ofNullable(catalog.known(id)).map(this::here).orElse(null);
    Upkeep.Expired expired = upkeep().expire(queues, Tuning.CHUNK);
    expired.finishedGroups().forEach(consumers::groupsFinished);
    return expired.count() > Tuning.CHUNK / 2;
  }

  /** Mends what crashes and deletions leave behind, in each queue that holds messages. */
  public boolean tidy() {
    boolean more = false;
    Set<QueueEntry> occupied = new HashSet<>();
    for (MessageStore.Head head : consumers.store().heads(State.AWAITING, State.PARKED)) {
      QueueEntry queue = catalog.find(head.queueId());
      if (queue != null && queue.isDeleted()) {
        // It may have been made again since this node last looked.
        catalog.refresh();
      }
      if (queue == null || (queue.isDeleted() && queue.definition().subscription() != null)) {
        more |= upkeep().discard(head, Tuning.CHUNK) == Tuning.CHUNK;
      } else if (queue.isDeleted()) {
        log.info("Queue " + queue + " exists again: a message reached it after its deletion");
        catalog.change(queue.definition(), stored -> stored.withDeletedAt(0));
      } else if (head.state() == State.SCHEDULED) {
        scheduled.accept(head);
      } else if (head.state() == State.AWAITING) {
        more |= consumers.followUps().finishFanOuts(head.queueId(), null) > Tuning.CHUNK / 20;
      } else {
        occupied.add(queue);
        List<Long> stalled =
            head.state() == State.PARKED
                ? upkeep().stalledGroups(queue.id(), Tuning.CHUNK / 2)
                : List.of();
        if (!stalled.isEmpty()) {
          consumers.groupsFinished(here(queue), stalled);
          // Groups mostly stall together, as when their node dies.
          more |= stalled.size() > Tuning.CHUNK / 20;
        }
      }
    }
    if (consumers.store().isDurable()) {
      // Tells the consumers of non-persistent queues whether to look in the durable store too.
      catalog.known().forEach(queue -> queue.noteStored(occupied.contains(queue)));
    }
    return more;
  }

  /** A duplicate may sit in a transaction that is still open, so ids outlast their window. */
  public boolean forgetDuplicates() {
    return upkeep().forgetDuplicates(this::forgottenBefore, Tuning.CHUNK);
  }

  private long forgottenBefore(long queueId) {
    QueueEntry queue = catalog.known(queueId);
    long window = queue == null ? 0 : queue.policy().deduplicationWindow().toMillis();
    return consumers.store().now() - Math.max(window, Tuning.TOMBSTONE_MILLIS);
  }
}
