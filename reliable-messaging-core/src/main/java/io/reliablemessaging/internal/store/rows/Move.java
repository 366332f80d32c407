package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Where rows go. Apart from claiming, parking, promoting and acknowledging, every change of state
 * is one of these. Rows that move alike share a statement.
 *
 * @param changedAt what operators are shown as the start of the new state, or 0 to leave that
 * @param afresh whether the message loses its expiry, its deduplication id and its hold on its
 *     group
 */
public record Move(
    State state, long queueId, long place, long changedAt, History history, boolean afresh) {

  /** Back to ready: ahead of its priority's other messages or, if {@code first}, of all. */
  static Move givenBack(Row row, boolean first, History history) {
    long place = first ? Places.RESUMED : Places.returned(row.priority(), 0);
    return new Move(State.READY, row.key().queueId(), place, 0, history, false);
  }

  /** A delayed or retrying message becomes ready. A serial queue's retry is its current message. */
  static Move due(Row row, boolean serial, long turn, long now) {
    boolean first = serial && row.state() == State.RETRYING;
    long place = first ? Places.RESUMED : Places.returned(row.priority(), turn);
    return new Move(State.READY, row.key().queueId(), place, now, row.history(), false);
  }

  /** To a queue in which it starts again: as a dead letter, redriven or replayed. */
  static Move afresh(Row row, long queueId, long turn, long now, History history) {
    return new Move(
        State.READY, queueId, Places.returned(row.priority(), turn), now, history, true);
  }

  /** To another state or place in its queue. */
  static Move within(Row row, State state, long place) {
    return new Move(state, row.key().queueId(), place, 0, row.history(), false);
  }

  /** Moves locked rows, and returns how many. */
  static int all(Rows table, List<Row> locked, Function<Row, Move> moveOf) {
    Map<Move, List<RowKey>> alike = new LinkedHashMap<>();
    for (Row row : locked) {
      alike.computeIfAbsent(moveOf.apply(row), move -> new ArrayList<>()).add(row.key());
    }
    alike.forEach((move, keys) -> table.move(keys, move));
    return locked.size();
  }
}
