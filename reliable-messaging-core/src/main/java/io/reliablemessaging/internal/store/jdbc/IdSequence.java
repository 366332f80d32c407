package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps new message ids above the stored ones, since ids are the order of delivery. Logical
 * replication and data-only dumps copy the rows but not the sequence.
 */
final class IdSequence {

  private static final long UNKNOWN = Long.MAX_VALUE;

  /** See {@link Database#epoch()}. */
  final AtomicLong epoch = new AtomicLong();

  private volatile long lastSeen = UNKNOWN;

  /** Reads the stored ids only the first time, and when the sequence has gone back since. */
  void keepAhead(Database database) {
    boolean due =
        lastSeen == UNKNOWN
            || (database.statements.has("last-drawn-id") && database.read(this::wentBack));
    try {
      if (due) {
        database.run(Mode.SLOW_READ, this::advance);
      }
    } catch (StoreException e) {
      if (!e.isTimeout()) {
        throw e;
      }
      // A huge backlog must not keep away the nodes that would consume it.
      lastSeen = 0;
      LogFactory.getLog(IdSequence.class)
          .warn("The stored ids could not be compared with their sequence in time: " + e);
    }
  }

  /** After a cut-over, new sessions are the first sign of the other server. */
  void checkNewSession(Sql sql) {
    if (lastSeen != UNKNOWN && wentBack(sql)) {
      advance(sql);
    }
  }

  private boolean wentBack(Sql sql) {
    long before = lastSeen;
    long drawn = lastDrawn(sql);
    if (drawn >= before) {
      lastSeen = drawn;
    }
    return drawn < before;
  }

  private static long lastDrawn(Sql sql) {
    Statements statements = sql.statements();
    return statements.has("last-drawn-id")
        ? sql.number("last-drawn-id", 0, statements.table("message_id"))
        : 0;
  }

  private long advance(Sql sql) {
    sql.dialect().keepIdsAhead(sql);
    lastSeen = lastDrawn(sql);
    return epoch.incrementAndGet();
  }
}
