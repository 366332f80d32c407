package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.Labels.Role;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.Upkeep;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * One commit of a queue's schedules. A schedule's row is locked while its messages are inserted and
 * it moves to its next tick, so each tick is made once. A changed schedule is a new row, which is
 * due at once and then takes over from the older ones of its key.
 */
final class Ticking {

  private final Rows rows;
  private final QueueEntry queue;
  private final Upkeep.Ticker ticker;
  private final KeyChanges keyChanges;
  private final long now;

  private final List<NewMessage> messages = new ArrayList<>();
  private final Map<Long, List<RowKey>> byNextTick = new HashMap<>();
  private final List<RowKey> ended = new ArrayList<>();
  private final List<Row> unreadable = new ArrayList<>();
  private long bytes;

  Ticking(Rows rows, QueueEntry queue, Upkeep.Ticker ticker, KeyChanges keyChanges, long now) {
    this.rows = rows;
    this.queue = queue;
    this.ticker = ticker;
    this.keyChanges = keyChanges;
    this.now = now;
  }

  Upkeep.Ticked run(long until, int limit) {
    List<RowKey> keys = rows.lockRange(State.SCHEDULED, queue.id(), 0, until, limit);
    List<Row> due = rows.read(keys, Scan.INLINE_BYTES);
    List<Long> halves = Replacing.halves(due.stream().map(row -> row.labels().key()));
    Map<Labels, List<Row>> byKey =
        rows
            .keyed(
                queue.id(), halves, Role.SCHEDULE, Role.SCHEDULE, Long.MAX_VALUE, Integer.MAX_VALUE)
            .stream()
            .collect(Collectors.groupingBy(Ticking::keyOf));
    int schedules = 0;
    for (Row row : due) {
      List<Row> versions = byKey.remove(keyOf(row));
      if (versions != null && bytes < Tuning.COMMIT_MAX_BYTES) {
        List<Row> locked =
            keyChanges.free(
                versions.size() == 1 ? List.of(row) : KeyChanges.lock(rows, versions, false));
        // Whoever has one of the versions is ticking or cancelling it.
        if (locked.size() == versions.size()) {
          tick(locked.stream().sorted(Comparator.comparingLong(Row::id)).toList());
          schedules++;
        }
      }
    }
    write();
    return new Upkeep.Ticked(schedules, messages, rows.firstPlace(State.SCHEDULED, queue.id(), 0));
  }

  private static Labels keyOf(Row row) {
    return new Labels(row.labels().key(), Role.SCHEDULE, 0, 0);
  }

  private void tick(List<Row> versions) {
    Row newest = versions.get(versions.size() - 1);
    Row before = null;
    for (Row older : versions.subList(0, versions.size() - 1)) {
      // The one that has been ticking or, with none, the first to be sent.
      before = before == null || older.time() != StoredMessage.NEW_SCHEDULE ? older : before;
      ended.add(older.key());
    }
    Upkeep.Ticks ticks = ticker.ticks(withData(newest), before == null ? null : withData(before));
    if (ticks == null) {
      unreadable.add(newest);
      return;
    }
    messages.addAll(ticks.messages());
    bytes += (long) newest.size() * ticks.messages().size();
    (ticks.next() == Times.NEVER
            ? ended
            : byNextTick.computeIfAbsent(ticks.next(), any -> new ArrayList<>()))
        .add(newest.key());
  }

  private Row withData(Row row) {
    return row.with(row.key(), row.history(), Bundles.data(rows, row), null);
  }

  private void write() {
    if (!messages.isEmpty()) {
      List<NewRow> inserted = messages.stream().map(one -> NewRow.of(one, false)).toList();
      rows.admit(inserted);
      rows.insertWaiting(inserted, now);
    }
    byNextTick.forEach(
        (next, keys) ->
            rows.move(
                keys, new Move(State.SCHEDULED, queue.id(), next, false, 0, History.NONE, false)));
    rows.delete(ended);
    DeadLetters.move(rows, queue, unreadable, DeadReason.UNREADABLE, now);
  }
}
