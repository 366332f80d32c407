package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.delivery.Heap.Entry;
import io.reliablemessaging.internal.store.Inserts;
import io.reliablemessaging.internal.store.NewRow;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;

/**
 * Gives messages of a {@link Heap} the rows that they would have had, oldest first, so that ids
 * keep the order of the sends.
 *
 * <p>They leave the heap inside the transaction. The store in memory has one connection, so whoever
 * holds it finds each message in exactly one of the two places.
 */
record Spill(Consumers node, Heap heap) {

  void all() {
    if (heap.isEmpty()) {
      return;
    }
    long dueAt =
        node.database()
            .transaction(sql -> write(sql, heap.dropThrough(heap.claimed()), heap.dropWaiting()));
    node.wake(heap.queue().id(), 0);
    node.wake(heap.queue().id(), dueAt);
  }

  /** Makes sure that these claimed messages have rows. */
  void through(List<Delivery> deliveries) {
    node.database().transaction(sql -> write(sql, heap.dropThrough(deliveries), List.of()));
  }

  /** Returns when the first delayed message is due. */
  private long write(Sql sql, List<Delivery> claimed, List<Entry> waiting) throws SQLException {
    List<RowKey> keys = new ArrayList<>(claimed.size());
    try {
      for (List<Delivery> run :
          runs(claimed, (a, b) -> a.claimedNanos == b.claimedNanos && sentTogether(a, b))) {
        keys.addAll(insertClaimed(sql, run));
      }
      for (List<Entry> run : runs(waiting, (a, b) -> a.sentAt() == b.sentAt())) {
        Inserts.insertUnclaimed(sql, run.stream().map(Entry::row).toList(), run.get(0).sentAt());
      }
    } catch (SQLException | RuntimeException | Error e) {
      claimed.forEach(heap::restore);
      heap.putBack(waiting);
      throw e;
    }
    for (int i = 0; i < keys.size(); i++) {
      claimed.get(i).gotRow(keys.get(i));
      node.holdings().add(claimed.get(i));
    }
    return waiting.stream()
        .mapToLong(entry -> entry.row().dueAt(entry.sentAt()))
        .filter(dueAt -> dueAt != 0)
        .min()
        .orElse(0);
  }

  private static boolean sentTogether(Delivery a, Delivery b) {
    return a.row.sentAt() == b.row.sentAt();
  }

  private List<? extends RowKey> insertClaimed(Sql sql, List<Delivery> run) throws SQLException {
    Delivery first = run.get(0);
    long sentAt = first.row.sentAt();
    List<NewRow> rows = run.stream().map(one -> Objects.requireNonNull(one.entry).row()).toList();
    boolean[] all = new boolean[rows.size()];
    Arrays.fill(all, true);
    var keys = Inserts.insert(sql, new Inserts.Batch(rows, all, Map.of(), first.owner(), sentAt));
    List<Row> stored = new ArrayList<>(keys.length);
    for (int i = 0; i < keys.length; i++) {
      stored.add(rows.get(i).stored(Objects.requireNonNull(keys[i]), sentAt));
    }
    // An insertion has one time, and operators are shown both that of the send and of the claim.
    return ReadyRows.claim(sql, stored, first.owner(), first.claimedAt(node.database().now()));
  }

  /** Cuts a list wherever two neighbours do not belong together. */
  static <T> List<List<T>> runs(List<T> all, BiPredicate<T, T> together) {
    List<List<T>> runs = new ArrayList<>();
    int from = 0;
    for (int to = 1; to <= all.size(); to++) {
      if (to == all.size() || !together.test(all.get(to - 1), all.get(to))) {
        runs.add(all.subList(from, to));
        from = to;
      }
    }
    return runs;
  }
}
