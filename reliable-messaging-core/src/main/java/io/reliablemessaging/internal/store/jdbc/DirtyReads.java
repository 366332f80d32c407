package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Table;
import java.sql.Connection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The horizon of a database that does not name its open transactions. Uncommitted rows are found by
 * reading dirty, and the horizon waits below the first. An id that is drawn but not yet written
 * cannot be seen at all, so the horizon also lags by some time, and stands still while an INSERT is
 * slow. A user may not see the INSERTs of others, so now and then it starts again from nothing.
 */
final class DirtyReads implements Table.Horizon {

  private static final int PAGE = 10_000;

  private final Database database;
  private final long queueId;

  private long id;
  private long nextId;
  private long nextDue;
  private long restartDue;

  DirtyReads(Database database, long queueId) {
    this.database = database;
    this.queueId = queueId;
    this.restartDue = database.clock.nanos() + Tuning.SAFETY_NET_MAX_NANOS;
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public boolean isDue() {
    long now = database.clock.nanos();
    return (nextId > id && now - nextDue >= 0) || (id > 0 && now - restartDue >= 0);
  }

  @Override
  public boolean follow(long seenId) {
    if (nextId > id && database.clock.nanos() - nextDue >= 0) {
      // Asked first, so that an INSERT which ends meanwhile is seen by the dirty reads.
      if (!database.read(database.dialect::hasSlowInsert)) {
        long reached = nextId;
        for (int priority = 0; priority <= 9; priority++) {
          reached = committedThrough(Places.fresh(priority), reached);
        }
        id = reached;
      }
      nextId = 0;
    }
    long now = database.clock.nanos();
    boolean restarts = now - restartDue >= 0;
    if (restarts) {
      id = 0;
      restartDue = now + Tuning.SAFETY_NET_MAX_NANOS;
    }
    if (nextId <= id) {
      nextId = seenId;
      nextDue = now + Tuning.HORIZON_LAG_NANOS;
    }
    return !restarts;
  }

  /** A row that is claimed between the two reads looks uncommitted, which only costs a delay. */
  private long committedThrough(long place, long toId) {
    for (long fromId = id + 1; ; ) {
      List<Long> written = ids(true, place, fromId, toId);
      if (written.isEmpty()) {
        return toId;
      }
      long lastId = written.get(written.size() - 1);
      Set<Long> committed = new HashSet<>(ids(false, place, fromId, lastId));
      for (long one : written) {
        if (!committed.contains(one)) {
          return one - 1;
        }
        restartDue += Tuning.REREAD_REST_PER_MESSAGE_NANOS;
      }
      if (written.size() < PAGE) {
        return toId;
      }
      fromId = lastId + 1;
    }
  }

  /** The pool restores the isolation level. */
  private List<Long> ids(boolean dirty, long place, long fromId, long toId) {
    return database.read(
        sql ->
            sql.call(
                connection -> {
                  if (dirty) {
                    connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
                  }
                  return sql.numbers("written-ids", queueId, place, fromId, toId, PAGE);
                }));
  }
}
