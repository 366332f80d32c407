package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Upkeep;
import io.reliablemessaging.internal.store.rows.Gates.Group;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The background work on a table. */
final class RowUpkeep implements Upkeep {

  private final Table table;
  private final Clock clock;
  private final KeyChanges keyChanges;
  private final FanOuts fanOuts;

  /** For each queue, the group that the search for stalled ones has reached. */
  private final Map<Long, Long> lastGroups = new ConcurrentHashMap<>();

  RowUpkeep(Table table, Clock clock, KeyChanges keyChanges) {
    this.table = table;
    this.clock = clock;
    this.keyChanges = keyChanges;
    this.fanOuts = new FanOuts(table);
  }

  @Override
  public List<Owner> owners() {
    return table.use(
        Mode.SLOW_READ,
        rows -> {
          List<Owner> owners = new ArrayList<>();
          for (MessageStore.Head head : rows.heads(State.CLAIMED, State.CLAIMED)) {
            for (long node = head.time();
                node != Places.NONE;
                node = rows.firstPlace(State.CLAIMED, head.queueId(), node)) {
              owners.add(new Owner(head.queueId(), node));
            }
          }
          return owners;
        });
  }

  @Override
  public int recover(Owner dead, boolean serial, int limit) {
    return table.use(
        Mode.SLOW_TRANSACTION,
        rows -> {
          var keys = rows.lockRange(State.CLAIMED, dead.queueId(), dead.node(), dead.node(), limit);
          return Move.all(
              rows,
              rows.read(first(keys, Tuning.RECOVERY_BYTES), 0),
              row -> Move.givenBack(row, serial, row.history().recovered()));
        });
  }

  @Override
  public int releaseStray(
      Owner living, boolean serial, LongPredicate held, Set<Long> foundBefore, Set<Long> found) {
    long node = living.node();
    Predicate<RowKey> stray = key -> Bundles.ids(key).noneMatch(held);
    List<RowKey> twice =
        table
            .use(
                Mode.SLOW_READ,
                rows -> rows.range(State.CLAIMED, living.queueId(), node, node, Integer.MAX_VALUE))
            .stream()
            .filter(key -> stray.test(key) && found.add(key.id()) && foundBefore.contains(key.id()))
            .toList();
    return twice.isEmpty()
        ? 0
        : table.use(
            Mode.SLOW_TRANSACTION,
            rows -> {
              // A lost transaction may lock a row for hours, so this does not wait.
              var free =
                  rows.lock(first(twice, Tuning.RECOVERY_BYTES), 0, false).stream()
                      .filter(row -> stray.test(row.key()))
                      .toList();
              return Move.all(rows, free, row -> Move.givenBack(row, serial, row.history().seen()));
            });
  }

  @Override
  public Expired expire(LongFunction<@Nullable QueueEntry> queues, int limit) {
    if (table.use(Mode.SLOW_READ, rows -> rows.expired(table.now(), 1)).isEmpty()) {
      return new Expired(0, Map.of());
    }
    return table.use(
        Mode.SLOW_TRANSACTION,
        rows -> {
          int expired = 0;
          Map<QueueEntry, Set<Long>> groups = new HashMap<>();
          for (List<RowKey> keys : RowKey.byStateAndQueue(rows.lockExpired(table.now(), limit))) {
            QueueEntry queue = queues.apply(keys.get(0).queueId());
            if (queue != null) {
              List<Row> kept =
                  new Replacing(rows, queue.id()).survivors(keyChanges.free(rows.read(keys, 0)));
              List<Row> locked = Duplicates.dropExpired(rows, queue, kept, table.now());
              DeadLetters.expire(rows, queue, locked, table.now());
              locked.stream()
                  .filter(Row::holdsUpGroup)
                  .forEach(
                      row ->
                          groups
                              .computeIfAbsent(queue, any -> new HashSet<>())
                              .add(row.groupKey()));
              expired += locked.size();
            }
          }
          return new Expired(expired, groups);
        });
  }

