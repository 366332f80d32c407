package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.DeadLetters;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.LockedRows.Locked;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Takes expired messages out of their queues, whether or not anyone consumes them. */
public final class Expiry {

  private static final int CHUNK = 500;

  private final Database database;
  private final Catalog catalog;
  private final DeadLetters deadLetters;

  public Expiry(Catalog catalog, Consumers consumers) {
    this.database = consumers.database();
    this.catalog = catalog;
    this.deadLetters = consumers.deadLetters();
  }

  /** Expires one chunk, and returns whether there may be more. */
  public boolean step() {
    if (!database.readPatiently(sql -> LockedRows.anyExpired(sql, database.now()))) {
      return false;
    }
    return database.transactionPatiently(
        sql -> {
          Map<Long, List<Locked>> queues =
              LockedRows.lockExpired(sql, database.now(), CHUNK).stream()
                  .collect(Collectors.groupingBy(Locked::queueId));
          int expired = 0;
          for (Map.Entry<Long, List<Locked>> rows : queues.entrySet()) {
            // Another node's temporary queue is left to that node.
            QueueEntry queue = catalog.known(rows.getKey());
            if (queue != null) {
              expired += deadLetters.expire(sql, catalog.heldIn(database, queue), rows.getValue());
            }
          }
          return expired > CHUNK / 2;
        });
  }
}
