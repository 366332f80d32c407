package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.State;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds a message at the far end of a queue, for a probe that must not be one of a bad heap. */
final class NewestMessage {

  private NewestMessage() {}

  /** The last ready message that matches or, if it has a group, the first of that group. */
  static List<Row> of(Rows rows, long queueId, Claimer.@Nullable Matcher matcher) {
    for (RowKey last : rows.lastReady(queueId, matcher == null ? 1 : Tuning.BROWSE_PAGE)) {
      Row row = lastOf(rows, last);
      if (row != null && matches(rows, row, matcher)) {
        RowKey first = row.groupKey() == 0 ? null : rows.firstOfGroup(queueId, row.groupKey());
        Row allowed = first == null ? row : lastOf(rows, first);
        return allowed != null && matches(rows, allowed, matcher) ? List.of(allowed) : List.of();
      }
    }
    return List.of();
  }

  /** A row's one message, or the last of a bundle's. Null if it has moved. */
  private static @Nullable Row lastOf(Rows rows, RowKey key) {
    long id = key.messages() == 1 ? key.id() : key.id() - 1;
    var range = new Bounds.Range(key.place(), id, key.place());
    List<Row> found = Bundles.page(rows, State.READY, key.queueId(), range, 1, 0);
    return found.isEmpty() || found.get(0).id() != id ? null : found.get(0);
  }

  private static boolean matches(Rows rows, Row row, Claimer.@Nullable Matcher matcher) {
    if (matcher == null) {
      return true;
    }
    byte[] data = Bundles.data(rows, row);
    return data != null && matcher.matches(row, data);
  }
}
