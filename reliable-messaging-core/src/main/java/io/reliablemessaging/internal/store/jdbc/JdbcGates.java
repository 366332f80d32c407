package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Gates;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The tables of gates, paces and deduplication ids, and the groups in the message table. */
record JdbcGates(Sql sql) implements Gates {

  @Override
  public long tryLock(long queueId) {
    long next = sql.number("lock-gate", BUSY, queueId);
    boolean made = next == BUSY && !exists(queueId) && sql.insertIfAbsent("insert-gate", queueId);
    return made ? 0 : next;
  }

  @Override
  public boolean exists(long queueId) {
    return sql.number("find-gate", BUSY, queueId) != BUSY;
  }

  /** A gate that counts turns keeps them above the time, since it may be removed and made again. */
  @Override
  public long nextTurn(long queueId, long now) {
    Statements statements = sql.statements();
    if (statements.has("draw-turn")) {
      return sql.number("draw-turn", 0, statements.table("message_id"));
    }
    sql.update("count-turn", queueId, now * 1000);
    return sql.number("last-turn", 0, queueId);
  }

  @Override
  public void setNextClaim(long queueId, long micros) {
    sql.update("set-next-claim", queueId, micros);
  }

  @Override
  public Map<Long, Long> paces(long queueId, long fromKey, int limit) {
    return sql.map(
        "find-paces", row -> row.getLong(1), row -> row.getLong(2), queueId, fromKey, limit);
  }

  @Override
  public void replacePaces(long queueId, Collection<Long> oldKeys, Map<Long, Long> paces) {
    sql.batch("delete-pace", oldKeys, key -> new Object[] {queueId, key});
    sql.batch("insert-pace", paces.keySet(), key -> new Object[] {queueId, key, paces.get(key)});
  }

  @Override
  public List<Group> groups(long queueId, Map<Long, Long> fromTurns) {
    List<Group> groups = new ArrayList<>();
    Sql.Reader<Group> reader =
        row ->
            new Group(
                row.getLong(1),
                row.getLong(2),
                row.getLong(3),
                row.getInt(4) == State.PARKED.code(),
                row.getLong(5));
    for (List<Long> part : sql.parts(List.copyOf(fromTurns.keySet()))) {
      long[] turns = Columns.of(part, key -> fromTurns.getOrDefault(key, 0L));
      groups.addAll(sql.list("groups", reader, Columns.of(part, key -> key), turns, queueId));
    }
    return groups;
  }

  @Override
  public List<RowKey> line(long queueId, Group group, int limit) {
    return sql.list("line", Columns::key, queueId, group.key(), group.firstTurn(), limit);
  }

  @Override
  public Map<WideKey, Long> windows(List<Long> keys) {
    Map<WideKey, Long> windows = new HashMap<>();
    Sql.Reader<WideKey> id = row -> new WideKey(row.getLong(1), row.getLong(2));
    for (List<Long> part : sql.parts(keys)) {
      windows.putAll(
          sql.map("find-windows", id, row -> row.getLong(3), Columns.of(part, key -> key)));
    }
    return windows;
  }

  @Override
  public List<Copy> copies(long queueId, List<Long> keys, long sentBy) {
    List<Copy> copies = new ArrayList<>();
    Sql.Reader<Copy> copy =
        row ->
            new Copy(new WideKey(row.getLong(1), row.getLong(2)), row.getLong(3), row.getLong(4));
    for (List<Long> part : sql.parts(keys)) {
      copies.addAll(
          sql.list("waiting-copies", copy, Columns.of(part, key -> key), queueId, sentBy));
    }
    return copies;
  }

  @Override
  public void replaceWindows(long queueId, List<Long> oldKeys, Map<WideKey, Long> windows) {
    sql.batch("delete-window", oldKeys, key -> new Object[] {key});
    // The table holds one id for each key, and two ids may have the same.
    Set<Long> keys = new HashSet<>();
    sql.batch(
        "insert-window",
        windows.keySet().stream().filter(id -> keys.add(id.key())).toList(),
        id -> new Object[] {id.key(), id.check(), queueId, windows.get(id)});
  }

  @Override
  public long nextQueueWithWindows(long afterQueueId) {
    return sql.number("next-queue-with-windows", Places.NONE, afterQueueId + 1);
  }

  @Override
  public int forgetWindows(long queueId, long closedBefore, int limit) {
    long before =
        Math.min(closedBefore, sql.number("oldest-possible-duplicate", closedBefore, queueId));
    List<Long> closed = sql.numbers("lock-closed-windows", queueId, before, limit);
    replaceWindows(queueId, closed, Map.of());
    return closed.size();
  }
}
