package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Deduplications;
import io.reliablemessaging.internal.store.Groups;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.Nodes;
import io.reliablemessaging.internal.store.QueueRow;
import io.reliablemessaging.internal.store.Queues;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Mends what crashes and deletions leave behind. One thread at a time runs it. */
public final class Tidying {

  private static final Log log = LogFactory.getLog(Tidying.class);
  private static final int CHUNK = 1000;
  private static final int GROUPS_PER_RUN = 500;

  /** Every living node has seen a deletion by then. */
  private static final long TOMBSTONE_MILLIS = 60_000;

  private final Database database;
  private final Catalog catalog;
  private final Consumers consumers;
  private final Map<Long, Long> lastGroups = new HashMap<>();

  public Tidying(Catalog catalog, Consumers consumers) {
    this.database = consumers.database();
    this.catalog = catalog;
    this.consumers = consumers;
  }

  /** Looks at each queue that holds messages, and returns whether there is more to do at once. */
  public boolean tidyMessages() {
    boolean more = false;
    Set<QueueEntry> stored = new HashSet<>();
    for (Heads.Head head :
        database.readPatiently(sql -> Heads.between(sql, State.READY, State.PARKED))) {
      QueueEntry queue = catalog.find(head.queueId());
      if (queue != null && queue.isDeleted()) {
        // It may have been made again since this node last looked.
        catalog.refresh();
      }
      if (queue == null || (queue.isDeleted() && queue.row().subscription() != null)) {
        more |= removeChunk(head) == CHUNK;
      } else if (queue.isDeleted()) {
        log.info("Queue " + queue + " exists again: a message reached it after its deletion");
        catalog.change(
            queue.name(), row -> Objects.requireNonNullElse(row, queue.row()).withDeletedAt(0));
      } else {
        QueueEntry held = catalog.heldIn(database, queue);
        if (!held.equals(queue)) {
          stored.add(queue);
        }
        if (head.state() == State.PARKED) {
          restartGroups(held);
        }
      }
    }
    // Tells the consumers of non-persistent queues to look in the durable store.
    for (QueueEntry queue : catalog.known()) {
      if (!catalog.heldIn(database, queue).equals(queue)) {
        queue.noteStored(stored.contains(queue));
      }
    }
    lastGroups.keySet().removeIf(id -> catalog.known(id) == null);
    return more;
  }

  /** Only temporary queues and subscriptions ever lose their row. */
  private int removeChunk(Heads.Head head) {
    return database.transaction(
        sql -> {
          var rows =
              LockedRows.lock(
                  sql, head.state(), head.queueId(), Long.MIN_VALUE, Long.MAX_VALUE, CHUNK);
          // Checked after locking: a node that was judged dead may have just taken its queue back.
          QueueRow queue = Queues.find(sql, head.queueId());
          return queue == null || queue.deletedAt() != 0 ? LockedRows.delete(sql, rows) : 0;
        });
  }

  /** Finds groups whose current message left with nobody there to let the next one go. */
  private void restartGroups(QueueEntry queue) {
    List<Long> stalled =
        database.readPatiently(
            sql -> {
              List<Long> groups = new ArrayList<>();
              long group = lastGroups.getOrDefault(queue.id(), Long.MIN_VALUE);
              while (groups.size() < GROUPS_PER_RUN
                  && (group = Heads.firstPlace(sql, State.PARKED, queue.id(), group))
                      != Heads.NONE) {
                groups.add(group);
              }
              lastGroups.put(queue.id(), group == Heads.NONE ? Long.MIN_VALUE : group);
              return Groups.stalled(sql, queue.id(), groups);
            });
    if (!stalled.isEmpty()) {
      consumers.groupsFinished(queue, stalled);
    }
  }

  /** Forgets deduplication ids whose window has closed, and returns whether there are more. */
  public boolean forgetDuplicates() {
    boolean more = false;
    for (long id = nextDeduplicated(Long.MIN_VALUE); id != Heads.NONE; id = nextDeduplicated(id)) {
      long queueId = id;
      QueueEntry queue = catalog.known(queueId);
      // A duplicate may sit in a transaction that is still open, so ids outlast their window.
      long grace = queue == null ? 0 : queue.policy().deduplicationWindow().toMillis();
      long before = database.now() - Math.max(grace, TOMBSTONE_MILLIS);
      more |=
          database.transaction(sql -> Deduplications.forget(sql, queueId, before, CHUNK)) == CHUNK;
    }
    return more;
  }

  private long nextDeduplicated(long after) {
    return database.read(sql -> Deduplications.nextQueue(sql, after));
  }

  /** Ends the queues that ended with their node, and removes old rows of deleted subscriptions. */
  public void tidyQueues() {
    catalog.adoptTemporaries();
    for (QueueEntry queue : catalog.known()) {
      QueueRow row = queue.row();
      if (row.subscription() != null
          && queue.isDeleted()
          && row.deletedAt() < database.now() - TOMBSTONE_MILLIS) {
        database.statement(sql -> Queues.removeDeleted(sql, row.id()));
        catalog.forget(queue);
      }
    }
    List<QueueRow> temporary = database.read(Queues::temporary);
    if (!temporary.isEmpty()) {
      Set<Long> living = database.read(Nodes::living);
      for (QueueRow row : temporary) {
        // The catalog keeps only this node's own, which are adopted in the next run.
        if (!living.contains(row.ownerNode()) && catalog.known(row.id()) == null) {
          database.statement(sql -> Queues.removeAbandoned(sql, row));
        }
      }
    }
  }
}
