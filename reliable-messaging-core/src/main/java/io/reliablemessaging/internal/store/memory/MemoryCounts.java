package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Counts.Holder;
import io.reliablemessaging.internal.store.Counts.Tally;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.Counts.Usage;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.memory.SortedRows.Entry;
import io.reliablemessaging.internal.store.rows.Places;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Counts of the rows in memory, none of which is delivered or a dead letter. */
record MemoryCounts(MemoryRows rows) implements Counts {

  /** Parked rows and tenants are not in the order of their age, so this many stand for all. */
  private static final int SAMPLE = 1000;

  @Override
  public Undelivered undelivered(long queueId, long now, int limit) {
    QueueRows queue = rows.queue(queueId);
    long delayed = 0;
    long since = since(queue.in(State.PARKED).first(SAMPLE));
    for (State state : List.of(State.DELAYED, State.RETRYING)) {
      delayed += queue.in(state).countAfter(now);
      since = Math.min(since, rows.firstPlace(state, queueId, Long.MIN_VALUE));
    }
    SortedRows ready = queue.in(State.READY);
    for (int priority = 0; priority <= 10; priority++) {
      long fresh = Places.fresh(priority);
      since = Math.min(since, since(ready.between(Places.returned(priority, 0), 0, fresh, 1)));
      since = Math.min(since, since(ready.between(fresh, 0, fresh, 1)));
      since = Math.min(since, since(firstOfEachPlace(ready, Places.ofTenant(priority, 0), fresh)));
    }
    List<Entry> claimed = queue.in(State.CLAIMED).first(Integer.MAX_VALUE);
    long pending = queue.messages - delayed - claimed.size();
    return new Undelivered(
        pending, delayed, claimed.size(), pending > 0 ? since : Times.NEVER, since(claimed), 0);
  }

  private static List<Entry> firstOfEachPlace(SortedRows rows, long fromPlace, long toPlace) {
    List<Entry> firsts = new ArrayList<>();
    long from = fromPlace;
    while (firsts.size() < SAMPLE && firsts.addAll(rows.between(from, 0, toPlace, 1))) {
      from = firsts.get(firsts.size() - 1).row().key().place() + 1;
    }
    return firsts;
  }

  private static long since(List<Entry> entries) {
    return entries.stream().mapToLong(Entry::changedAt).min().orElse(Times.NEVER);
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
  public Map<Long, Long> inFlightByTenant(long queueId) {
    return rows.queue(queueId).in(State.CLAIMED).first(Integer.MAX_VALUE).stream()
        .collect(
            Collectors.groupingBy(entry -> entry.row().labels().tenant(), Collectors.counting()));
  }

  @Override
  public List<Share> readyByTenant(long queueId) {
    return rows.queue(queueId).in(State.READY).first(Integer.MAX_VALUE).stream()
        .collect(Collectors.groupingBy(entry -> entry.row().key().place(), Collectors.counting()))
        .entrySet()
        .stream()
        .map(place -> Places.share(place.getKey(), place.getValue()))
        .toList();
  }

  /** Fan-outs are in the durable store. */
  @Override
  public Progress progress(long fanOut) {
    return new Progress(0, 0);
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
