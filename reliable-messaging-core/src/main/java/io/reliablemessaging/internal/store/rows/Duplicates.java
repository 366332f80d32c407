package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The windows of the deduplication ids that one claim meets. Such claims must take turns. */
final class Duplicates {

  private final Rows rows;
  private final QueueEntry queue;
  private final Map<WideKey, Long> known;
  private final Map<WideKey, Long> opened = new HashMap<>();

  Duplicates(Rows rows, QueueEntry queue, List<Row> locked) {
    this.rows = rows;
    this.queue = queue;
    List<Long> keys = Replacing.halves(locked.stream().map(Row::dedupKey));
    this.known = keys.isEmpty() ? Map.of() : rows.gates().windows(keys);
  }

  /** Deletes the duplicates among locked rows. Returns the others, which become first copies. */
  static List<Row> drop(Rows rows, QueueEntry queue, List<Row> locked) {
    var duplicates = new Duplicates(rows, queue, locked);
    List<Row> kept = new ArrayList<>(locked.size());
    List<Row> dropped = new ArrayList<>();
    for (Row row : locked) {
      if (duplicates.includes(row)) {
        dropped.add(row);
      } else {
        duplicates.admit(row);
        kept.add(row);
      }
    }
    duplicates.save();
    FanOuts.drop(rows, dropped);
    return kept;
  }

  /**
   * As {@link #drop}, for expired rows. They leave out of turn, so a first copy may still wait.
   * While the gate is busy, those with a deduplication id stay where they are.
   */
  static List<Row> dropExpired(Rows rows, QueueEntry queue, List<Row> locked, long now) {
    List<Long> keys = Replacing.halves(locked.stream().map(Row::dedupKey));
    if (keys.isEmpty() || rows.gates().awaitTurn(queue.id(), now, Tuning.TURN_WAIT_NANOS) == 0) {
      return locked.stream().filter(row -> row.dedupKey() == null).toList();
    }
    long sentBy = locked.stream().mapToLong(Row::sentAt).max().orElseThrow();
    List<Gates.Copy> copies = new ArrayList<>(rows.gates().copies(queue.id(), keys, sentBy));
    copies.sort(Comparator.comparingLong(Gates.Copy::id));
    // Not saved, or the first copies that wait would be duplicates of themselves.
    var trial = new Duplicates(rows, queue, locked);
    Set<Long> later = new HashSet<>();
    for (Gates.Copy copy : copies) {
      if (trial.includes(copy.dedupKey(), copy.sentAt())) {
        later.add(copy.id());
      } else {
        trial.admit(copy.dedupKey(), copy.sentAt());
      }
    }
    FanOuts.drop(rows, locked.stream().filter(row -> later.contains(row.id())).toList());
    return drop(rows, queue, locked.stream().filter(row -> !later.contains(row.id())).toList());
  }

  /** A duplicate was sent within one window before or after the first copy that was claimed. */
  boolean includes(Row row) {
    return row.dedupKey() != null && includes(row.dedupKey(), row.sentAt());
  }

  private boolean includes(WideKey id, long sentAt) {
    Long end = opened.getOrDefault(id, known.get(id));
    return end != null && sentAt < end && sentAt > end - 2 * window();
  }

  /** Makes the row the first copy of its id, if it has one. */
  void admit(Row row) {
    if (row.dedupKey() != null) {
      admit(row.dedupKey(), row.sentAt());
    }
  }

  private void admit(WideKey id, long sentAt) {
    opened.put(id, sentAt + window());
  }

  void save() {
    if (!opened.isEmpty()) {
      Set<Long> knownKeys = known.keySet().stream().map(WideKey::key).collect(Collectors.toSet());
      rows.gates()
          .replaceWindows(
              queue.id(),
              opened.keySet().stream().map(WideKey::key).filter(knownKeys::contains).toList(),
              opened);
    }
  }

  private long window() {
    return queue.policy().deduplicationWindow().toMillis();
  }
}
