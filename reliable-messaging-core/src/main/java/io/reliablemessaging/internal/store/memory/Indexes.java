package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The rows of a {@link MemoryTable}, in the orders that a database's indexes would give. */
final class Indexes {

  /** What a row costs the Java heap beside its data. */
  private static final int ROW_BYTES = 250;

  /** A row, whose data is either in it or in native memory. */
  record Entry(Row row, long changedAt, @Nullable ByteBuffer offHeap) {

    Row read(int inline) {
      if (offHeap == null || row.size() > inline) {
        return row;
      }
      byte[] data = new byte[row.size()];
      offHeap.get(0, data);
      return row.with(row.key(), row.history(), data, null);
    }
  }

  /** A point in an index: its leading values, then a place and an id. */
  record Point(long first, long queueId, long place, long id) implements Comparable<Point> {

    static Point of(long first, RowKey key) {
      return new Point(first, key.queueId(), key.place(), key.id());
    }

    @Override
    public int compareTo(Point other) {
      if (first != other.first) {
        return Long.compare(first, other.first);
      }
      if (queueId != other.queueId) {
        return Long.compare(queueId, other.queueId);
      }
      return place != other.place ? Long.compare(place, other.place) : Long.compare(id, other.id);
    }
  }

  final NavigableMap<Point, Entry> byState = new TreeMap<>();
  final NavigableMap<Point, Entry> byExpiry = new TreeMap<>();
  final NavigableMap<Point, Entry> byCorrelation = new TreeMap<>();
  final NavigableMap<Point, Entry> byHeldGroup = new TreeMap<>();

  /** Each queue's messages and bytes. */
  final Map<Long, long[]> usage = new HashMap<>();

  private final ArrayDeque<Runnable> undo = new ArrayDeque<>();
  private final long heapLimit;
  private long heapBytes;

  Indexes(long heapLimit) {
    this.heapLimit = heapLimit;
  }

  /** The entries with one leading value and queue, from a place and id to the end of a place. */
  static Stream<Entry> between(
      NavigableMap<Point, Entry> index, long first, long queueId, Bounds.Range range) {
    var from = new Point(first, queueId, range.fromPlace(), range.fromId());
    var to = new Point(first, queueId, range.toPlace(), Long.MAX_VALUE);
    // A submap's own stream would first count its entries.
    return range.fromPlace() > range.toPlace()
        ? Stream.empty()
        : lazily(index.subMap(from, true, to, true));
  }

  static Stream<Entry> lazily(Map<Point, Entry> part) {
    return StreamSupport.stream(
        Spliterators.spliteratorUnknownSize(part.values().iterator(), Spliterator.ORDERED), false);
  }

  @Nullable Entry find(RowKey key) {
    return byState.get(Point.of(key.state().code(), key));
  }

  /** Adds a new row. */
  void insert(Row row) {
    if (heapBytes <= heapLimit) {
      put(new Entry(row, row.sentAt(), null));
    } else if (heapBytes <= 2 * heapLimit) {
      ByteBuffer data =
          ByteBuffer.allocateDirect(row.size()).put(Objects.requireNonNull(row.data()));
      put(new Entry(row.with(row.key(), row.history(), null, null), row.sentAt(), data));
    } else {
      throw StoreException.unavailable(
          "non-persistent queues fill half of the Java heap. Give them a max-messages, or raise -Xmx");
    }
  }

  void put(Entry entry) {
    index(entry, 1);
    undo.push(() -> index(entry, -1));
  }

  /** Returns null if no row is there. */
  @Nullable Entry remove(RowKey key) {
    Entry entry = find(key);
    if (entry != null) {
      index(entry, -1);
      undo.push(() -> index(entry, 1));
    }
    return entry;
  }

  private void index(Entry entry, int sign) {
    Row row = entry.row;
    index(byState, row.state().code(), entry, sign);
    if (row.expiresAt() != 0 && row.state() != State.CLAIMED) {
      index(byExpiry, row.expiresAt(), entry, sign);
    }
    if (row.correlationKey() != 0 && row.state() == State.READY) {
      index(byCorrelation, row.correlationKey(), entry, sign);
    }
    if (row.holdsGroup()) {
      index(byHeldGroup, row.groupKey(), entry, sign);
    }
    long[] used = usage.computeIfAbsent(row.key().queueId(), queueId -> new long[2]);
    used[0] += sign;
    used[1] += (long) sign * row.size();
    heapBytes += sign * (ROW_BYTES + (entry.offHeap == null ? row.size() : 0L));
  }

  private static void index(Map<Point, Entry> index, long first, Entry entry, int sign) {
    if (sign > 0) {
      index.put(Point.of(first, entry.row.key()), entry);
    } else {
      index.remove(Point.of(first, entry.row.key()));
    }
  }

  /** Makes a change beside the rows part of the transaction. */
  void onRollback(Runnable action) {
    undo.push(action);
  }

  void end(boolean committed) {
    for (Runnable action = undo.poll(); action != null; action = undo.poll()) {
      if (!committed) {
        action.run();
      }
    }
  }
}
