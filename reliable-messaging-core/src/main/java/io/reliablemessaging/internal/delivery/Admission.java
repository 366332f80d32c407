package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.Deduplications;
import io.reliablemessaging.internal.store.Groups;
import io.reliablemessaging.internal.store.Keys.DedupKey;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Decides what becomes of the locked rows of one claim: claimed, parked, dropped or dead. */
final class Admission {

  /** A message that two dead nodes held may be what killed them. */
  static final int SUSPECT_RECOVERIES = 2;

  /** A suspect is dead once this many nodes died while it was their only one. */
  private static final int LONE_CRASHES = 3;

  private final Feed feed;
  private final QueueEntry queue;
  private final long maxBytes;
  private boolean holdsSuspect;

  /** Groups whose current message left without being claimed. */
  final Set<Long> finishedGroups = new HashSet<>();

  /** How many rows stopped being ready without being claimed. */
  int removed;

  /** Whether a row stays ready only because the claim was full. */
  boolean leftSome;

  /** Whether a suspect stays ready, and so may hide from the claim what lies behind it. */
  boolean passedSuspect;

  /** Whether the claim made rows ready, which other consumers may want. */
  boolean freedOthers;

  Admission(Feed feed, long maxBytes) {
    this.feed = feed;
    this.queue = feed.queue();
    this.maxBytes = maxBytes;
  }

  static boolean isSuspect(Row row) {
    return row.recoveries() >= SUSPECT_RECOVERIES;
  }

  List<Delivery> admit(Sql sql, List<Row> rows, int limit, long now) throws SQLException {
    Map<DedupKey, Long> known = Deduplications.find(sql, dedupKeys(rows));
    Map<DedupKey, Long> opened = new HashMap<>();
    Set<Long> busyGroups = Groups.busy(sql, queue.id(), waitingGroups(rows));
    List<Row> claimed = new ArrayList<>(rows.size());
    List<Row> duplicates = new ArrayList<>();
    List<Row> expired = new ArrayList<>();
    List<Row> crashed = new ArrayList<>();
    List<Row> parked = new ArrayList<>();
    long bytes = 0;
    for (Row row : rows) {
      if (queue.isSerial() && !claimed.isEmpty()) {
        // A row that was parked now could be overtaken before its group is let go.
        leftSome = true;
        break;
      }
      if (isDuplicate(row, known, opened)) {
        duplicates.add(row);
        continue;
      }
      if (row.expiresAt() != 0 && row.expiresAt() <= now) {
        leave(row, expired);
      } else if (hasCrashedTooOften(row)) {
        leave(row, crashed);
      } else if (row.groupKey() != 0 && !row.holdsGroup() && busyGroups.contains(row.groupKey())) {
        parked.add(row);
      } else if (claimed.size() == limit || (bytes > 0 && bytes + row.size() > maxBytes)) {
        leftSome = true;
        break;
      } else if (isSuspect(row) && !holdSuspect()) {
        if (queue.isSerial()) {
          break;
        }
        passedSuspect = true;
        continue;
      } else {
        claimed.add(row);
        bytes += row.size();
        if (row.groupKey() != 0) {
          busyGroups.add(row.groupKey());
        }
      }
      if (row.dedupKey() != null) {
        opened.put(row.dedupKey(), row.sentAt() + window());
      }
    }
    Deduplications.record(sql, queue.id(), opened, known.keySet());
    DeadLetters deadLetters = feed.node().deadLetters();
    removed =
        LockedRows.delete(sql, duplicates)
            + LockedRows.park(sql, parked)
            + deadLetters.expire(sql, queue, expired)
            + deadLetters.move(sql, queue, crashed, DeadLetters.CRASHED_CONSUMER);
    return claim(sql, claimed, now);
  }

  private List<Delivery> claim(Sql sql, List<Row> rows, long now) throws SQLException {
    List<byte[]> data = new ArrayList<>(rows.size());
    for (Row row : rows) {
      // A row with no data is handed on, and found unreadable like any other damage.
      data.add(Objects.requireNonNullElse(ReadyRows.data(sql, row), new byte[0]));
    }
    long owner = feed.node().lease().owner();
    List<? extends RowKey> keys = ReadyRows.claim(sql, rows, owner, now);
    long claimedNanos = System.nanoTime();
    List<Delivery> deliveries = new ArrayList<>(rows.size());
    for (int i = 0; i < rows.size(); i++) {
      deliveries.addAll(
          ClaimedBundle.open(feed, rows.get(i), keys.get(i), data.get(i), owner, claimedNanos));
    }
    return deliveries;
  }

  private void leave(Row row, List<Row> outcome) {
    outcome.add(row);
    if (row.holdsGroup()) {
      finishedGroups.add(row.groupKey());
    }
  }

  /** The window lies around the time the first copy was sent, however late both are claimed. */
  private boolean isDuplicate(Row row, Map<DedupKey, Long> known, Map<DedupKey, Long> opened) {
    if (row.dedupKey() == null) {
      return false;
    }
    Long end = opened.getOrDefault(row.dedupKey(), known.get(row.dedupKey()));
    return end != null && row.sentAt() < end && row.sentAt() > end - 2 * window();
  }

  private long window() {
    return queue.policy().deduplicationWindow().toMillis();
  }

  private boolean hasCrashedTooOften(Row row) {
    Integer maxDeliveries = queue.policy().maxDeliveries();
    return maxDeliveries != null
        && row.recoveries() >= SUSPECT_RECOVERIES + Math.min(LONE_CRASHES, maxDeliveries);
  }

  private boolean holdSuspect() {
    boolean got = !holdsSuspect && feed.node().holdings().tryHoldSuspect();
    holdsSuspect |= got;
    return got;
  }

  /** The claim did not commit, or may not have. */
  void abandon() {
    if (holdsSuspect) {
      feed.node().holdings().releaseSuspect();
    }
  }

  private static Set<DedupKey> dedupKeys(List<Row> rows) {
    return rows.stream().map(Row::dedupKey).filter(Objects::nonNull).collect(Collectors.toSet());
  }

  private static Set<Long> waitingGroups(List<Row> rows) {
    return rows.stream()
        .filter(row -> row.groupKey() != 0 && !row.holdsGroup())
        .map(Row::groupKey)
        .collect(Collectors.toSet());
  }
}
