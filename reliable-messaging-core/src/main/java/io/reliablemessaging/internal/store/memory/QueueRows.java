package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.memory.SortedRows.Entry;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The rows of one queue, in the orders that a database's indexes would give. */
final class QueueRows {

  /** A row in the order of one of its values. */
  record By(long value, RowKey key) implements Comparable<By> {

    @Override
    public int compareTo(By other) {
      return value != other.value ? Long.compare(value, other.value) : key.compareTo(other.key);
    }
  }

  private static final Comparator<Row> IN_LINE =
      Comparator.comparingLong(Row::turn).thenComparingLong(Row::id);

  private final Map<State, SortedRows> byState = new EnumMap<>(State.class);
  final NavigableSet<By> byExpiry = new TreeSet<>();
  final NavigableSet<By> byCorrelation = new TreeSet<>();

  /** The waiting rows that have a key, by its first half and their role. None is empty. */
  final Map<List<?>, Set<RowKey>> byKey = new HashMap<>();

  /** By group. None is empty. */
  final Map<Long, NavigableSet<Row>> lines = new HashMap<>();

  long messages;
  long bytes;

  SortedRows in(State state) {
    return byState.computeIfAbsent(state, any -> new SortedRows());
  }

  void add(Entry entry) {
    in(entry.row().state()).add(entry);
    index(entry.row(), 1);
  }

  @Nullable Entry remove(RowKey key) {
    Entry entry = in(key.state()).remove(key);
    if (entry != null) {
      index(entry.row(), -1);
    }
    return entry;
  }

  private void index(Row row, int sign) {
    messages += sign;
    bytes += (long) sign * row.size();
    if (row.expiresAt() != 0 && row.state() != State.CLAIMED) {
      index(byExpiry, new By(row.expiresAt(), row.key()), sign);
    }
    if (row.correlationKey() != 0 && row.state() == State.READY) {
      index(byCorrelation, new By(row.correlationKey(), row.key()), sign);
    }
    Keys.WideKey key = row.labels().key();
    if (key != null && row.state() != State.CLAIMED) {
      List<?> entry = List.of(key.key(), row.labels().role());
      Set<RowKey> keyed = byKey.computeIfAbsent(entry, any -> new HashSet<>());
      index(keyed, row.key(), sign);
      if (keyed.isEmpty()) {
        byKey.remove(entry);
      }
    }
    if (row.turn() != 0) {
      Set<Row> line = lines.computeIfAbsent(row.groupKey(), any -> new TreeSet<>(IN_LINE));
      index(line, row, sign);
      if (line.isEmpty()) {
        lines.remove(row.groupKey());
      }
    }
  }

  private static <T> void index(Set<T> index, T value, int sign) {
    if (sign > 0) {
      index.add(value);
    } else {
      index.remove(value);
    }
  }
}
