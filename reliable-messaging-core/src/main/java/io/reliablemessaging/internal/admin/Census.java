package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueState;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.admin.CountCache.Count;
import io.reliablemessaging.internal.admin.CountCache.Counted;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Counts.Tally;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.Counts.Usage;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts the messages of queues, and has each judged. One statement finds those that are empty and
 * need no count.
 */
final class Census {

  /** Counting dead letters by origin costs this many times what a plain count does. */
  private static final int ORIGIN_COST = 10;

  /** So many of a queue's next retries tell failures from postponed messages. */
  private static final int RETRIES_SEEN = 20;

  private final Engine engine;
  private final Duration tolerance;
  private final CountCache cache;
  private final Count<Set<Occupied>> occupied;
  private final Map<Long, Counts> counts = new ConcurrentHashMap<>();

  /** Says that a queue holds messages in a state. */
  private record Occupied(long queueId, State state) {}

  /** A queue's figures, and the problems among the states that hold for it. */
  private record Judged(QueueStatus status, List<Diagnosis.Problem> problems) {}

  private record Counts(
      Count<Undelivered> undelivered,
      Count<Tally> delivered,
      Count<Map<Long, Long>> origins,
      Count<Boolean> failedRetry,
      Count<Usage> usage) {}

  /** {@code tolerance} is how long a forwarder may make no progress. */
  Census(Engine engine, Duration tolerance) {
    Workers thread = engine.scheduler().workers("count", 1);
    engine.beforeClose(thread::stop);
    this.engine = engine;
    this.tolerance = tolerance;
    this.cache = new CountCache(thread, engine.clock(), engine::now);
    this.occupied = cache.new Count<>(limit -> findOccupied(), found -> 0);
  }

  List<QueueStatus> of(List<QueueEntry> queues, Cluster cluster) {
    counts.keySet().removeIf(id -> engine.catalog().known(id) == null);
    var call = new Call();
    return queues.stream().map(queue -> call.judge(verdict(queue, cluster)).status).toList();
  }

  /** Counts only the queues that may have a problem. */
  List<Diagnosis.Problem> problems(List<QueueEntry> queues, Cluster cluster) {
    var call = new Call();
    return queues.stream()
        .map(queue -> verdict(queue, cluster))
        .filter(verdict -> verdict.mayHaveProblem(call.holds(verdict.queue(), State.RETRYING)))
        .flatMap(verdict -> call.judge(verdict).problems.stream())
        .toList();
  }

  private Verdict verdict(QueueEntry queue, Cluster cluster) {
    return new Verdict(queue, cluster.activity(queue), cluster.lately(queue), tolerance);
  }

  /** An action has changed many messages, so what was costly to count may now be cheap. */
  void expire() {
    occupied.expire();
    counts.values().stream()
        .flatMap(
            own ->
                Stream.of(own.undelivered, own.delivered, own.origins, own.failedRetry, own.usage))
        .forEach(Count::expire);
  }

  static double secondsSince(long time, long now) {
    return time == Times.NEVER ? 0 : Math.max(0, now - time) / 1000.0;
  }

