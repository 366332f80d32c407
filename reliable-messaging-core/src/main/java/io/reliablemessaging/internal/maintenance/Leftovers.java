package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Gates;
import io.reliablemessaging.internal.store.ReceivedStream;
import java.util.List;
import java.util.Set;

/** Removes the rows that outlast what they were kept for. One thread at a time runs it. */
public final class Leftovers {

  private final Database database;
  private final Catalog catalog;
  private Set<Long> orphansBefore = Set.of();

  public Leftovers(Database database, Catalog catalog) {
    this.database = database;
    this.catalog = catalog;
  }

  /** A gate must be found twice: a node that was judged dead takes its temporary queues back. */
  public void removeGates() {
    List<Long> orphans = database.read(Gates::orphans);
    List<Long> twice =
        orphans.stream().filter(orphansBefore::contains).filter(this::isGone).toList();
    if (!twice.isEmpty()) {
      database.transaction(sql -> Gates.removeOrphans(sql, twice));
    }
    orphansBefore = Set.copyOf(orphans);
  }

  public void forgetStreams() {
    database.transaction(sql -> ReceivedStream.forgetSettled(sql, database.now()));
  }

  /** On the embedded store a temporary queue has no row. */
  private boolean isGone(long queueId) {
    QueueEntry queue = catalog.known(queueId);
    return queue == null || queue.isDeleted();
  }
}
