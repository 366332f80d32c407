package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.ArrayList;
import java.util.HashMap;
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

  /** A duplicate was sent within one window before or after the first copy that was claimed. */
  boolean includes(Row row) {
    Long end =
        row.dedupKey() == null
            ? null
            : opened.getOrDefault(row.dedupKey(), known.get(row.dedupKey()));
    return end != null && row.sentAt() < end && row.sentAt() > end - 2 * window();
  }

  /** Makes the row the first copy of its id, if it has one. */
  void admit(Row row) {
    if (row.dedupKey() != null) {
      opened.put(row.dedupKey(), row.sentAt() + window());
    }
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
