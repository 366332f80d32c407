package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Inspection.Position;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.memory.QueueRows.By;
import io.reliablemessaging.internal.store.memory.SortedRows.Entry;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Gates;
import io.reliablemessaging.internal.store.rows.Lookups;
import io.reliablemessaging.internal.store.rows.Move;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.Rows;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Whoever has the table has all of it, so nothing needs a lock. No row is retained or bundled. */
final class MemoryRows implements Rows {

  /** What a row costs the Java heap beside its data. */
  private static final int ROW_BYTES = 250;

  final Map<Long, QueueRows> queues = new HashMap<>();
  final NativeBodies bodies = new NativeBodies();

  /** What takes back each change of this transaction. */
  List<Runnable> undo = new ArrayList<>();

  private final Gates gates = new MemoryGates(this);
  private final long heapLimit;

  /** The heap that this and the tables which share its limit have taken in finished work. */
  private final AtomicLong used;

  /** This table's part of that, and what the work under way adds. */
  private long ownBytes;

  private long addedBytes;
  private long lastId;
  private @Nullable QueueRows lastQueue;
  private long lastQueueId;

  MemoryRows(long heapLimit, AtomicLong used) {
    this.used = used;
    this.heapLimit = heapLimit;
  }

  QueueRows queue(long id) {
    if (lastQueue == null || id != lastQueueId) {
      lastQueue = queues.computeIfAbsent(id, any -> new QueueRows());
      lastQueueId = id;
    }
    return lastQueue;
  }

  /** Any thread may ask. */
  boolean isFull() {
    return used.get() > 2 * heapLimit;
  }

  void close() {
    used.addAndGet(-ownBytes);
    ownBytes = 0;
    bodies.close();
  }

  void end(boolean committed) {
    for (int i = undo.size() - 1; i >= 0 && !committed; i--) {
      undo.get(i).run();
    }
    // A new list, since writing to an old object costs the garbage collector more.
    undo = new ArrayList<>();
    if (addedBytes != 0) {
      used.addAndGet(addedBytes);
      ownBytes += addedBytes;
      addedBytes = 0;
    }
    bodies.end(committed);
  }

  /** The poll asks often, so this is also where empty queues are forgotten. */
  @Override
  public List<Head> heads(State first, State last) {
    queues.values().removeIf(queue -> queue.messages == 0 && !queue.equals(lastQueue));
    List<Head> heads = new ArrayList<>();
    for (int code = first.code(); code <= last.code(); code++) {
      for (QueueRows queue : queues.values()) {
        for (Entry head : queue.in(State.of(code)).first(1)) {
          RowKey key = head.row().key();
          heads.add(new Head(key.state(), key.queueId(), key.place()));
        }
      }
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
    List<Entry> first = queue(queueId).in(State.READY).between(place, fromId, place, 1);
    return first.isEmpty() ? Long.MAX_VALUE : first.get(0).row().id();
  }

  @Override
  public long lastReadyId(long queueId, long place) {
    return queue(queueId).in(State.READY).lastId(place);
  }

  @Override
  public List<Row> page(State state, long queueId, Bounds.Range range, int limit, int inline) {
    List<Entry> entries =
        queue(queueId).in(state).between(range.fromPlace(), range.fromId(), range.toPlace(), limit);
    List<Row> rows = new ArrayList<>(entries.size());
    entries.forEach(entry -> rows.add(withData(entry.row(), inline)));
    return rows;
  }

  @Override
  public List<Row> correlated(long queueId, long key, Position from, int limit, int inline) {
    var first =
        new By(key, new RowKey(from.minor(), null, State.READY, queueId, from.major(), 0, 1));
    return read(keys(queue(queueId).byCorrelation.tailSet(first), key, limit), inline);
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
  public List<RowKey> lastReady(long queueId, int limit) {
    return queue(queueId).in(State.READY).last(limit).stream()
        .map(entry -> entry.row().key())
        .toList();
  }

  @Override
  public @Nullable RowKey firstOfGroup(long queueId, long groupKey) {
    return queue(queueId).in(State.READY).first(Integer.MAX_VALUE).stream()
        .map(Entry::row)
        .filter(row -> row.groupKey() == groupKey)
        .map(Row::key)
        .findFirst()
        .orElse(null);
  }

  @Override
  public List<Row> keyed(
      long queueId, List<Long> keys, Labels.Role from, Labels.Role to, long beforeId, int limit) {
    Map<List<?>, Set<RowKey>> byKey = queue(queueId).byKey;
    List<RowKey> found =
        keys.stream()
            .flatMap(key -> EnumSet.range(from, to).stream().map(role -> List.of(key, role)))
            .flatMap(entry -> byKey.getOrDefault(entry, Set.of()).stream())
            .filter(key -> key.id() < beforeId)
            .limit(limit)
            .toList();
    return read(found, 0);
  }

  @Override
  public List<RowKey> expired(long now, int limit) {
    List<RowKey> keys = new ArrayList<>();
    queues.values().forEach(queue -> keys.addAll(keys(queue.byExpiry, now, limit - keys.size())));
    return keys;
  }

  private static List<RowKey> keys(SortedSet<By> index, long toValue, int limit) {
    List<RowKey> keys = new ArrayList<>();
    // Not a stream: that of a part of a set would first count it.
    for (By by : index) {
      if (by.value() > toValue || keys.size() == limit) {
        break;
      }
      keys.add(by.key());
    }
    return keys;
  }

  @Override
  public List<Row> read(List<RowKey> keys, int inline) {
    return keys.stream()
        .sorted()
        .flatMap(
            key ->
                page(
                        key.state(),
                        key.queueId(),
                        new Bounds.Range(key.place(), key.id(), key.place()),
                        1,
                        inline)
                    .stream()
                    .filter(row -> row.id() == key.id()))
        .toList();
  }

  private Row withData(Row row, int inline) {
    return row.data() != null || row.size() > inline
        ? row
        : row.with(row.key(), row.history(), bodies.get(row.id()), null);
  }

  @Override
  public List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, OnLocked onLocked) {
    return page(
        State.READY,
        queueId,
        new Bounds.Range(bounds.fromPlace(), 0, Long.MAX_VALUE),
        limit,
        inline);
  }

  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    long[] owners = NewRow.owners(this, rows, bounds, owner);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    for (int i = 0; i < keys.length; i++) {
      RowKey key = rows.get(i).key(++lastId, owners[i], now);
      Row row = rows.get(i).stored(key, now);
      if (used.get() + addedBytes > heapLimit && bodies.isAvailable()) {
        bodies.put(key.id(), rows.get(i).data());
        row = row.with(key, row.history(), null, null);
      }
      add(new Entry(row, now));
      keys[i] = owners[i] == 0 ? null : key;
    }
    return keys;
  }

