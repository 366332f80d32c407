package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.memory.SortedRows.Entry;
import io.reliablemessaging.internal.store.rows.Lookups;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Look-ups in memory, which read every row. */
record MemoryLookups(MemoryRows rows) implements Lookups {

  @Override
  public List<RowKey> labelled(List<Long> keys, long correlationKey, int limit) {
    Set<Long> wanted = Set.copyOf(keys);
    Predicate<Row> keyed =
        row -> {
          Keys.WideKey key = row.labels().key();
          return key != null && wanted.contains(key.key());
        };
    return Row.keys(
        all()
            .filter(keyed.or(row -> row.correlationKey() == correlationKey))
            .limit(limit)
            .toList());
  }

  @Override
  public List<Sent> sentBetween(Window window, int limit) {
    return all()
        .filter(row -> row.sentAt() >= window.from() && row.sentAt() <= window.to())
        .limit(limit)
        .map(row -> new Sent(row.key(), row.sentAt()))
        .toList();
  }

  private Stream<Row> all() {
    return rows.queues.values().stream()
        .flatMap(queue -> Stream.of(State.values()).map(queue::in))
        .flatMap(sorted -> sorted.first(Integer.MAX_VALUE).stream())
        .map(Entry::row);
  }
}
