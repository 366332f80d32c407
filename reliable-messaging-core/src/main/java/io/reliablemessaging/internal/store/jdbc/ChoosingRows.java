package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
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

  /** Reads further ahead while too many rows are taken. */
  @Override
  public final @Nullable List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, OnLocked onLocked) {
    if (onLocked == OnLocked.WAIT) {
      return awaitFirst(queueId, bounds, limit, inline);
    }
    for (long reach = limit; ; reach *= 8) {
      List<RowKey> first = firstReady(queueId, bounds, reach);
      List<Row> rows = lockSome(first, limit, inline);
      Set<Long> locked = rows.stream().map(Row::id).collect(Collectors.toSet());
      if (onLocked != OnLocked.PASS
          && first.stream()
              .takeWhile(key -> rows.size() < limit || key.id() != rows.get(limit - 1).id())
              .filter(key -> onLocked == OnLocked.GIVE_WAY || key.messages() > 1)
              .anyMatch(key -> !locked.contains(key.id()))) {
        return null;
      }
      if (rows.size() == limit || first.size() < reach) {
        return rows;
      }
    }
  }

  /** Locks the first so many of the rows that are free, and may lock more. */
  protected List<Row> lockSome(List<RowKey> keys, int limit, int inline) {
    List<Row> locked = lock(keys, inline, false);
    return locked.subList(0, Math.min(limit, locked.size()));
  }

  /**
   * Passes over no row. One that is locked is about to move, so the choice is made again. If it
   * stays locked, only the rows before it are returned.
   */
  private List<Row> awaitFirst(long queueId, Bounds bounds, int limit, int inline) {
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

  private List<RowKey> firstReady(long queueId, Bounds bounds, long limit) {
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
