package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.function.ToLongFunction;

/** How statements on PostgreSQL read a queue's ready rows from their {@link Bounds}. */
final class PostgresBounds {

  /**
   * Where a range starts: at its bound, or lower if a transaction that might have written below it
   * has ended in this statement's snapshot.
   */
  static final String FROM_BOUND =
      """
      (place, id) >= (range.from_place, least(range.from_id, (
        SELECT min(late.from_id) FROM (SELECT unnest(?::bigint[]), unnest(?::bigint[])) late (xid, from_id)
        WHERE pg_visible_in_snapshot(late.xid::text::xid8, pg_current_snapshot()))))
      AND place <= range.to_place
      """;

  private PostgresBounds() {}

  /** The three parameters that list the ranges. */
  static List<long[]> ranges(List<Bounds.Range> ranges) {
    return List.of(
        column(ranges, Bounds.Range::fromPlace),
        column(ranges, Bounds.Range::fromId),
        column(ranges, Bounds.Range::toPlace));
  }

  /** The two parameters of {@link #FROM_BOUND}. */
  static List<long[]> late(List<Bounds.Late> late) {
    return List.of(column(late, Bounds.Late::transaction), column(late, Bounds.Late::fromId));
  }

  static <T> long[] column(List<T> items, ToLongFunction<T> value) {
    long[] column = new long[items.size()];
    for (int i = 0; i < column.length; i++) {
      column[i] = value.applyAsLong(items.get(i));
    }
    return column;
  }
}
