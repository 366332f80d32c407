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

  /** Back to ready: ahead of its priority's fresh messages or, if {@code first}, of all. */
  static Move ready(Row row, boolean first, long changedAt, History history) {
    long place = first ? Places.RESUMED : Places.returned(row.priority());
    return new Move(State.READY, row.key().queueId(), place, changedAt, history, false);
  }

  /** To a queue in which it starts again: as a dead letter, redriven or replayed. */
  static Move afresh(Row row, long queueId, long now, History history) {
    return new Move(State.READY, queueId, Places.returned(row.priority()), now, history, true);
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
