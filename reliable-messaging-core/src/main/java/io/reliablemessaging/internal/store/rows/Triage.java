package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of the locked rows of one claim: claimed, parked, dropped or dead. */
final class Triage {

  private static final byte[] NO_DATA = {};

  private final QueueEntry queue;
  private final Claimer.Request request;
  private final Lines lines;
  private final boolean takesParked;
  private boolean holdsSuspect;

  // What may still be claimed.
  private int room;
  private int followersRoom;

  // What has been claimed.
  private long bytes;
  private long followersBytes;
  private final Set<Long> followers = new HashSet<>();

  /** Groups whose current message left without being claimed. */
  final Set<Long> finishedGroups = new HashSet<>();

  /** How many rows stopped being ready without being claimed. */
  int removed;

  /** Whether a row stays ready only because the claim was full. */
  boolean leftSome;

  /** The last row that had its turn, whatever became of it. */
  @Nullable Row last;

  /** Whether a suspect stays ready, and so may hide from the claim what lies behind it. */
  boolean passedSuspect;

  /** {@code takesParked} says that the caller can use any message, and so those behind its own. */
  Triage(QueueEntry queue, Claimer.Request request, Lines lines, boolean takesParked) {
    this.takesParked = takesParked;
    this.lines = lines;
    // A follower would count as in flight, which these queues limit.
    this.followersRoom = queue.limitsClaims() ? 0 : request.followers();
    this.queue = queue;
    this.request = request;
  }

  /**
   * @param turn this transaction's if any of the rows has a group or a deduplication id, and else 0
   * @param free leaves those of further locked rows that may be claimed
   */
  List<Claim> run(
      Rows rows,
      List<Row> locked,
      long turn,
      Limits limits,
      UnaryOperator<List<Row>> free,
      int limit,
      long now) {
    room = limit;
    var windows = new Duplicates(rows, queue, turn == 0 ? List.of() : locked);
    if (turn != 0) {
      lines.meet(rows.gates(), keys(locked, Row::groupKey), turn, request.lastHeld());
      finishedGroups.addAll(lines.stalled());
    }
    List<Row> claimed = new ArrayList<>(locked.size());
    List<Row> duplicates = new ArrayList<>();
    List<RowKey> parked = new ArrayList<>();
    List<Row> expired = new ArrayList<>();
    List<Row> crashed = new ArrayList<>();
    Set<Long> tenantsAtLimit = new HashSet<>();
    for (Row row : locked) {
      if (!tenantsAtLimit.isEmpty() && tenantsAtLimit.contains(row.labels().tenant())) {
        // Parked now, it would get ahead of the row that was passed in their group's line.
        continue;
      }
      if (queue.isSerial() && !claimed.isEmpty()) {
        // A row that was parked now could be overtaken before its group is let go.
        leftSome = true;
        break;
      }
      Row before = last;
      last = row;
      if (windows.includes(row)) {
        duplicates.add(row);
        continue;
      }
      Lines.Standing standing = lines.standing(row);
      if (row.isExpired(now)) {
        leave(row, expired);
      } else if (hasCrashedTooOften(row)) {
        leave(row, crashed);
      } else if (standing == Lines.Standing.BEHIND
          || (standing == Lines.Standing.NEXT && !mayFollow(row))) {
        parked.add(row.key());
        lines.add(row, false);
      } else if (standing == Lines.Standing.TOO_OLD || !fits(row)) {
        leftSome = true;
        last = before;
        break;
      } else if (limits.allowedOf(row.labels().tenant()) <= 0) {
        tenantsAtLimit.add(row.labels().tenant());
        continue;
      } else if (row.history().isSuspect() && !holdSuspect()) {
        if (queue.isSerial()) {
          break;
        }
        passedSuspect = true;
        continue;
      } else {
        claimed.add(row);
        limits.take(row.labels().tenant());
        take(row, standing == Lines.Standing.NEXT);
        lines.add(row, true);
      }
      windows.admit(row);
    }
    windows.save();
    removed = duplicates.size() + parked.size() + expired.size() + crashed.size();
    if (removed > 0) {
      FanOuts.drop(rows, duplicates);
      rows.park(parked, turn);
      DeadLetters.expire(rows, queue, expired, now);
      DeadLetters.move(rows, queue, crashed, DeadReason.CRASHED_CONSUMER, now);
    }
    List<Row> held = claim(rows, claimed, request.owner(), turn, now);
    if (takesParked && turn != 0) {
      held.addAll(claim(rows, lockParked(rows, free, now), request.owner(), turn, now));
    }
    List<Claim> claims = new ArrayList<>(held.size());
    for (Row row : held) {
      List<RowClaim> own = RowClaim.of(queue, row);
      own.get(0).follows = row.groupKey() != 0 && followers.contains(row.id());
      claims.addAll(own);
    }
    return claims;
  }

  private boolean fits(Row row) {
    return room > 0 && (bytes == 0 || bytes + row.size() <= request.bytes());
  }

  private boolean mayFollow(Row row) {
    return followersRoom > 0
        && followersBytes + row.size() <= Tuning.PREFETCH_MAX_BYTES / 4
        && !row.history().isSuspect();
  }

  private void take(Row row, boolean follows) {
    room--;
    bytes += row.size();
    if (follows) {
      followersRoom--;
      followersBytes += row.size();
      followers.add(row.id());
    }
  }

  /**
   * Locks the parked messages that are straight behind those just claimed, a share for each group.
   */
  private List<Row> lockParked(Rows rows, UnaryOperator<List<Row>> free, long now) {
    List<Row> taken = new ArrayList<>();
    List<Gates.Group> groups = lines.backedUp();
    int share = Math.min(room, followersRoom) / Math.max(1, groups.size());
    // Each group costs two statements, which a share of one would not repay.
    for (Gates.Group group : share < 2 ? List.<Gates.Group>of() : groups) {
      List<RowKey> behind =
          rows.gates().line(queue.id(), group, share + 1).stream()
              .skip(1)
              .takeWhile(key -> key.state() == State.PARKED)
              .toList();
      Map<Long, Row> locked = new HashMap<>();
      int inline = (int) Math.min(request.bytes() / request.limit(), Integer.MAX_VALUE);
      free.apply(rows.lock(behind, inline, false)).forEach(row -> locked.put(row.id(), row));
      for (RowKey key : behind) {
        Row row = locked.get(key.id());
        if (row == null || row.isExpired(now) || !fits(row) || !mayFollow(row)) {
          break;
        }
        taken.add(row);
        take(row, true);
      }
    }
    return taken;
  }

  /** Claims locked rows, and returns them as they then stand, with their data. */
  static List<Row> claim(Rows rows, List<Row> locked, long owner, long turn, long now) {
    byte[][] data = new byte[locked.size()][];
    // A row with no data is handed on, and found unreadable like any other damage.
    Arrays.setAll(
        data, i -> Objects.requireNonNullElse(Bundles.data(rows, locked.get(i)), NO_DATA));
    List<RowKey> keys =
        locked.isEmpty() ? List.of() : rows.claim(Row.keys(locked), owner, turn, now);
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
    if (row.turn() != 0) {
      finishedGroups.add(row.groupKey());
    }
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
