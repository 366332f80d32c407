package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.List;

/**
 * The parts of a queue's ready rows that are still worth reading, in claiming order.
 *
 * @param late open transactions that may commit rows below the ranges
 */
public record Bounds(List<Range> ranges, List<Late> late) {

  /** All ready rows. */
  public static final Bounds NONE =
      new Bounds(List.of(new Range(Places.RESUMED, 0, Places.LAST)), List.of());

  /** The rows from one place and id to the end of another place. */
  public record Range(long fromPlace, long fromId, long toPlace) {}

  /** A transaction whose rows, if it has any, have this id or a higher one. */
  public record Late(long transaction, long fromId) {}

  /** The rest of these ranges after a row. */
  Bounds after(RowKey row) {
    List<Range> rest = new ArrayList<>();
    for (Range range : ranges) {
      if (range.fromPlace > row.place()
          || (range.fromPlace == row.place() && range.fromId > row.id())) {
        rest.add(range);
      } else if (range.toPlace >= row.place()) {
        rest.add(new Range(row.place(), row.id() + 1, range.toPlace));
      }
    }
    return new Bounds(rest, late);
  }

  /** The part of these ranges that lies between two places, both included. */
  Bounds between(long from, long to) {
    List<Range> part = new ArrayList<>();
    for (Range range : ranges) {
      if (range.toPlace >= from && range.fromPlace <= to) {
        long fromId = range.fromPlace >= from ? range.fromId : 0;
        part.add(new Range(Math.max(from, range.fromPlace), fromId, Math.min(to, range.toPlace)));
      }
    }
    return new Bounds(part, late);
  }

  /**
   * The ranges that a fresh message with no tenant must not overtake. It has no order with the
   * retries and the tenants of its own priority.
   */
  public Bounds aheadOfFresh(int priority) {
    List<Range> ahead = new ArrayList<>(ranges);
    ahead.removeIf(
        range ->
            range.fromPlace > Places.returned(priority, 0)
                && range.toPlace < Places.fresh(priority));
    return new Bounds(ahead, late);
  }

  /** Reads the first rows without locks or data, as if every late transaction had ended. */
  List<Row> read(Rows rows, long queueId, int limit) {
    long lateId = late.stream().mapToLong(Late::fromId).min().orElse(Long.MAX_VALUE);
    List<Row> first = new ArrayList<>();
    for (Range range : ranges) {
      if (first.size() < limit) {
        var whole = new Range(range.fromPlace, Math.min(range.fromId, lateId), range.toPlace);
        first.addAll(rows.page(State.READY, queueId, whole, limit - first.size(), 0));
      }
    }
    return first;
  }

  /** Where the first range starts. */
  public long fromPlace() {
    return ranges.get(0).fromPlace;
  }

  public boolean hasLateTransactions() {
    return !late.isEmpty();
  }
}