  private Set<Occupied> findOccupied() {
    return engine.lanes().stream()
        .flatMap(lane -> lane.store().heads(State.AWAITING, State.DELIVERED).stream())
        .map(head -> new Occupied(head.queueId(), head.state()))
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
            origins -> ORIGIN_COST * origins.values().stream().mapToLong(Long::longValue).sum()),
        cache.new Count<>(limit -> hasFailedRetry(store, id), found -> 0),
        cache.new Count<>(limit -> store.count(all -> all.usage(null, id)), Usage::messages));
  }

  private static boolean hasFailedRetry(MessageStore store, long queueId) {
    return store
        .inspection()
        .page(queueId, State.RETRYING, Inspection.Position.FIRST, RETRIES_SEEN, 0)
        .stream()
        .anyMatch(retry -> retry.history().firstFailedAt() != 0 || retry.history().attempts() > 0);
  }

  private static Map<String, Instant> pausedUntil(QueueEntry queue) {
    Map<String, Instant> ends = new TreeMap<>();
    for (QueueFlow flow : QueueFlow.values()) {
      long end = queue.definition().time(QueueDefinition.pauseEnd(flow));
      if (end != 0 && queue.isPaused(flow)) {
        ends.put(Words.of(flow), Instant.ofEpochMilli(end));
      }
    }
    return ends;
  }

  private QueueStatus.@Nullable Outage outage(QueueEntry queue) {
    long since = queue.outageSince();
    if (since == 0) {
      return null;
    }
    long next = engine.lane(queue).store().inspection().nextProbeAt(queue, since);
    return new QueueStatus.Outage(Instant.ofEpochMilli(since), Instant.ofEpochMilli(next));
  }

  /** The counting for one caller, on one budget of reads. */
  private final class Call {
    private final AtomicLong budget = new AtomicLong(CountCache.CALLER_READS);
    private final Counted<Set<Occupied>> found = occupied.get(budget);
    private final List<Counted<Map<Long, Long>>> origins =
        engine.catalog().known().stream()
            .filter(queue -> queue.policy().kind() == QueueKind.DEAD_LETTER)
            .map(queue -> count(counts(queue).origins, holdsUndelivered(queue), Map.of()))
            .toList();

    Judged judge(Verdict verdict) {
      QueueEntry queue = verdict.queue();
      Counts own = counts(queue);
      Counted<Undelivered> counted =
          count(own.undelivered, holdsUndelivered(queue), Undelivered.NONE);
      Undelivered waiting = counted.value();
      // What has left the queue since it was found occupied now counts as delivered.
      boolean justEmptied = waiting.all() == 0 && holdsUndelivered(queue);
      Counted<Tally> delivered =
          count(own.delivered, holds(queue, State.DELIVERED) || justEmptied, Tally.NONE);
      List<Counted<?>> all = new ArrayList<>(origins);
      all.addAll(List.of(counted, delivered));
      double pendingSeconds = secondsSince(waiting.pendingSince(), counted.at());
      double inFlightSeconds = secondsSince(waiting.inFlightSince(), counted.at());
      var facts =
          new Verdict.Facts(
              waiting,
              Math.max(pendingSeconds, inFlightSeconds),
              origins.stream().mapToLong(dead -> dead.value().getOrDefault(queue.id(), 0L)).sum(),
              all.stream().noneMatch(Counted::cutShort),
              count(
                      own.failedRetry,
                      holds(queue, State.RETRYING) && verdict.lately().successes() == 0,
                      false)
                  .value(),
              isAtMaxBytes(queue, waiting));
      List<QueueState> states = verdict.states(facts);
      long now = engine.now();
      var status =
          new QueueStatus(
              queue.name(),
              Words.of(queue.policy().kind()),
              waiting.pending(),
              waiting.delayed(),
              waiting.inFlight(),
              delivered.value().messages(),
              waiting.all() + delivered.value().messages(),
              facts.deadLetters(),
              pendingSeconds,
              inFlightSeconds,
              verdict.activity().consumers(),
              Stream.of(QueueFlow.values()).filter(queue::isPaused).map(Words::of).toList(),
              facts.counted()
                  ? Instant.ofEpochMilli(all.stream().mapToLong(Counted::at).min().orElseThrow())
                  : null,
              states.get(0),
              verdict.reason(states.get(0), now),
              pausedUntil(queue),
              outage(queue),
              Settings.target(queue));
      return new Judged(
          status,
          states.stream()
              .flatMap(state -> Stream.ofNullable(verdict.problem(state, now)))
              .toList());
    }

    /** Bytes are summed from the rows, so a long queue is known to be full only by its refusals. */
    private boolean isAtMaxBytes(QueueEntry queue, Undelivered waiting) {
      Long most = queue.policy().maxBytes();
      if (most == null || waiting.all() == 0 || waiting.reads() >= CountCache.CALLER_READS) {
        return false;
      }
      Usage usage = counts(queue).usage.get(budget).value();
      return usage.messages() > 0 && usage.bytes() + usage.bytes() / usage.messages() > most;
    }

    boolean holds(QueueEntry queue, State state) {
      return found.value().contains(new Occupied(queue.id(), state));
    }

    private boolean holdsUndelivered(QueueEntry queue) {
      return Stream.of(State.values())
          .anyMatch(
              state -> state != State.SCHEDULED && state != State.DELIVERED && holds(queue, state));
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
