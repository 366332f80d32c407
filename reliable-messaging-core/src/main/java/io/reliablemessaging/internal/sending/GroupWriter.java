package io.reliablemessaging.internal.sending;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.Bounds;
import io.reliablemessaging.internal.store.Bundles;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Inserts;
import io.reliablemessaging.internal.store.NewRow;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Work;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Writes one group in one commit, and tells consumers what arrived. */
final class GroupWriter {

  private static final Log log = LogFactory.getLog(GroupWriter.class);

  /** A write this large may run out of memory, and only a transaction tells what became of it. */
  private static final long LARGE_BYTES = 8L << 20;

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
    } catch (RuntimeException | Error e) {
      RuntimeException failure =
          e instanceof StoreException || e instanceof ClaimLostException
              ? (RuntimeException) e
              : StoreException.of(e, false);
      if (group.size() == 1 || (e instanceof StoreException store && store.isUnavailable())) {
        group.forEach(write -> write.failure = failure);
      } else {
        writeApart(group);
      }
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

  /** Whatever this throws, nothing was committed, unless a StoreException says otherwise. */
  void commit(List<Write> group, @Nullable Work<Integer> first) {
    List<NewRow> rows = new ArrayList<>();
    List<Acknowledgement> awaited = new ArrayList<>();
    List<Acknowledgement> behind = new ArrayList<>();
    Map<QueueEntry, Arrival> queues = new IdentityHashMap<>(2);
    int sends = 0;
    long bytes = 0;
    for (Write write : group) {
      for (Send send : write.sends) {
        queues.computeIfAbsent(send.queue(), Arrival::new).add(send.row());
      }
      sends += write.sends.size();
      bytes += write.bytes;
      (write.behind ? behind : awaited).addAll(write.acknowledgements);
    }
    long owner = lease.owner();
    long now = database.now();
    @Nullable RowKey[] keys = null;
    try {
      boolean[] offered = new boolean[sends];
      Map<Long, Bounds> bounds = new HashMap<>(2);
      // A commit that also writes to another system's table inserts only single messages.
      boolean own = queues.values().stream().allMatch(one -> Inserts.staysInSystem(one.messages));
      boolean mayBundle = own && database.hasBundles();
      queues.values().forEach(arrival -> arrival.offer(rows, offered, bounds, mayBundle));
      var batch = new Inserts.Batch(rows, Arrays.copyOf(offered, rows.size()), bounds, owner, now);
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
              && behind.isEmpty()
              && database.insertsInOneStatement()
              && own
              && bytes < LARGE_BYTES;
      keys = run(work, atomic);
    } finally {
      for (Arrival arrival : queues.values()) {
        try {
          arrival.finish(rows, keys, owner, now);
        } catch (RuntimeException | Error e) {
          // The commit stands, and each other queue has an offer to finish.
          log.warn("Stored messages are left for the poll and for recovery to find", e);
        }
      }
    }
  }

  private @Nullable RowKey[] run(Work<@Nullable RowKey[]> work, boolean atomic) {
    var mayCommit = new AtomicBoolean();
    Work<@Nullable RowKey[]> watched =
        sql -> {
          int before = sql.statementsBound();
          try {
            @Nullable RowKey[] keys = work.run(sql);
            mayCommit.set(true);
            return keys;
          } finally {
            mayCommit.compareAndSet(false, atomic && sql.statementsBound() != before);
          }
        };
    try {
      return atomic ? database.statement(watched) : database.transaction(watched);
    } catch (RuntimeException | Error e) {
      if (mayCommit.get() && !(e instanceof StoreException)) {
        throw StoreException.of(e, true);
      }
      throw e;
    }
  }

  /** The messages of one queue within a group. */
  private final class Arrival {
    private final QueueEntry queue;
    private final List<NewRow> messages = new ArrayList<>();
    private long bytes;
    private boolean uniform = true;
    private final List<Row> claimed = new ArrayList<>();
    private Arrivals.@Nullable Offer offer;

    /** Where its rows lie among those of the group. */
    private int from;

    private int to;

    Arrival(QueueEntry queue) {
      this.queue = queue;
    }

    void add(NewRow row) {
      messages.add(row);
      // Handing over only the first rows keeps the order only if none that follows outranks them.
      uniform &= row.isPlain() && row.priority() == messages.get(0).priority();
      bytes += row.data().length;
    }

    /** Adds its rows to the group's, and marks those that local consumers have room for. */
    void offer(List<NewRow> rows, boolean[] offered, Map<Long, Bounds> bounds, boolean mayBundle) {
      boolean bundles = mayBundle && gainsByBundles();
      offer = uniform ? arrivals.offer(queue, messages.size(), bytes) : null;
      from = rows.size();
      int room = 0;
      if (offer != null) {
        room = offer.room();
        bounds.put(queue.id(), offer.bounds());
        rows.addAll(pack(messages.subList(0, room), bundles));
        Arrays.fill(offered, from, rows.size(), true);
      }
      rows.addAll(pack(messages.subList(room, messages.size()), bundles));
      to = rows.size();
    }

    private boolean gainsByBundles() {
      return messages.size() > 1
          && queue.policy().persistent()
          && queue.policy().kind() != QueueKind.TRANSFER
          && !queue.limitsClaims()
          && arrivals.takesBundles(queue);
    }

    private static List<NewRow> pack(List<NewRow> some, boolean bundles) {
      return bundles ? Bundles.pack(some) : some;
    }

    void finish(List<NewRow> rows, @Nullable RowKey @Nullable [] keys, long owner, long now) {
      long dueAt = Long.MAX_VALUE;
      try {
        for (int i = from; keys != null && i < to; i++) {
          RowKey key = keys[i];
          if (key != null) {
            claimed.add(rows.get(i).stored(key, now));
          } else {
            dueAt = Math.min(dueAt, rows.get(i).dueAt(now));
          }
        }
      } finally {
        if (offer != null) {
          offer.finish(claimed, owner);
        }
      }
      if (keys != null) {
        queue.counters().sent().add(messages.size());
      }
      if (dueAt != Long.MAX_VALUE) {
        arrivals.stored(queue, dueAt);
      }
    }
  }
}
