package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Where rows go. Apart from claiming, parking, rescheduling and acknowledging, every change of
 * state is one of these. Rows that move alike share a statement.
 *
 * @param byTenant whether the place is that of tenant 0, and each row goes to its own tenant's
 * @param changedAt what operators are shown as the start of the new state, or 0 to leave that
 * @param afresh whether the message loses its expiry, its deduplication id, its hold on its group,
 *     its fan-out and the role of its key
 */
public record Move(
    State state,
    long queueId,
    long place,
    boolean byTenant,
    long changedAt,
    History history,
    boolean afresh) {

  /** Back to ready: ahead of its priority's other messages or, if {@code first}, of all. */
  static Move givenBack(Row row, boolean first, History history) {
    return first ? resumed(row, 0, history) : ready(row, Places.GIVEN_BACK, 0, 0, history);
  }

  /** A delayed or retrying message becomes ready. A serial queue's retry is its current message. */
  static Move due(Row row, boolean serial, long turn, long now) {
    return serial && row.state() == State.RETRYING
        ? resumed(row, now, row.history())
        : ready(row, Places.DUE, turn, now, row.history());
  }

  /** The next message of a group becomes ready. */
  static Move promoted(Row row, long turn) {
    return ready(row, Places.DUE, turn, 0, row.history());
  }

  /** A message whose fan-out has finished becomes ready. */
  static Move afterParts(Row row, int failedParts, long turn, long now) {
    return ready(row, Places.DUE, turn, now, History.afterParts(failedParts));
  }

  /** To a queue in which it starts again: dead-lettered, redriven or replayed. */
  static Move afresh(Row row, long queueId, long turn, long now, History history) {
    Move ready = ready(row, Places.DUE, turn, now, history);
    return new Move(State.READY, queueId, ready.place, ready.byTenant, now, history, true);
  }

  /** By an operator's choice. A delay and a wait for parts go on, but not the wait for a retry. */
  static Move toQueue(Row row, QueueEntry to, long turn, long now) {
    History history = row.history().moved();
    if (row.state() == State.DELAYED || row.state() == State.AWAITING) {
      return new Move(row.state(), to.id(), row.key().place(), false, now, history, false);
    }
    boolean inLine = row.turn() != 0;
    if (!to.hasTenants()) {
      // This queue goes by priority alone, and nothing of a group may pass its line.
      long place = Places.returned(inLine ? Places.TOP_PRIORITY : row.priority(), turn);
      return new Move(State.READY, to.id(), place, false, now, history, false);
    }
    if (inLine && turn != 0) {
      return new Move(State.PARKED, to.id(), row.groupKey(), false, now, history, false);
    }
    // A tenant's places go by id, so what was ahead of its fresh messages needs a place before.
    boolean ahead = row.state() == State.READY && !Places.isTenantsFresh(row.key().place());
    Move ready = ready(row, ahead ? Places.GIVEN_BACK : Places.DUE, turn, now, history);
    return new Move(State.READY, to.id(), ready.place, ready.byTenant, now, history, false);
  }

  /** To another state or place in its queue. */
  static Move within(Row row, State state, long place) {
    return new Move(state, row.key().queueId(), place, false, 0, row.history(), false);
  }

  private static Move resumed(Row row, long now, History history) {
    return new Move(State.READY, row.key().queueId(), Places.RESUMED, false, now, history, false);
  }

  private static Move ready(Row row, int tenantsPlace, long turn, long now, History history) {
    // Dead letters keep the order in which they died, whatever their tenants.
    boolean byTenant = row.labels().tenant() != 0 && history.originQueueId() == 0;
    long place =
        byTenant
            ? Places.ofTenant(row.priority(), 0) + tenantsPlace
            : Places.returned(row.priority(), turn);
    return new Move(State.READY, row.key().queueId(), place, byTenant, now, history, false);
  }

  /** What each of a row's tenant's keys adds to the place. */
  public long perTenant() {
    return byTenant ? Places.PER_TENANT : 0;
  }

  /** Moves locked rows, and returns how many. */
  static int all(Rows table, List<Row> locked, Function<Row, Move> moveOf) {
    Map<Move, List<RowKey>> alike = new LinkedHashMap<>();
    for (Row row : MixedBundles.split(table, locked)) {
      alike.computeIfAbsent(moveOf.apply(row), move -> new ArrayList<>()).add(row.key());
    }
    alike.forEach((move, keys) -> table.move(keys, move));
    return locked.size();
  }
}