  @Override
  public Swept sweep(long queueId, long from, long until, int chunk) {
    record Work(List<RowKey> keys, boolean heavy, long startNanos, long endNanos) {}
    Work work =
        table.use(
            Mode.TRANSACTION,
            rows -> {
              long start = clock.nanos();
              List<RowKey> keys =
                  first(
                      rows.lockRange(State.DELIVERED, queueId, from, until, chunk),
                      Tuning.COMMIT_MAX_BYTES);
              rows.delete(keys);
              long bytes = keys.stream().mapToLong(RowKey::size).sum();
              return new Work(keys, bytes >= Tuning.COMMIT_MAX_BYTES, start, clock.nanos());
            });
    int count = work.keys.size();
    return new Swept(
        count,
        work.keys.stream().mapToLong(RowKey::messages).sum(),
        work.heavy,
        count == 0 ? from : work.keys.get(count - 1).place(),
        Math.max(1, work.endNanos - work.startNanos),
        clock.nanos() - work.endNanos);
  }

  @Override
  public int discard(MessageStore.Head head, int limit) {
    return table.use(
        Mode.TRANSACTION,
        rows -> {
          var keys =
              rows.lockRange(head.state(), head.queueId(), Long.MIN_VALUE, Long.MAX_VALUE, limit);
          // Checked after locking: a node that was judged dead may have just taken its queue back.
          if (rows.queueExists(head.queueId())) {
            return 0;
          }
          rows.delete(keys);
          return keys.size();
        });
  }

  @Override
  public List<Long> stalledGroups(long queueId, int limit) {
    return table.use(
        Mode.SLOW_READ,
        rows -> {
          long from = lastGroups.getOrDefault(queueId, Long.MIN_VALUE);
          List<RowKey> parked = rows.range(State.PARKED, queueId, from, Long.MAX_VALUE, limit);
          if (parked.size() < limit) {
            lastGroups.remove(queueId);
          } else {
            lastGroups.put(queueId, parked.get(limit - 1).place() + 1);
          }
          Map<Long, Long> groups = new HashMap<>();
          parked.forEach(key -> groups.put(key.place(), 0L));
          return rows.gates().groups(queueId, groups).stream()
              .filter(Group::stalled)
              .map(Group::key)
              .toList();
        });
  }

  @Override
  public boolean forgetDuplicates(LongUnaryOperator closedBefore, int limit) {
    boolean more = false;
    for (long id = nextWithWindows(Long.MIN_VALUE); id != Places.NONE; id = nextWithWindows(id)) {
      long queueId = id;
      long before = closedBefore.applyAsLong(queueId);
      more |=
          table.use(Mode.TRANSACTION, rows -> rows.gates().forgetWindows(queueId, before, limit))
              == limit;
    }
    return more;
  }

  @Override
  public KeyChange.Result removeReplaced(long queueId, Collection<Keys.WideKey> keys) {
    return table.use(
        Mode.SLOW_TRANSACTION,
        rows -> {
          var replacing = new Replacing(rows, queueId);
          // A claim that found the older messages locked would let later ones pass the replacement.
          if (rows.gates().awaitTurn(queueId, table.now(), Tuning.TURN_WAIT_NANOS) != 0) {
            replacing.clear(keys);
          }
          return KeyChanges.result(replacing.removed, replacing.removed);
        });
  }

  @Override
  public int finishFanOuts(long queueId, @Nullable Collection<Long> ids) {
    return fanOuts.finish(queueId, ids);
  }

  @Override
  public void forgetFailedParts() {
    fanOuts.forgetFailedParts();
  }

  @Override
  public Ticked tick(QueueEntry queue, long until, int limit, Ticker ticker) {
    return table.use(
        Mode.SLOW_TRANSACTION,
        rows -> new Ticking(rows, queue, ticker, keyChanges, table.now()).run(until, limit));
  }

  /** The first keys, up to the one with which they reach a size. */
  private static List<RowKey> first(List<RowKey> keys, long maxBytes) {
    int count = 0;
    for (long bytes = 0; count < keys.size() && bytes < maxBytes; count++) {
      bytes += keys.get(count).size();
    }
    return keys.subList(0, count);
  }

  private long nextWithWindows(long afterQueueId) {
    return table.use(Mode.READ, rows -> rows.gates().nextQueueWithWindows(afterQueueId));
  }
}
