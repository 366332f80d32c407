package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.admin.CachedCount.Budget;
import io.reliablemessaging.internal.admin.CachedCount.Counted;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Lane;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Inspection.Tally;
import io.reliablemessaging.internal.store.Inspection.Undelivered;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts the messages of queues. One statement finds the queues that are empty. */
final class Census {

  /** Counting dead letters by origin costs this many times what a plain count does. */
  private static final int ORIGIN_COST = 10;

  private final Engine engine;
  private final Recounts recounts;
  private final CachedCount<Occupied> occupied;
  private final Map<Long, Tallies> tallies = new ConcurrentHashMap<>();

  private record Occupied(Set<Long> undelivered, Set<Long> delivered) {}

  private record Tallies(
      CachedCount<Undelivered> undelivered,
      CachedCount<Tally> delivered,
      CachedCount<Map<Long, Long>> origins) {}

  Census(Engine engine) {
    this.engine = engine;
    this.recounts = new Recounts(engine.scheduler(), engine::now);
    this.occupied = new CachedCount<>(recounts, limit -> findOccupied(), found -> 0);
  }

  List<QueueStatus> of(List<QueueEntry> queues, Cluster cluster) {
    tallies.keySet().removeIf(id -> engine.catalog().known(id) == null);
    var round = new Round();
    return queues.stream().map(queue -> round.status(queue, cluster.consumers(queue))).toList();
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
    return time == Times.NEVER ? 0 : Math.max(0, now - time) / 1000.0;
  }

  private Occupied findOccupied() {
    var found = new Occupied(new HashSet<>(), new HashSet<>());
    for (Lane lane : engine.lanes()) {
      for (Head head : lane.store().heads(State.READY, State.DELIVERED)) {
        (head.state() == State.DELIVERED ? found.delivered : found.undelivered).add(head.queueId());
      }
    }
    return found;
  }

  private Tallies tallies(QueueEntry queue) {
    return tallies.computeIfAbsent(queue.id(), id -> newTallies(queue, id));
  }

  private Tallies newTallies(QueueEntry queue, long id) {
    Inspection store = engine.lane(queue).store().inspection();
    return new Tallies(
        new CachedCount<>(recounts, limit -> engine.undelivered(queue, limit), Undelivered::reads),
        new CachedCount<>(recounts, limit -> store.delivered(id, limit), Tally::reads),
        new CachedCount<>(
            recounts,
            limit -> store.byOrigin(id, limit / ORIGIN_COST),
            origins -> ORIGIN_COST * origins.values().stream().mapToLong(Long::longValue).sum()));
  }

  /** One call's counting. */
  private final class Round {
    private final Budget budget = new Budget();
    private final Counted<Occupied> found = occupied.get(budget);

    private final List<Counted<Map<Long, Long>>> origins =
        engine.catalog().known().stream()
            .filter(queue -> queue.policy().kind() == QueueKind.DEAD_LETTER)
            .map(this::origins)
            .toList();

    private Counted<Map<Long, Long>> origins(QueueEntry queue) {
      return count(
          tallies(queue).origins, found.value().undelivered.contains(queue.id()), Map.of());
    }

    QueueStatus status(QueueEntry queue, int consumers) {
      Tallies own = tallies(queue);
      Counted<Undelivered> counted =
          count(own.undelivered, found.value().undelivered.contains(queue.id()), Undelivered.NONE);
      Undelivered waiting = counted.value();
      // A queue that has just been emptied holds delivered messages that were not there a moment
      // ago.
      boolean mayHoldDelivered =
          found.value().delivered.contains(queue.id())
              || (waiting.all() == 0 && found.value().undelivered.contains(queue.id()));
      Counted<Tally> delivered = count(own.delivered, mayHoldDelivered, Tally.NONE);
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
          consumers,
          Arrays.stream(QueueFlow.values()).filter(queue::isPaused).map(Words::of).toList(),
          exactAt(
              Stream.<Counted<?>>concat(Stream.of(counted, delivered), origins.stream()).toList()));
    }

    private static @Nullable Instant exactAt(List<Counted<?>> counts) {
      return counts.stream().anyMatch(Counted::cutShort)
          ? null
          : Instant.ofEpochMilli(counts.stream().mapToLong(Counted::at).min().orElseThrow());
    }

    private <T> Counted<T> count(CachedCount<T> count, boolean occupied, T none) {
      return occupied ? count.get(budget) : count.set(new Counted<>(none, found.at(), false));
    }
  }
}
