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

  private record Reading(long lastDrawn, long revision) {}

  private static final long UNKNOWN = Long.MAX_VALUE;

  /** See {@link Database#epoch()}. */
  final AtomicLong epoch = new AtomicLong();

  private volatile long lastSeen = UNKNOWN;

  /** Mends a sequence that has gone back, and returns the catalog's revision, read beside it. */
  long watch(Database database) {
    long before = lastSeen;
    Reading reading = database.read(IdSequence::read);
    if (wentBack(before, reading)) {
      keepAhead(database);
    }
    return reading.revision;
  }

  /** Reads the stored ids, which is slow. */
  void keepAhead(Database database) {
    try {
      database.run(Mode.SLOW_READ, this::advance);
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
    long before = lastSeen;
    if (before != UNKNOWN && sql.statements().has("last-drawn-id") && wentBack(before, read(sql))) {
      advance(sql);
    }
  }

  private boolean wentBack(long before, Reading reading) {
    if (reading.lastDrawn >= before) {
      lastSeen = reading.lastDrawn;
    }
    return reading.lastDrawn < before;
  }

  private static Reading read(Sql sql) {
    Statements statements = sql.statements();
    if (!statements.has("last-drawn-id")) {
      return new Reading(0, sql.number("revision", Long.MAX_VALUE));
    }
    Sql.Reader<Reading> both =
        row -> new Reading(Sql.number(row, 1, 0), Sql.number(row, 2, Long.MAX_VALUE));
    return sql.list("last-drawn-id", both, statements.table("message_id")).get(0);
  }

  private long advance(Sql sql) {
    sql.dialect().keepIdsAhead(sql);
    lastSeen = read(sql).lastDrawn;
    return epoch.incrementAndGet();
  }
}