  @Override
  public List<RowKey> claim(List<RowKey> keys, long owner, long turn, long now) {
    List<RowKey> claimed = new ArrayList<>(keys.size());
    for (RowKey key : keys) {
      Row row = take(key).row();
      row = row.admitted(key.in(State.CLAIMED, owner), turn);
      add(new Entry(row, now));
      claimed.add(row.key());
    }
    return claimed;
  }

  @Override
  public int acknowledge(List<RowKey> keys, Remains remains, long now) {
    int count = 0;
    for (RowKey key : keys) {
      Entry entry = remove(key);
      if (entry != null && entry.row().data() == null) {
        bodies.remove(key.id());
      }
      count += entry == null ? 0 : 1;
    }
    return count;
  }

  /** A row never starts afresh here: dead letters go to the durable store. */
  @Override
  public void move(List<RowKey> keys, Move move) {
    for (RowKey key : keys) {
      Entry old = take(key);
      Row row = old.row();
      long place = move.place() + move.perTenant() * row.labels().tenant();
      row = row.with(key.in(move.state(), place), move.history(), row.data(), null);
      add(new Entry(row, move.changedAt() == 0 ? old.changedAt() : move.changedAt()));
    }
  }

  @Override
  public void park(List<RowKey> keys, long turn) {
    for (RowKey key : keys) {
      Entry old = take(key);
      Row row = old.row().admitted(key.in(State.PARKED, old.row().groupKey()), turn);
      add(new Entry(row, old.changedAt()));
    }
  }

  @Override
  public void reschedule(List<RowKey> keys, long dueAt, long expiresAt) {
    for (RowKey key : keys) {
      Entry old = take(key);
      add(
          new Entry(
              old.row().rescheduled(key.in(State.DELAYED, dueAt), expiresAt), old.changedAt()));
    }
  }

  @Override
  public void removeExpiry(List<RowKey> keys) {
    // Only what the durable store holds is asked to, when a queue's stored settings change.
    throw new UnsupportedOperationException();
  }

  @Override
  public void delete(List<RowKey> keys) {
    acknowledge(keys, Remains.NOTHING, 0);
  }

  void add(Entry entry) {
    Row row = entry.row();
    queue(row.key().queueId()).add(entry);
    addedBytes += heapBytes(row);
    undo.add(() -> remove(row.key()));
  }

  /** Removes a row that is there. */
  Entry take(RowKey key) {
    return Objects.requireNonNull(remove(key));
  }

  private @Nullable Entry remove(RowKey key) {
    Entry entry = queue(key.queueId()).remove(key);
    if (entry != null) {
      addedBytes -= heapBytes(entry.row());
      undo.add(() -> add(entry));
    }
    return entry;
  }

  private static long heapBytes(Row row) {
    return ROW_BYTES + (row.data() == null ? 0L : row.size());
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

  @Override
  public Lookups lookups() {
    return new MemoryLookups(this);
  }
}
