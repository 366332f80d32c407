package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.admin.CountCache.Count;
import io.reliablemessaging.internal.admin.CountCache.Counted;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Counts.Tally;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Counts the messages of queues. One statement finds those that are empty and need no count. */
final class Census {

  /** Counting dead letters by origin costs this many times what a plain count does. */
  private static final int ORIGIN_COST = 10;

  private final Engine engine;
  private final CountCache cache;
  private final Count<Set<Occupied>> occupied;
  private final Map<Long, Counts> counts = new ConcurrentHashMap<>();

  /** Says that a queue holds delivered messages, or that it holds undelivered ones. */
  private record Occupied(long queueId, boolean delivered) {}

  private record Counts(
      Count<Undelivered> undelivered, Count<Tally> delivered, Count<Map<Long, Long>> origins) {}

  Census(Engine engine) {
    Workers thread = engine.scheduler().workers("count", 1);
    engine.beforeClose(thread::stop);
    this.engine = engine;
    this.cache = new CountCache(thread, engine.clock(), engine::now);
    this.occupied = cache.new Count<>(limit -> findOccupied(), found -> 0);
  }

  List<QueueStatus> of(List<QueueEntry> queues, Cluster cluster) {
    counts.keySet().removeIf(id -> engine.catalog().known(id) == null);
    var call = new Call();
    return queues.stream().map(queue -> call.status(queue, cluster)).toList();
  }

  /** An action has changed many messages, so what was costly to count may now be cheap. */
  void expire() {
    occupied.expire();
    counts.values().stream()
        .flatMap(own -> Stream.of(own.undelivered, own.delivered, own.origins))
        .forEach(Count::expire);
  }

  static double secondsSince(long time, long now) {
    return time == Times.NEVER ? 0 : Math.max(0, now - time) / 1000.0;
  }

  private Set<Occupied> findOccupied() {
    return engine.lanes().stream()
        .flatMap(lane -> lane.store().heads(State.AWAITING, State.DELIVERED).stream())
        .filter(head -> head.state() != State.SCHEDULED)
        .map(head -> new Occupied(head.queueId(), head.state() == State.DELIVERED))
        .collect(Collectors.toSet());
  }

  private Counts counts(QueueEntry queue) {
    return counts.computeIfAbsent(queue.id(), id -> newCounts(queue, id));
  }

  private Counts newCounts(QueueEntry queue, long id) {
    MessageStore store = engine.lane(queue).store();
    return new Counts(
        cache.new Count<>(limit -> engine.undelivered(queue, limit), Undelivered::reads),
        cache
        .new Count<>(
            limit -> store.count(all -> all.inState(State.DELIVERED, id, limit)), Tally::reads),
        cache
        .new Count<>(
            limit -> store.count(all -> all.byOrigin(id, limit / ORIGIN_COST)),
            origins -> ORIGIN_COST * origins.values().stream().mapToLong(Long::longValue).sum()));
  }

  /** The counting for one caller, on one budget of reads. */
  private final class Call {
    private final AtomicLong budget = new AtomicLong(CountCache.CALLER_READS);
    private final Counted<Set<Occupied>> found = occupied.get(budget);
    private final List<Counted<Map<Long, Long>>> origins =
        engine.catalog().known().stream()
            .filter(queue -> queue.policy().kind() == QueueKind.DEAD_LETTER)
            .map(queue -> count(counts(queue).origins, holds(queue, false), Map.of()))
            .toList();

    QueueStatus status(QueueEntry queue, Cluster cluster) {
      Counts own = counts(queue);
      Counted<Undelivered> counted = count(own.undelivered, holds(queue, false), Undelivered.NONE);
      Undelivered waiting = counted.value();
      // What has left the queue since it was found occupied now counts as delivered.
      boolean justEmptied = waiting.all() == 0 && holds(queue, false);
      Counted<Tally> delivered =
          count(own.delivered, holds(queue, true) || justEmptied, Tally.NONE);
      List<Counted<?>> all = new ArrayList<>(origins);
      all.addAll(List.of(counted, delivered));
      return new QueueStatus(
          queue.name(),
          Words.of(queue.policy().kind()),
          waiting.pending(),
          waiting.delayed(),
          waiting.inFlight(),
          delivered.value().messages(),
          waiting.all() + delivered.value().messages(),
          origins.stream().mapToLong(dead -> dead.value().getOrDefault(queue.id(), 0L)).sum(),
          secondsSince(waiting.pendingSince(), counted.at()),
          secondsSince(waiting.inFlightSince(), counted.at()),
          cluster.activity(queue).consumers(),
          Stream.of(QueueFlow.values()).filter(queue::isPaused).map(Words::of).toList(),
          all.stream().anyMatch(Counted::cutShort)
              ? null
              : Instant.ofEpochMilli(all.stream().mapToLong(Counted::at).min().orElseThrow()));
    }

    private boolean holds(QueueEntry queue, boolean delivered) {
      return found.value().contains(new Occupied(queue.id(), delivered));
    }

    private <T> Counted<T> count(Count<T> count, boolean mayFindAny, T none) {
      if (mayFindAny) {
        return count.get(budget);
      }
      count.expire();
      return count.keep(new Counted<>(none, found.at(), false));
    }
  }
}
