package io.reliablemessaging.sending;

import io.reliablemessaging.catalog.Lease;
import io.reliablemessaging.catalog.QueueEntry;
import io.reliablemessaging.store.Bounds;
import io.reliablemessaging.store.Database;
import io.reliablemessaging.store.Inserts;
import io.reliablemessaging.store.NewRow;
import io.reliablemessaging.store.Row;
import io.reliablemessaging.store.RowKey;
import io.reliablemessaging.store.StoreException;
import io.reliablemessaging.store.Work;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes one group in one commit, and tells consumers what arrived. */
final class GroupWriter {

  private final Database database;
  private final Lease lease;
  private final Arrivals arrivals;

  GroupWriter(Database database, Lease lease, Arrivals arrivals) {
    this.database = database;
    this.lease = lease;
    this.arrivals = arrivals;
  }

  Arrivals arrivals() {
    return arrivals;
  }

  /** Leaves each write's failure, if any, in the write. */
  void write(List<Write> group) {
    try {
      commit(group, null);
    } catch (StoreException | ClaimLostException e) {
      if (group.size() == 1 || (e instanceof StoreException store && store.isUnavailable())) {
        group.forEach(write -> write.failure = e);
      } else {
        writeApart(group);
      }
    } catch (RuntimeException | Error e) {
      var failure = new IllegalStateException("A commit failed, and its outcome is unknown", e);
      group.forEach(write -> write.failure = failure);
    }
  }

  /** Nothing was committed, and one bad write must not fail its neighbours. */
  private void writeApart(List<Write> group) {
    boolean storeFails = false;
    for (Write write : group) {
      if (storeFails) {
        write.failure = StoreException.unavailable("it is not answering, so nothing was written");
      } else {
        write(List.of(write));
        storeFails =
            write.failure instanceof StoreException e && (e.isUnavailable() || e.isTimeout());
      }
    }
  }

  void commit(List<Write> group, @Nullable Work<Integer> first) {
    List<NewRow> rows = new ArrayList<>();
    List<Acknowledgement> awaited = new ArrayList<>();
    List<Acknowledgement> behind = new ArrayList<>();
    Map<QueueEntry, Arrival> queues = new IdentityHashMap<>(2);
    for (Write write : group) {
      for (Send send : write.sends) {
        queues.computeIfAbsent(send.queue(), Arrival::new).add(send.row(), rows.size());
        rows.add(send.row());
      }
      (write.behind ? behind : awaited).addAll(write.acknowledgements);
    }
    long owner = lease.owner();
    long now = database.now();
    @Nullable RowKey[] keys = null;
    try {
      boolean[] offered = new boolean[rows.size()];
      Map<Long, Bounds> bounds = new HashMap<>(2);
      queues.values().forEach(arrival -> arrival.offer(arrivals, offered, bounds));
      var batch = new Inserts.Batch(rows, offered, bounds, owner, now);
      Work<@Nullable RowKey[]> work =
          sql -> {
            if (first != null) {
              first.run(sql);
            }
            if (Acknowledgement.write(sql, awaited, now) < awaited.size()) {
              throw new ClaimLostException(awaited.get(0).queue());
            }
            Acknowledgement.write(sql, behind, now);
            return rows.isEmpty() ? new RowKey[0] : Inserts.insert(sql, batch);
          };

      boolean atomic =
          first == null
              && awaited.isEmpty()
              && database.insertsInOneStatement()
              && Inserts.staysInSystem(rows);
      keys = atomic ? database.statement(work) : database.transaction(work);
    } finally {
      for (Arrival arrival : queues.values()) {
        arrival.finish(arrivals, rows, keys, owner, now);
      }
    }
  }

  /** The rows of one queue within a group. */
  private static final class Arrival {

    private final QueueEntry queue;
    private int[] positions = new int[8];
    private int count;
    private long bytes;
    private int priority;
    private boolean uniform = true;
    private Arrivals.@Nullable Offer offer;

    Arrival(QueueEntry queue) {
      this.queue = queue;
    }

    void add(NewRow row, int position) {
      // Handing over only the first rows keeps the order only if none that follows outranks them.
      uniform &= row.isPlain() && (count == 0 || row.priority() == priority);
      priority = row.priority();
      bytes += row.data().length;
      if (count == positions.length) {
        positions = Arrays.copyOf(positions, 2 * count);
      }
      positions[count++] = position;
    }

    void offer(Arrivals arrivals, boolean[] offered, Map<Long, Bounds> bounds) {
      offer = uniform ? arrivals.offer(queue, count, bytes) : null;
      if (offer != null) {
        bounds.put(queue.id(), offer.bounds());
        for (int i = 0; i < offer.room(); i++) {
          offered[positions[i]] = true;
        }
      }
    }

    void finish(
        Arrivals arrivals,
        List<NewRow> rows,
        @Nullable RowKey @Nullable [] keys,
        long owner,
        long now) {
      List<Row> claimed = new ArrayList<>();
      long dueAt = Long.MAX_VALUE;
      for (int i = 0; keys != null && i < count; i++) {
        NewRow row = rows.get(positions[i]);
        RowKey key = keys[positions[i]];
        if (key != null) {
          claimed.add(row.stored(key, now));
        } else {
          dueAt = Math.min(dueAt, row.dueAt(now));
        }
      }
      if (offer != null) {
        offer.finish(claimed, owner);
      }
      if (keys != null) {
        queue.counters().sent().add(count);
      }
      if (dueAt != Long.MAX_VALUE) {
        arrivals.stored(queue, dueAt);
      }
    }
  }
}
