package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.Keys.DedupKey;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Decides what becomes of the locked rows of one claim: claimed, parked, dropped or dead. */
final class Triage {

  private static final byte[] NO_DATA = {};

  private final QueueEntry queue;
  private final Claimer.Request request;
  private boolean holdsSuspect;

  /** Groups whose current message left without being claimed. */
  final Set<Long> finishedGroups = new HashSet<>();

  /** How many rows stopped being ready without being claimed. */
  int removed;

  /** Whether a row stays ready only because the claim was full. */
  boolean leftSome;

  /** Whether a suspect stays ready, and so may hide from the claim what lies behind it. */
  boolean passedSuspect;

  Triage(QueueEntry queue, Claimer.Request request) {
    this.queue = queue;
    this.request = request;
  }

  /** {@code keyed} says whether any of the rows has a group or a deduplication id. */
  List<Claim> run(Rows rows, List<Row> locked, boolean keyed, int limit, long now) {
    Map<DedupKey, Long> known = Map.of();
    Map<DedupKey, Long> opened = new HashMap<>();
    Set<Long> busyGroups = new HashSet<>();
    if (keyed) {
      known =
          rows.gates()
              .windows(keys(locked, row -> row.dedupKey() == null ? 0 : row.dedupKey().key()));
      rows
          .gates()
          .groups(queue.id(), keys(locked, row -> row.holdsGroup() ? 0 : row.groupKey()))
          .stream()
          .filter(Gates.Group::isBusy)
          .forEach(group -> busyGroups.add(group.key()));
    }
    List<Row> claimed = new ArrayList<>(locked.size());
    List<RowKey> duplicates = new ArrayList<>();
    List<RowKey> parked = new ArrayList<>();
    List<Row> expired = new ArrayList<>();
    List<Row> crashed = new ArrayList<>();
    long bytes = 0;
    for (Row row : locked) {
      if (queue.isSerial() && !claimed.isEmpty()) {
        // A row that was parked now could be overtaken before its group is let go.
        leftSome = true;
        break;
      }
      if (isDuplicate(row, known, opened)) {
        duplicates.add(row.key());
        continue;
      }
      if (row.isExpired(now)) {
        leave(row, expired);
      } else if (hasCrashedTooOften(row)) {
        leave(row, crashed);
      } else if (row.groupKey() != 0 && !row.holdsGroup() && busyGroups.contains(row.groupKey())) {
        parked.add(row.key());
      } else if (claimed.size() == limit || (bytes > 0 && bytes + row.size() > request.bytes())) {
        leftSome = true;
        break;
      } else if (row.history().isSuspect() && !holdSuspect()) {
        if (queue.isSerial()) {
          break;
        }
        passedSuspect = true;
        continue;
      } else {
        claimed.add(row);
        bytes += row.size();
        if (keyed) {
          busyGroups.add(row.groupKey());
        }
      }
      if (row.dedupKey() != null) {
        opened.put(row.dedupKey(), row.sentAt() + window());
      }
    }
    if (!opened.isEmpty()) {
      Set<Long> knownKeys = known.keySet().stream().map(DedupKey::key).collect(Collectors.toSet());
      rows.gates()
          .replaceWindows(
              queue.id(),
              opened.keySet().stream().map(DedupKey::key).filter(knownKeys::contains).toList(),
              opened);
    }
    removed = duplicates.size() + parked.size() + expired.size() + crashed.size();
    if (removed > 0) {
      rows.delete(duplicates);
      rows.park(parked);
      DeadLetters.expire(rows, queue, expired, now);
      DeadLetters.move(rows, queue, crashed, DeadReason.CRASHED_CONSUMER, now);
    }
    List<Claim> claims = new ArrayList<>(claimed.size());
    claim(rows, claimed, request.owner(), now)
        .forEach(row -> claims.addAll(RowClaim.of(queue, row)));
    return claims;
  }

  /** Claims locked rows, and returns them as they then stand, with their data. */
  static List<Row> claim(Rows rows, List<Row> locked, long owner, long now) {
    byte[][] data = new byte[locked.size()][];
    // A row with no data is handed on, and found unreadable like any other damage.
    Arrays.setAll(
        data, i -> Objects.requireNonNullElse(Bundles.data(rows, locked.get(i)), NO_DATA));
    List<RowKey> keys = locked.isEmpty() ? List.of() : rows.claim(Row.keys(locked), owner, now);
    List<Row> claimed = new ArrayList<>(keys.size());
    for (int i = 0; i < keys.size(); i++) {
      claimed.add(locked.get(i).with(keys.get(i), locked.get(i).history(), data[i], null));
    }
    return claimed;
  }

  /** The different keys that the rows have, of which 0 is none. */
  private static List<Long> keys(List<Row> rows, ToLongFunction<Row> keyOf) {
    return rows.stream().mapToLong(keyOf).filter(key -> key != 0).distinct().boxed().toList();
  }

  private void leave(Row row, List<Row> outcome) {
    outcome.add(row);
    if (row.holdsGroup()) {
      finishedGroups.add(row.groupKey());
    }
  }

  /** A duplicate was sent within one window before or after the first copy that was claimed. */
  private boolean isDuplicate(Row row, Map<DedupKey, Long> known, Map<DedupKey, Long> opened) {
    Long end =
        row.dedupKey() == null
            ? null
            : opened.getOrDefault(row.dedupKey(), known.get(row.dedupKey()));
    return end != null && row.sentAt() < end && row.sentAt() > end - 2 * window();
  }

  private long window() {
    return queue.policy().deduplicationWindow().toMillis();
  }

  private boolean hasCrashedTooOften(Row row) {
    Integer maxDeliveries = queue.policy().maxDeliveries();
    return maxDeliveries != null
        && row.history().recoveries()
            >= Tuning.SUSPECT_RECOVERIES + Math.min(Tuning.SUSPECT_CRASHES, maxDeliveries);
  }

  private boolean holdSuspect() {
    boolean got = !holdsSuspect && request.suspectPermit().tryAcquire();
    holdsSuspect |= got;
    return got;
  }

  /** The claim did not commit, or may not have. */
  void abandon() {
    if (holdsSuspect) {
      request.suspectPermit().release();
    }
  }
}
