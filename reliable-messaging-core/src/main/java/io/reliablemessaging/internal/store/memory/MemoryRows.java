package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Inspection.Position;
import io.reliablemessaging.internal.store.Keys.DedupKey;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.memory.Indexes.Entry;
import io.reliablemessaging.internal.store.memory.Indexes.Point;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Counts;
import io.reliablemessaging.internal.store.rows.Gates;
import io.reliablemessaging.internal.store.rows.Move;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whoever has the table has all of it, so nothing needs a lock. No row is retained or bundled. */
final class MemoryRows implements Rows {

  static final Bounds.Range ALL = new Bounds.Range(Long.MIN_VALUE, 0, Long.MAX_VALUE);

  private final Indexes indexes;
  private final Gates gates = new MemoryGates(this);
  private long lastId;

  MemoryRows(Indexes indexes) {
    this.indexes = indexes;
  }

  Indexes indexes() {
    return indexes;
  }

  Stream<Entry> in(State state, long queueId, Bounds.Range range) {
    return Indexes.between(indexes.byState, state.code(), queueId, range);
  }

  @Override
  public List<Head> heads(State first, State last) {
    List<Head> heads = new ArrayList<>();
    Point head =
        indexes.byState.higherKey(new Point(first.code(), Long.MIN_VALUE, Long.MIN_VALUE, 0));
    while (head != null && head.first() <= last.code()) {
      heads.add(new Head(State.of((int) head.first()), head.queueId(), head.place()));
      head =
          indexes.byState.higherKey(
              new Point(head.first(), head.queueId(), Long.MAX_VALUE, Long.MAX_VALUE));
    }
    return heads;
  }

  @Override
  public long firstPlace(State state, long queueId, long afterPlace) {
    List<RowKey> first = range(state, queueId, afterPlace + 1, Long.MAX_VALUE, 1);
    return first.isEmpty() ? Places.NONE : first.get(0).place();
  }

  @Override
  public long firstReadyId(long queueId, long place, long fromId) {
    List<Row> first = page(State.READY, queueId, new Bounds.Range(place, fromId, place), 1, 0);
    return first.isEmpty() ? Long.MAX_VALUE : first.get(0).id();
  }

  @Override
  public long lastReadyId(long queueId, long place) {
    Point last =
        indexes.byState.lowerKey(new Point(State.READY.code(), queueId, place, Long.MAX_VALUE));
    return last != null && last.queueId() == queueId && last.place() == place ? last.id() : 0;
  }

  @Override
  public List<Row> page(State state, long queueId, Bounds.Range range, int limit, int inline) {
    return in(state, queueId, range).limit(limit).map(entry -> entry.read(inline)).toList();
  }

  @Override
  public List<Row> correlated(long queueId, long key, Position from, int limit, int inline) {
    var range = new Bounds.Range(from.major(), from.minor(), Long.MAX_VALUE);
    return Indexes.between(indexes.byCorrelation, key, queueId, range)
        .limit(limit)
        .map(entry -> entry.read(inline))
        .toList();
  }

  @Override
  public List<RowKey> range(State state, long queueId, long fromPlace, long toPlace, int limit) {
    return Row.keys(page(state, queueId, new Bounds.Range(fromPlace, 0, toPlace), limit, 0));
  }

  /** No node outlives this store, so nothing in it was ever recovered. */
  @Override
  public List<RowKey> firstRecoveredLess(long queueId, int recoveries, int limit) {
    return range(State.READY, queueId, Places.RESUMED, Long.MAX_VALUE, limit);
  }

  @Override
  public List<RowKey> expired(long now, int limit) {
    return Indexes.lazily(indexes.byExpiry)
        .map(Entry::row)
        .takeWhile(row -> row.isExpired(now))
        .limit(limit)
        .map(Row::key)
        .toList();
  }

  @Override
  public List<Row> read(List<RowKey> keys, int inline) {
    return keys.stream()
        .map(indexes::find)
        .filter(Objects::nonNull)
        .map(entry -> entry.read(inline))
        .sorted(Row.ORDER)
        .toList();
  }

  @Override
  public List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, boolean wait, boolean mayPassBundle) {
    return page(State.READY, queueId, ALL, limit, inline);
  }

  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    long[] owners = NewRow.owners(this, rows, bounds, owner);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    for (int i = 0; i < keys.length; i++) {
      RowKey key = rows.get(i).key(++lastId, owners[i], now);
      indexes.insert(rows.get(i).stored(key, now));
      keys[i] = owners[i] == 0 ? null : key;
    }
    return keys;
  }

  @Override
  public List<RowKey> claim(List<RowKey> keys, long owner, long now) {
    return keys.stream()
        .map(
            key ->
                change(
                    key, now, row -> moved(row, State.CLAIMED, owner, row.groupKey() != 0, null)))
        .toList();
  }

  @Override
  public int acknowledge(List<RowKey> keys, Remains remains, long now) {
    return (int) keys.stream().filter(key -> indexes.remove(key) != null).count();
  }

  @Override
  public void move(List<RowKey> keys, Move move) {
    for (RowKey key : keys) {
      change(
          key,
          move.changedAt(),
          row -> {
            Row moved = moved(row, move.state(), move.place(), row.holdsGroup(), row.dedupKey());
            return moved.with(moved.key(), move.history(), moved.data(), null);
          });
    }
  }

  @Override
  public void park(List<RowKey> keys) {
    keys.forEach(
        key -> change(key, 0, row -> moved(row, State.PARKED, row.groupKey(), false, null)));
  }

  @Override
  public void removeExpiry(List<RowKey> keys) {
    for (Row row : read(keys, 0)) {
      change(
          row.key(),
          0,
          old ->
              new Row(
                  old.key(),
                  old.priority(),
                  old.sentAt(),
                  0,
                  old.groupKey(),
                  old.holdsGroup(),
                  old.dedupKey(),
                  old.correlationKey(),
                  false,
                  old.history(),
                  old.data(),
                  null));
    }
  }

  @Override
  public void delete(List<RowKey> keys) {
    keys.forEach(indexes::remove);
  }

  /** Returns the row's new key. */
  RowKey change(RowKey key, long changedAt, UnaryOperator<Row> change) {
    Entry old = Objects.requireNonNull(indexes.remove(key));
    var entry =
        new Entry(
            change.apply(old.row()), changedAt == 0 ? old.changedAt() : changedAt, old.offHeap());
    indexes.put(entry);
    return entry.row().key();
  }

  /** A row never changes its queue here, since dead letters go to the durable store. */
  static Row moved(
      Row row, State state, long place, boolean holdsGroup, @Nullable DedupKey dedupKey) {
    var key = new RowKey(row.id(), null, state, row.key().queueId(), place, row.size(), 1);
    return new Row(
        key,
        row.priority(),
        row.sentAt(),
        row.expiresAt(),
        row.groupKey(),
        holdsGroup,
        dedupKey,
        row.correlationKey(),
        false,
        row.history(),
        row.data(),
        null);
  }

  @Override
  public boolean queueExists(long queueId) {
    return false;
  }

  @Override
  public Gates gates() {
    return gates;
  }

  @Override
  public Counts counts() {
    return new MemoryCounts(this);
  }
}
