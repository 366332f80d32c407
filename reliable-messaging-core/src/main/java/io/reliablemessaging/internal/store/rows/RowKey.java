package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.State;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where a row stood when it was read or written.
 *
 * @param locator its physical address, where the database uses one. Any update makes it stale.
 * @param size the encoded size of its messages
 * @param messages more than one if the row is a {@linkplain Bundles bundle}
 */
public record RowKey(
    long id,
    @Nullable String locator,
    State state,
    long queueId,
    long place,
    int size,
    int messages)
    implements Comparable<RowKey> {

  /** The order of the index within one state and queue. */
  @Override
  public int compareTo(RowKey other) {
    return place != other.place ? Long.compare(place, other.place) : Long.compare(id, other.id);
  }

  /** Sorts keys into lists that one call of {@link Rows} can take. */
  public static Collection<List<RowKey>> byStateAndQueue(List<RowKey> keys) {
    return keys.stream()
        .collect(Collectors.groupingBy(key -> List.of(key.state, key.queueId)))
        .values();
  }

  public RowKey at(@Nullable String newLocator) {
    return new RowKey(id, newLocator, state, queueId, place, size, messages);
  }

  public RowKey in(State newState, long newPlace) {
    return new RowKey(id, null, newState, queueId, newPlace, size, messages);
  }
}
