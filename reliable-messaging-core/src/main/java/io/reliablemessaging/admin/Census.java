package io.reliablemessaging.admin;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.admin.CachedCount.Budget;
import io.reliablemessaging.admin.CachedCount.Counted;
import io.reliablemessaging.catalog.QueueEntry;
import io.reliablemessaging.engine.Engine;
import io.reliablemessaging.engine.Lane;
import io.reliablemessaging.store.Counts;
import io.reliablemessaging.store.Counts.Undelivered;
import io.reliablemessaging.store.Database;
import io.reliablemessaging.store.Heads;
import io.reliablemessaging.store.State;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Counts the messages of queues. One statement finds the queues that are empty. */
final class Census {

  /** Counting dead letters by origin reads their rows, and not only the index. */
  private static final int ORIGIN_COST = 10;

  private final Engine engine;
  private final Recounts recounts;
  private final CachedCount<Occupied> occupied;
  private final Map<Long, Tallies> tallies = new ConcurrentHashMap<>();

  private record Occupied(Set<Long> undelivered, Set<Long> delivered) {}

  private record Tallies(
      CachedCount<Undelivered> undelivered,
      CachedCount<Integer> delivered,
      CachedCount<Map<Long, Long>> origins) {}

  Census(Engine engine) {
    this.engine = engine;
    this.recounts = new Recounts(engine.durable().database()::now);
    this.occupied = new CachedCount<>(recounts, limit -> findOccupied(), found -> 0);
  }

  List<QueueStatus> of(List<QueueEntry> queues, Cluster cluster) {
    tallies.keySet().removeIf(id -> engine.catalog().known(id) == null);
    var round = new Round();
    Map<Long, Long> deadLetters = round.deadLetters();
    return queues.stream()
        .map(
            queue ->
                round.status(
                    queue, deadLetters.getOrDefault(queue.id(), 0L), cluster.consumers(queue)))
        .toList();
  }

  /** An action has changed many messages, so what was costly to count may now be cheap. */
  void expire() {
    occupied.expire();
    for (Tallies own : tallies.values()) {
      own.undelivered.expire();
      own.delivered.expire();
      own.origins.expire();
    }
  }

  void stop() {
    recounts.stop();
  }

  static double secondsSince(long time, long now) {
    return time == Heads.NONE ? 0 : Math.max(0, now - time) / 1000.0;
  }

  private Occupied findOccupied() {
    var found = new Occupied(new HashSet<>(), new HashSet<>());
    for (Lane lane : engine.lanes()) {
      for (Heads.Head head :
          lane.database().readPatiently(sql -> Heads.between(sql, State.READY, State.DELIVERED))) {
        (head.state() == State.DELIVERED ? found.delivered : found.undelivered).add(head.queueId());
      }
    }
    return found;
  }

  private Tallies tallies(QueueEntry queue) {
    return tallies.computeIfAbsent(queue.id(), id -> newTallies(engine.lane(queue).database(), id));
  }

  private Tallies newTallies(Database store, long id) {
    return new Tallies(
        new CachedCount<>(
            recounts,
            limit -> store.readPatiently(sql -> Counts.undelivered(sql, id, store.now(), limit)),
            Undelivered::all),
        new CachedCount<>(
            recounts,
            limit -> store.readPatiently(sql -> Heads.count(sql, State.DELIVERED, id, limit)),
            Integer::longValue),
        new CachedCount<>(
            recounts,
            limit -> store.readPatiently(sql -> Counts.byOrigin(sql, id, limit / ORIGIN_COST)),
            origins -> ORIGIN_COST * origins.values().stream().mapToLong(Long::longValue).sum()));
  }

  /** One call's counting. */
  private final class Round {
    private final Budget budget = new Budget();
    private final Counted<Occupied> found = occupied.get(budget);

    Map<Long, Long> deadLetters() {
      Map<Long, Long> byOrigin = new HashMap<>();
      for (QueueEntry queue : engine.catalog().known()) {
        if (queue.policy().kind() == QueueKind.DEAD_LETTER) {
          count(tallies(queue).origins, found.value().undelivered.contains(queue.id()), Map.of())
              .value()
              .forEach((origin, count) -> byOrigin.merge(origin, count, Long::sum));
        }
      }
      return byOrigin;
    }

    QueueStatus status(QueueEntry queue, long deadLetters, int consumers) {
      Tallies own = tallies(queue);
      Counted<Undelivered> counted =
          count(own.undelivered, found.value().undelivered.contains(queue.id()), Undelivered.NONE);
      Undelivered waiting = counted.value();
      // A queue that has just been emptied holds delivered rows that were not there a moment ago.
      boolean mayHoldDelivered =
          found.value().delivered.contains(queue.id())
              || (waiting.all() == 0 && found.value().undelivered.contains(queue.id()));
      Counted<Integer> delivered = count(own.delivered, mayHoldDelivered, 0);
      return new QueueStatus(
          queue.name(),
          Settings.word(queue.policy().kind()),
          waiting.pending(),
          waiting.delayed(),
          waiting.inFlight(),
          delivered.value(),
          waiting.all() + delivered.value(),
          deadLetters,
          secondsSince(waiting.pendingSince(), counted.at()),
          secondsSince(waiting.inFlightSince(), counted.at()),
          consumers,
          Arrays.stream(QueueFlow.values()).filter(queue::isPaused).map(Settings::word).toList(),
          Instant.ofEpochMilli(Math.min(counted.at(), delivered.at())));
    }

    private <T> Counted<T> count(CachedCount<T> count, boolean hasRows, T none) {
      return hasRows ? count.get(budget) : count.set(new Counted<>(none, found.at()));
    }
  }
}
