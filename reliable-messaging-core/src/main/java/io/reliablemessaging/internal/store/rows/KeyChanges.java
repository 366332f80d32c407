package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.Keys.WideKey;
import io.reliablemessaging.internal.store.Labels.Role;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Cancels and reschedules the waiting messages of a key. */
public final class KeyChanges {

  private final Table table;

  /** An exclusive table has no locks that outlast a transaction. These holds stand in, by id. */
  private final Map<Long, Integer> holds = new ConcurrentHashMap<>();

  KeyChanges(Table table) {
    this.table = table;
  }

  KeyChange.Result change(KeyChange change, List<Long> unsentParts) {
    return change(change, id -> true, unsentParts, table.now());
  }

  private KeyChange.Result change(
      KeyChange change, LongPredicate ids, List<Long> unsentParts, long now) {
    Optional<KeyChange.Result> result =
        table.use(
            Mode.TRANSACTION,
            rows -> {
              List<Row> all = lockWithin(Tuning.KEY_TRY_NANOS, attempt(rows, change));
              if (all == null) {
                return Optional.empty();
              }
              FanOuts.countUnsent(rows, unsentParts);
              List<Row> own = all.stream().filter(row -> ids.test(row.id())).toList();
              return Optional.of(apply(rows, change, own, now));
            });
    return result.orElseThrow(KeyChange.LockedException::new);
  }

  KeyChange.Hold hold(KeyChange change) {
    // Inside the table's one transaction at a time, so that no claim comes in between.
    var hold = new Hold(change);
    try {
      return table.use(Mode.TRANSACTION, rows -> hold.take(find(rows, change)));
    } catch (RuntimeException | Error e) {
      hold.release();
      throw e;
    }
  }

  /** The rows that no hold keeps. */
  List<Row> free(List<Row> locked) {
    return holds.isEmpty()
        ? locked
        : locked.stream().filter(row -> !holds.containsKey(row.id())).toList();
  }

  public static List<Row> find(Rows rows, KeyChange change) {
    List<Long> half = List.of(change.key().key());
    return rows
        .keyed(
            change.queue().id(), half, Role.PLAIN, Role.SCHEDULE, Long.MAX_VALUE, Integer.MAX_VALUE)
        .stream()
        .filter(row -> change.key().equals(row.labels().key()))
        .toList();
  }

  /** One try to find and lock all waiting rows of a key. */
  public interface Attempt {

    /** Returns null if a row was locked by another, or has moved since it was found. */
    @Nullable List<Row> lock(boolean wait);
  }

  /** For a transaction that sees all that has committed. */
  public static Attempt attempt(Rows rows, KeyChange change) {
    return wait -> {
      List<Row> found = find(rows, change);
      List<Row> locked = lock(rows, found, wait);
      return locked.size() == found.size() ? locked : null;
    };
  }

  /**
   * For a transaction of the application's. After a while this waits for locked rows, so that the
   * database can notice a deadlock.
   */
  public static List<Row> lock(Attempt attempt) {
    List<Row> locked = lockWithin(Tuning.FROZEN_HOLDER_NANOS, attempt);
    while (locked == null) {
      locked = attempt.lock(true);
    }
    return locked;
  }

  /**
   * A row that is locked is mostly about to move, so it is looked for again: to wait for it might
   * lock it as claimed, and hold up its acknowledgement.
   */
  private static @Nullable List<Row> lockWithin(long nanos, Attempt attempt) {
    List<Row> locked = attempt.lock(false);
    for (long waited = 0; locked == null && waited < nanos; locked = attempt.lock(false)) {
      long pause = Math.max(Tuning.FIRST_PAUSE_NANOS, waited / 4);
      LockSupport.parkNanos(pause);
      waited += pause;
    }
    return locked;
  }

  /** Locks rows of any states. */
  public static List<Row> lock(Rows rows, List<Row> found, boolean wait) {
    return RowKey.byStateAndQueue(Row.keys(found)).stream()
        .flatMap(keys -> rows.lock(keys, 0, wait).stream())
        .toList();
  }

  /** Makes a change to all the key's waiting rows, which are locked. */
  public static KeyChange.Result apply(Rows rows, KeyChange change, List<Row> locked, long now) {
    List<Row> changed = changed(change, locked, now);
    if (change.kind() != KeyChange.Kind.RESCHEDULE) {
      List<Row> gone = locked.stream().filter(row -> change.reaches(row.state())).toList();
      FanOuts.drop(rows, gone);
      return result(changed, gone);
    }
    changed.stream()
        .collect(
            Collectors.groupingBy(
                row -> change.expiryAfter(row.expiresAt(), isTimed(row) ? row.time() : now)))
        .forEach((expiresAt, own) -> rows.reschedule(Row.keys(own), change.dueAt(), expiresAt));
    return result(changed, changed);
  }

  private static boolean isTimed(Row row) {
    return row.state() == State.DELAYED || row.state() == State.RETRYING;
  }

  /** The rows that the change reaches, and that could still be delivered or tick. */
  private static List<Row> changed(KeyChange change, List<Row> all, long now) {
    Map<WideKey, Long> replacement = Replacing.newest(all, Role.REPLACEMENT);
    long schedule = Replacing.newest(all, Role.SCHEDULE).getOrDefault(change.key(), 0L);
    return all.stream()
        .filter(row -> change.reaches(row.state()) && !row.isExpired(now))
        .filter(
            row ->
                row.state() == State.SCHEDULED
                    ? row.id() == schedule
                    : !Replacing.isReplaced(row, replacement))
        .toList();
  }

  /** {@code left} are the rows that have left their place. */
  static KeyChange.Result result(List<Row> changed, List<Row> left) {
    return new KeyChange.Result(
        ids(changed),
        left.stream().filter(Row::holdsUpGroup).map(Row::groupKey).collect(Collectors.toSet()),
        left.stream()
            .map(row -> row.labels().fanOut())
            .filter(id -> id != 0)
            .collect(Collectors.toSet()));
  }

  public static Set<Long> ids(List<Row> rows) {
    return rows.stream().map(Row::id).collect(Collectors.toSet());
  }

  private final class Hold implements KeyChange.Hold {

    private final KeyChange change;

    /** A message that was counted then is changed, even if it expires before the commit. */
    private final long since = table.now();

    private Set<Long> held = Set.of();
    private Set<Long> changed = Set.of();

    Hold(KeyChange change) {
      this.change = change;
    }

    Hold take(List<Row> found) {
      changed = ids(KeyChanges.changed(change, found, since));
      held = ids(found);
      held.forEach(id -> holds.merge(id, 1, Integer::sum));
      return this;
    }

    @Override
    public Set<Long> changed() {
      return changed;
    }

    @Override
    public KeyChange.Result commit(List<Long> unsentParts) {
      try {
        return change(change, held::contains, unsentParts, since);
      } finally {
        release();
      }
    }

    @Override
    public void release() {
      held.forEach(
          id -> holds.computeIfPresent(id, (same, count) -> count == 1 ? null : count - 1));
      held = Set.of();
    }
  }
}
