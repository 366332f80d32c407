package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Inspection.Holder;
import io.reliablemessaging.internal.store.Inspection.Tally;
import io.reliablemessaging.internal.store.Inspection.Undelivered;
import io.reliablemessaging.internal.store.MessageStore.Usage;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Counts;
import io.reliablemessaging.internal.store.rows.Places;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts of the rows in memory, none of which is delivered or a dead letter. */
record MemoryCounts(MemoryRows rows) implements Counts {

  @Override
  public Undelivered undelivered(long queueId, long now, int limit) {
    long all = usage(null, queueId).messages();
    long delayed = 0;
    long since = Times.NEVER;
    for (State state : List.of(State.DELAYED, State.RETRYING)) {
      delayed += rows.in(state, queueId, new Bounds.Range(now + 1, 0, Long.MAX_VALUE)).count();
      since = Math.min(since, rows.firstPlace(state, queueId, Long.MIN_VALUE));
    }
    for (long rank = Places.RESUMED; rank <= Places.fresh(0); rank++) {
      since =
          Math.min(
              since,
              since(rows.in(State.READY, queueId, new Bounds.Range(rank, 0, rank)).limit(1)));
    }
    since = Math.min(since, since(rows.in(State.PARKED, queueId, MemoryRows.ALL).limit(1000)));
    long inFlight = inState(State.CLAIMED, queueId, Integer.MAX_VALUE).messages();
    long pending = all - delayed - inFlight;
    long inFlightSince = since(rows.in(State.CLAIMED, queueId, MemoryRows.ALL));
    return new Undelivered(
        pending, delayed, inFlight, pending > 0 ? since : Times.NEVER, inFlightSince, 0);
  }

  private static long since(Stream<Indexes.Entry> entries) {
    return entries.mapToLong(Indexes.Entry::changedAt).min().orElse(Times.NEVER);
  }

  @Override
  public Tally inState(State state, long queueId, int limit) {
    long count = rows.in(state, queueId, MemoryRows.ALL).limit(limit).count();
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
    long[] used = rows.indexes().usage.getOrDefault(queueId, new long[2]);
    return new Usage(used[0], used[1]);
  }

  @Override
  public long bytes(long enough) {
    return rows.indexes().usage.values().stream().mapToLong(used -> used[1]).sum();
  }
}
