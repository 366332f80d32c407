package io.reliablemessaging.internal.store.rows;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@linkplain Gates.Group lines} of the groups that one claim meets, as that claim adds to
 * them.
 */
final class Lines {

  /** Where a ready row stands in its group. */
  enum Standing {
    FIRST,

    /** Straight behind the messages that the claim's caller holds. */
    NEXT,

    BEHIND,

    /** It cannot join in this turn, whose order is that of the ids, since a higher id has. */
    TOO_OLD
  }

  private static final class Line {
    Gates.@Nullable Group stored;
    long lastId;
    long lastHeldId;
    long joinedId;
    boolean headClaimed;
  }

  private final long queueId;
  private final Map<Long, Long> fromTurns;
  private final Map<Long, Line> lines = new HashMap<>();

  /**
   * @param fromTurns by group, a turn below which its line is empty for good. With these, a look at
   *     a line passes the finished messages that an old snapshot keeps. They are updated here.
   */
  Lines(long queueId, Map<Long, Long> fromTurns) {
    this.queueId = queueId;
    this.fromTurns = fromTurns;
  }

  /** Reads the lines of groups. {@code turn} is this transaction's. */
  List<Gates.Group> read(Gates gates, Collection<Long> keys, long turn) {
    Map<Long, Long> wanted = new HashMap<>();
    keys.forEach(key -> wanted.put(key, fromTurns.getOrDefault(key, 0L)));
    List<Gates.Group> groups = gates.groups(queueId, wanted);
    keys.forEach(key -> fromTurns.put(key, turn));
    groups.forEach(group -> fromTurns.put(group.key(), group.firstTurn()));
    return groups;
  }

  /** Prepares {@link #standing} for the rows of these groups. */
  void meet(Gates gates, Collection<Long> keys, long turn, Map<Long, Long> lastHeld) {
    for (long key : keys) {
      line(key).lastHeldId = lastHeld.getOrDefault(key, 0L);
    }
    for (Gates.Group group : read(gates, keys, turn)) {
      line(group.key()).stored = group;
      line(group.key()).lastId = group.lastId();
    }
  }

  private Line line(long key) {
    return lines.computeIfAbsent(key, any -> new Line());
  }

  Standing standing(Row row) {
    if (row.groupKey() == 0) {
      return Standing.FIRST;
    }
    Line line = line(row.groupKey());
    if (row.turn() != 0) {
      return line.stored == null || line.stored.firstId() == row.id()
          ? Standing.FIRST
          : Standing.BEHIND;
    }
    if (row.id() < line.joinedId) {
      return Standing.TOO_OLD;
    }
    if (line.lastId == 0) {
      return Standing.FIRST;
    }
    return line.lastId == line.lastHeldId ? Standing.NEXT : Standing.BEHIND;
  }

  /** Notes that a row is claimed or parked. */
  void add(Row row, boolean claimed) {
    if (row.groupKey() == 0) {
      return;
    }
    Line line = line(row.groupKey());
    if (row.turn() == 0) {
      line.lastId = row.id();
      line.joinedId = row.id();
    }
    if (claimed) {
      line.lastHeldId = row.id();
      line.headClaimed |= row.turn() != 0;
    }
  }

  /** The groups that were stalled already. */
  List<Long> stalled() {
    return groups(line -> true).filter(Gates.Group::stalled).map(Gates.Group::key).toList();
  }

  /** The groups whose first message is claimed now, and which have more in their line. */
  List<Gates.Group> backedUp() {
    return groups(line -> line.headClaimed && line.lastHeldId != line.lastId).toList();
  }

  private Stream<Gates.Group> groups(Predicate<Line> wanted) {
    return lines.values().stream().filter(wanted).flatMap(line -> Stream.ofNullable(line.stored));
  }
}
