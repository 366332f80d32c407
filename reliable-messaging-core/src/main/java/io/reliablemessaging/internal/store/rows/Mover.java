package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts waiting messages of one queue in another, within one transaction. */
record Mover(Rows rows, QueueEntry from, QueueEntry to, long now) {

  /** Those in a group's line come first, in its order, and then the others by their places. */
  private static final Comparator<Row> ORDER =
      Comparator.<Row>comparingLong(row -> row.turn() == 0 ? Long.MAX_VALUE : row.turn())
          .thenComparingLong(row -> row.turn() == 0 ? row.key().place() : 0)
          .thenComparingLong(Row::id);

  private record Alike(State before, Move move, @Nullable WideKey key, long turn) {}

  /** Returns how many it moved. {@code keys} has, by message, its key in the new queue. */
  int move(List<Row> messages, Map<Long, WideKey> keys) {
    // Before any row is locked, since a gate's holder may wait for rows.
    long turn = awaitTurn(to);
    boolean mayDeduplicate = messages.stream().anyMatch(Mover::hasDedupKey) && awaitTurn(from) != 0;
    List<Row> locked =
        lock(messages.stream().filter(row -> mayDeduplicate || !hasDedupKey(row)).toList());

    Map<Alike, List<RowKey>> alike = new HashMap<>();
    Map<Long, Long> lastIds = new HashMap<>();
    for (Row row : locked) {
      // A turn's messages go by their ids, so one that came later with a lower id needs the next.
      long line = from.isSerial() ? 1 : row.groupKey();
      if (line != 0 && turn != 0 && row.id() < lastIds.getOrDefault(line, 0L)) {
        turn = rows.gates().nextTurn(to.id(), now);
        lastIds.clear();
      }
      lastIds.put(line, row.id());
      var own = new Alike(row.state(), Move.toQueue(row, to, turn, now), keys.get(row.id()), turn);
      alike.computeIfAbsent(own, any -> new ArrayList<>()).add(row.key());
    }
    alike.forEach(
        (own, moved) -> rows.moveToQueue(moved, own.move, own.key, to.hasTenants(), own.turn));
    return locked.size();
  }

  /** Drops what a claim would: the new queue knows nothing of replacements and duplicates here. */
  private List<Row> lock(List<Row> messages) {
    List<Row> locked = new ArrayList<>();
    for (List<Row> alike : messages.stream().collect(Collectors.groupingBy(Row::state)).values()) {
      List<Row> kept =
          new Replacing(rows, from.id()).survivors(Bundles.lock(rows, alike, 0, false));
      locked.addAll(Duplicates.drop(rows, from, kept));
    }
    locked.sort(ORDER);
    return locked;
  }

  private long awaitTurn(QueueEntry queue) {
    return rows.gates().awaitTurn(queue.id(), now, Tuning.FROZEN_HOLDER_NANOS);
  }

  private static boolean hasDedupKey(Row row) {
    return row.dedupKey() != null;
  }
}
