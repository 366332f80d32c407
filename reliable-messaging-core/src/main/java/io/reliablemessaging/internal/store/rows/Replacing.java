package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.Labels.Role;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Removes replaced messages, within one transaction. A replacement is only an insert, so senders
 * never wait for each other. In return, it must not leave its queue before the older waiting
 * messages of its key have, and none of those may be claimed while it waits.
 */
final class Replacing {

  private final Rows rows;
  private final long queueId;

  /** The rows that this transaction has removed. */
  final List<Row> removed = new ArrayList<>(0);

  Replacing(Rows rows, long queueId) {
    this.rows = rows;
    this.queueId = queueId;
  }

  /**
   * Those of some locked rows that are neither replaced, which removes them, nor a replacement
   * whose older messages could not all be removed.
   */
  List<Row> survivors(List<Row> locked) {
    if (locked.stream().noneMatch(Row::hasKey) || !locked.get(0).state().isWaiting()) {
      return locked;
    }
    Map<WideKey, Long> newest = newest(locked.stream().map(row -> row.labels().key()));
    Map<WideKey, Long> leaving = new HashMap<>();
    List<Row> kept = new ArrayList<>(locked.size());
    List<Row> replaced = new ArrayList<>();
    for (Row row : locked) {
      (isReplaced(row, newest) ? replaced : kept).add(row);
      if (Objects.equals(newest.get(row.labels().key()), row.id())) {
        leaving.put(row.labels().key(), row.id());
      }
    }
    remove(replaced);
    Set<WideKey> unfinished = removeOlder(leaving);
    kept.removeIf(
        row -> row.labels().role() == Role.REPLACEMENT && unfinished.contains(row.labels().key()));
    return kept;
  }

  /** Removes what is replaced among the messages of these keys, as far as it is not locked. */
  void clear(Collection<WideKey> keys) {
    removeOlder(newest(keys.stream()));
  }

  static boolean isReplaced(Row row, Map<WideKey, Long> newest) {
    return row.state() != State.SCHEDULED && row.id() < newest.getOrDefault(row.labels().key(), 0L);
  }

  /** By key, the highest id among the rows that have a role. */
  static Map<WideKey, Long> newest(List<Row> all, Role role) {
    Map<WideKey, Long> newest = new HashMap<>();
    for (Row row : all) {
      if (row.labels().role() == role) {
        newest.merge(row.labels().key(), row.id(), Math::max);
      }
    }
    return newest;
  }

  private Map<WideKey, Long> newest(Stream<@Nullable WideKey> keys) {
    Role role = Role.REPLACEMENT;
    return newest(
        rows.keyed(queueId, halves(keys), role, role, Long.MAX_VALUE, Integer.MAX_VALUE), role);
  }

  static List<Long> halves(Stream<@Nullable WideKey> keys) {
    return keys.filter(Objects::nonNull).map(WideKey::key).distinct().toList();
  }

  /** Returns the keys of which older messages remain. */
  private Set<WideKey> removeOlder(Map<WideKey, Long> newest) {
    Set<WideKey> unfinished = new HashSet<>();
    if (newest.isEmpty()) {
      return unfinished;
    }
    int limit = Tuning.REPLACED_MAX;
    List<Long> keys = halves(newest.keySet().stream().map(key -> key));
    List<Row> found =
        rows.keyed(
            queueId, keys, Role.PLAIN, Role.REPLACEMENT, Collections.max(newest.values()), limit);
    if (found.size() >= limit && newest.size() > 1) {
      // One key's many messages may hide those of the others.
      newest.forEach((key, id) -> unfinished.addAll(removeOlder(new HashMap<>(Map.of(key, id)))));
      return unfinished;
    }
    List<Row> older = found.stream().filter(row -> isReplaced(row, newest)).toList();
    List<Row> locked = KeyChanges.lock(rows, older, false);
    remove(locked);
    Set<Long> gone = locked.stream().map(Row::id).collect(Collectors.toSet());
    older.stream()
        .filter(row -> found.size() >= limit || !gone.contains(row.id()))
        .forEach(row -> unfinished.add(row.labels().key()));
    return unfinished;
  }

  private void remove(List<Row> locked) {
    FanOuts.drop(rows, locked);
    removed.addAll(locked);
  }
}
