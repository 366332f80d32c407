package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.delivery.Claimer.Request;
import io.reliablemessaging.internal.delivery.Claimer.Result;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.Places;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.State;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * Claims for one feed of a non-persistent queue: its rows first, since they are older, and then
 * from its {@link Heap}. Whatever takes more than handing out in turn is left to the rows' claimer.
 */
record HeapClaimer(Feed feed, Heap heap, Claimer rows, boolean selective) {

  Result claim(Request request) {
    if (request.limit() == 0) {
      return rows.claim(request);
    }
    Database database = feed.node().database();
    boolean inTurn = !selective && !feed.queue().limitsClaims();
    if (inTurn && !request.due() && request.finishedGroups().isEmpty()) {
      // While the connection is held, no spill can put rows ahead of what is taken.
      List<Delivery> taken =
          database.read(
              sql ->
                  isReadyAfter(sql, Long.MIN_VALUE)
                      ? List.of()
                      : heap.claim(feed, request.limit(), request.bytes(), database.now()));
      if (!taken.isEmpty()) {
        return new Result(taken, heap.hasWaiting(), 0, Heads.NONE, Set.of());
      }
    }
    if (!inTurn || heap.needsRows(database.now()) || outranksARow(database)) {
      new Spill(feed.node(), heap).all();
      return rows.claim(request);
    }
    Result found = rows.claim(request);
    return new Result(
        found.deliveries(),
        found.more() || heap.hasWaiting(),
        found.pauseNanos(),
        found.nextDueAt(),
        found.finishedGroups());
  }

  private boolean outranksARow(Database database) {
    return heap.hasWaiting()
        && database.read(sql -> isReadyAfter(sql, Places.fresh(heap.priority())));
  }

  private boolean isReadyAfter(Sql sql, long place) throws SQLException {
    return Heads.firstPlace(sql, State.READY, feed.queue().id(), place) != Heads.NONE;
  }
}
