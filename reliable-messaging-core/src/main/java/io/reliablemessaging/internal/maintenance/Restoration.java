package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Gates;
import io.reliablemessaging.internal.store.QueueRow;
import io.reliablemessaging.internal.store.Queues;
import io.reliablemessaging.internal.store.SchemaRow;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.Subscriptions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Writes back what a running node relies on after a test's cleaner has emptied every table: its
 * lease, the queues with their settings and gates, and the subscriptions that it has joined.
 */
public final class Restoration {

  /** A cleaner may empty the tables one by one, in any order, so restoring is repeated. */
  private static final long REPEAT_NANOS = 3_000_000_000L;

  /** The catalog's revision only rises by this much at once when its row was restored. */
  private static final long LEAP = 100_000;

  private record Link(long nameKey, boolean shared, String topic) {}

  private final Database database;
  private final Catalog catalog;
  private final Heartbeat heartbeat;
  private final Map<Long, Link> links = new ConcurrentHashMap<>();
  private final ReentrantLock lock = new ReentrantLock();
  private long revision;
  private long repeatUntil = System.nanoTime();

  public Restoration(Database database, Catalog catalog, Heartbeat heartbeat) {
    this.database = database;
    this.catalog = catalog;
    this.heartbeat = heartbeat;
    this.revision = database.read(SchemaRow::revision);
  }

  /** Notes a subscription that this node has joined. */
  public void joined(long queueId, long nameKey, boolean shared, String topic) {
    if (!database.isExclusive()) {
      links.put(queueId, new Link(nameKey, shared, topic));
    }
  }

  /** Reads a topic's subscriptions. A publish cannot wait for the next run: it would be lost. */
  public List<QueueRow> subscriptions(String topic) {
    List<QueueRow> rows = database.read(sql -> Queues.subscriptions(sql, topic));
    long joined =
        links.entrySet().stream()
            .filter(link -> link.getValue().topic.equals(topic) && isLive(link.getKey()))
            .count();
    if (rows.stream().filter(row -> links.containsKey(row.id())).count() >= joined) {
      return rows;
    }
    restoreIfEmptied();
    return database.read(sql -> Queues.subscriptions(sql, topic));
  }

  public void run() {
    restoreIfEmptied();
    database.keepIdsAhead();
  }

  private boolean isLive(long queueId) {
    QueueEntry queue = catalog.known(queueId);
    return queue != null && !queue.isDeleted();
  }

  public void restoreIfEmptied() {
    if (database.isExclusive()) {
      return;
    }
    long stored = database.read(SchemaRow::revision);
    lock.lock();
    try {
      if (stored == SchemaRow.MISSING || stored - revision > LEAP) {
        repeatUntil = System.nanoTime() + REPEAT_NANOS;
      }
      revision = stored;
      links.keySet().removeIf(id -> catalog.known(id) != null && !isLive(id));
      if (repeatUntil - System.nanoTime() > 0) {
        heartbeat.beatSoon();
        database.transaction(this::restore).forEach(catalog::remember);
        database.forgetIds();
      }
    } finally {
      lock.unlock();
    }
  }

  private List<QueueRow> restore(Sql sql) throws SQLException {
    long next = Queues.nextRevision(sql);
    List<QueueRow> written = new ArrayList<>();
    for (QueueEntry queue : catalog.known()) {
      QueueRow row = queue.row();
      Link link = links.get(row.id());
      if (queue.isDeleted() || (row.subscription() != null && link == null)) {
        continue;
      }
      QueueRow stored = Queues.find(sql, row.id());
      if (stored != null && stored.deletedAt() != 0) {
        continue;
      }
      if (link != null) {
        Subscriptions.Named named = Subscriptions.find(sql, link.nameKey);
        if (named != null && named.queue().id() != row.id()) {
          // Somebody has made a new subscription of this name since.
          continue;
        }
        Subscriptions.link(sql, link.nameKey, row.id(), link.shared);
      }
      if (stored == null) {
        written.add(Queues.replace(sql, row, row.revision() == 0 ? 0 : next));
      }
      Gates.create(sql, row.id());
    }
    return written;
  }
}
