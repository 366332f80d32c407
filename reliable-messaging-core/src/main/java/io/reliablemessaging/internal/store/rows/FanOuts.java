package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A fan-out's message and parts are stored in one commit, and it becomes ready once no part is
 * left. An acknowledged part writes nothing more, so parts never wait for each other. One that ends
 * in any other way is counted as failed by the commit that takes it out of its queue.
 */
final class FanOuts {

  private final Table table;

  /** For each queue, the fan-out from which the next look at all of them goes on. */
  private final Map<Long, Long> nextLooks = new ConcurrentHashMap<>();

  /** The fan-outs with failed parts for which the last look found no message waiting. */
  private volatile Set<Long> unawaited = Set.of();

  FanOuts(Table table) {
    this.table = table;
  }

  /** Deletes locked rows that have not been acknowledged. */
  static void drop(Rows rows, List<Row> locked) {
    countAsFailed(rows, locked);
    rows.delete(Row.keys(locked));
  }

  static void countAsFailed(Rows rows, List<Row> locked) {
    List<Parts.Failed> failed =
        locked.stream()
            .filter(row -> row.labels().fanOut() != 0 && row.state() != State.DELIVERED)
            .map(row -> new Parts.Failed(row.labels().fanOut(), row.id(), row.key().messages()))
            .toList();
    if (!failed.isEmpty()) {
      rows.parts().addFailed(failed);
    }
  }

  /** For parts that never had a row. Negative ids keep apart from those of rows. */
  static void countUnsent(Rows rows, List<Long> fanOuts) {
    if (!fanOuts.isEmpty()) {
      var random = ThreadLocalRandom.current();
      rows.parts()
          .addFailed(
              fanOuts.stream()
                  .map(id -> new Parts.Failed(id, random.nextLong(Long.MIN_VALUE, 0), 1))
                  .toList());
    }
  }

  int finish(long queueId, @Nullable Collection<Long> fanOuts) {
    List<RowKey> finished =
        table.use(
            Mode.SLOW_READ,
            rows ->
                rows.parts()
                    .finished(
                        queueId, fanOuts == null ? next(rows, queueId) : List.copyOf(fanOuts)));
    return finished.isEmpty()
        ? 0
        : table.use(Mode.TRANSACTION, rows -> makeReady(rows, queueId, finished));
  }

  private List<Long> next(Rows rows, long queueId) {
    long from = nextLooks.getOrDefault(queueId, 0L);
    List<RowKey> keys = rows.range(State.AWAITING, queueId, from, Long.MAX_VALUE, Tuning.CHUNK);
    nextLooks.compute(
        queueId,
        (id, old) -> keys.size() < Tuning.CHUNK ? null : keys.get(keys.size() - 1).place() + 1);
    return keys.stream().map(RowKey::place).toList();
  }

  /** Whoever has locked one of the rows is making it ready, or cancelling it. */
  private int makeReady(Rows rows, long queueId, List<RowKey> finished) {
    long now = table.now();
    long turn = rows.gates().awaitTurn(queueId, now, Tuning.TURN_WAIT_NANOS);
    return Move.all(
        rows,
        rows.lock(finished, 0, false),
        row -> Move.afterParts(row, rows.parts().takeFailed(row.key().place()), turn, now));
  }

  /**
   * A part that its own sender cancels is counted before its fan-out's message is stored, so it
   * takes two looks to tell that no message will ask for the count.
   */
  void forgetFailedParts() {
    Set<Long> before = unawaited;
    Set<Long> found = new HashSet<>();
    for (long fanOut : table.use(Mode.SLOW_READ, rows -> rows.parts().fanOutsWithFailures())) {
      if (!table.use(Mode.SLOW_READ, rows -> isAwaited(rows, fanOut))) {
        found.add(fanOut);
        if (before.contains(fanOut)) {
          table.use(Mode.SLOW_TRANSACTION, rows -> rows.parts().takeFailed(fanOut));
        }
      }
    }
    unawaited = found;
  }

  private static boolean isAwaited(Rows rows, long fanOut) {
    return rows.heads(State.AWAITING, State.AWAITING).stream()
        .anyMatch(head -> !rows.range(State.AWAITING, head.queueId(), fanOut, fanOut, 1).isEmpty());
  }
}
