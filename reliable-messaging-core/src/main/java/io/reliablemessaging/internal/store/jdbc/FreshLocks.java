package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.rows.KeyChanges;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Locks a key's rows in one transaction of the application's that reads an old snapshot, but locks
 * the newest rows. It keeps even the lock of a row that is no longer waiting, which would hold up
 * that message's acknowledgement. So a connection of the provider's says which rows to lock.
 */
final class FreshLocks {

  private final Database database;

  /** The rows that the transaction has locked. Others still see those that it has removed. */
  private final Set<Long> held = new HashSet<>(0);

  private boolean sentKeys;

  FreshLocks(Database database) {
    this.database = database;
  }

  /** Is told of each of the transaction's sends. */
  void sent(NewMessage message) {
    sentKeys |= message.labels().key() != null;
  }

  /** A {@link KeyChanges.Attempt}. */
  @Nullable List<Row> lock(Sql sql, KeyChange change, boolean wait) {
    Set<Long> seen = sentKeys ? KeyChanges.ids(KeyChanges.find(sql.rows(), change)) : Set.of();
    Set<Long> ids = database.lookUp(Mode.TRANSACTION, own -> choose(own, change, seen, wait));
    if (ids == null) {
      return null;
    }
    List<Row> locked = new ArrayList<>();
    for (List<Long> part : sql.parts(List.copyOf(ids))) {
      locked.addAll(
          sql.list("lock-by-id", Columns::row, Columns.of(part, id -> id), change.queue().id()));
    }
    held.addAll(KeyChanges.ids(locked));
    return locked;
  }

  /**
   * Returns null if another transaction has locked a row. That is tried here, since to pass over a
   * row in the application's transaction would lock the gap behind it, where senders insert.
   *
   * @param seen the ids in the snapshot. Those that this cannot see are its own sends, or are gone.
   */
  private @Nullable Set<Long> choose(Sql own, KeyChange change, Set<Long> seen, boolean wait) {
    Set<Long> ids = new TreeSet<>(seen);
    for (List<Long> part : own.parts(List.copyOf(seen))) {
      own.numbers("find-ids", Columns.of(part, id -> id)).forEach(ids::remove);
    }
    List<Row> waiting = KeyChanges.find(own.rows(), change);
    ids.addAll(KeyChanges.ids(waiting));
    List<Row> others = waiting.stream().filter(row -> !held.contains(row.id())).toList();
    return wait || KeyChanges.lock(own.rows(), others, false).size() == others.size() ? ids : null;
  }
}
