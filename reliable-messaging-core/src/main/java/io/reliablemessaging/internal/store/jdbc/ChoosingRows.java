package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * For a database where a locking read of an index range locks more than it returns: the row after
 * the range, an uncommitted row that it meets, or the whole range whatever the limit. Rows are
 * chosen by a plain read, and then locked if they are free and have not moved.
 */
public class ChoosingRows extends JdbcRows {

  public ChoosingRows(Sql sql) {
    super(sql);
  }

  @Override
  public final List<MessageStore.Head> heads(State first, State last) {
    return sql.statements().heads.between(sql, first, last);
  }

  /**
   * Passes over no row. One that is locked is about to move, so the choice is made again. If it
   * stays locked, only the rows before it are returned.
   */
  @Override
  public @Nullable List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, boolean wait, boolean mayPassBundle) {
    for (long waited = 0; ; ) {
      List<RowKey> chosen = firstReady(queueId, bounds, limit);
      List<Row> locked = lock(chosen, inline, false);
      int count = 0;
      while (count < locked.size() && locked.get(count).id() == chosen.get(count).id()) {
        count++;
      }
      if (count == chosen.size() || waited > Tuning.FROZEN_HOLDER_NANOS) {
        return locked.subList(0, count);
      }
      long pause = Math.max(Tuning.FIRST_PAUSE_NANOS, waited / 4);
      LockSupport.parkNanos(pause);
      waited += pause;
    }
  }

  protected final List<RowKey> firstReady(long queueId, Bounds bounds, long limit) {
    return sql.list("first-ready", Columns::key, queueId, bounds.fromPlace(), limit);
  }

  @Override
  public final List<RowKey> lockRange(
      State state, long queueId, long fromPlace, long toPlace, int limit) {
    return Row.keys(lock(range(state, queueId, fromPlace, toPlace, limit), 0, false));
  }

  @Override
  public final List<RowKey> lockExpired(long now, int limit) {
    return RowKey.byStateAndQueue(expired(now, limit)).stream()
        .flatMap(keys -> Row.keys(lock(keys, 0, false)).stream())
        .toList();
  }
}
