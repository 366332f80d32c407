package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Inspection.Holder;
import io.reliablemessaging.internal.store.Inspection.Tally;
import io.reliablemessaging.internal.store.Inspection.Undelivered;
import io.reliablemessaging.internal.store.MessageStore.Usage;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.memory.QueueRows.Entry;
import io.reliablemessaging.internal.store.rows.Counts;
import io.reliablemessaging.internal.store.rows.Places;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts of the rows in memory, none of which is delivered or a dead letter. */
record MemoryCounts(MemoryRows rows) implements Counts {

  /** Parked rows are not in the order of their age, so the oldest of so many stands for all. */
  private static final int PARKED_SAMPLE = 1000;

  @Override
  public Undelivered undelivered(long queueId, long now, int limit) {
    QueueRows queue = rows.queue(queueId);
    long delayed = 0;
    long since = since(queue.in(State.PARKED).values().stream().limit(PARKED_SAMPLE));
    for (State state : List.of(State.DELAYED, State.RETRYING)) {
      int due = queue.in(state).headMap(QueueRows.at(now, Long.MAX_VALUE)).size();
      delayed += queue.in(state).size() - due;
      since = Math.min(since, rows.firstPlace(state, queueId, Long.MIN_VALUE));
    }
    for (long rank = Places.RESUMED; rank <= Places.fresh(0); rank++) {
      var first = queue.in(State.READY).ceilingEntry(QueueRows.at(rank, 0));
      since = first == null ? since : Math.min(since, first.getValue().changedAt());
    }
    Collection<Entry> claimed = queue.in(State.CLAIMED).values();
    long pending = queue.messages - delayed - claimed.size();
    return new Undelivered(
        pending,
        delayed,
        claimed.size(),
        pending > 0 ? since : Times.NEVER,
        since(claimed.stream()),
        0);
  }

  private static long since(Stream<Entry> entries) {
    return entries.mapToLong(Entry::changedAt).min().orElse(Times.NEVER);
  }

  @Override
  public Tally inState(State state, long queueId, int limit) {
    long count = Math.min(rows.queue(queueId).in(state).size(), limit);
    return new Tally(count, count);
  }

  @Override
  public Map<Long, Long> byOrigin(long queueId, int limit) {
    return Map.of();
  }

  /** There is only this node. */
  @Override
  public List<Holder> holders(long queueId) {
    Undelivered all = undelivered(queueId, 0, 0);
    long owner = rows.firstPlace(State.CLAIMED, queueId, Long.MIN_VALUE);
    return all.inFlight() == 0
        ? List.of()
        : List.of(new Holder(owner, all.inFlight(), all.inFlightSince()));
  }

  @Override
  public Usage usage(@Nullable String system, long queueId) {
    return new Usage(rows.queue(queueId).messages, rows.queue(queueId).bytes);
  }

  @Override
  public long bytes(long enough) {
    return rows.queues.values().stream().mapToLong(queue -> queue.bytes).sum();
  }
}
