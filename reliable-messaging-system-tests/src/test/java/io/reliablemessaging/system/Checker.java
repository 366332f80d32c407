package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Key;
import io.reliablemessaging.system.Removals.Fate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Holds a drained run's ledger against the guarantees. An event's place in it is its time. */
final class Checker {

  enum Violation {
    LOST,
    ROLLED_BACK_BUT_DELIVERED,
    PART_OF_A_BATCH,
    NEVER_SENT,
    DEAD_LETTER,
    EFFECT_NOT_ONCE,
    REPEAT_NOT_MARKED,
    OUT_OF_ORDER,
    TWO_IN_FLIGHT,
    CANCELLED_BUT_DELIVERED,
    REPLACED_BUT_DELIVERED,
    TICK_MISSING,
    FAN_OUT_EARLY,
    PARTS_MISCOUNTED,
    TENANT_OVER_LIMIT
  }

  private final Committed committed;
  private final Map<Long, Batch> batches = new HashMap<>();
  private final Map<Key, Trace> traces = new HashMap<>();
  private final Map<Violation, List<Key>> violations = new TreeMap<>();
  private final Set<Key> rejected = new HashSet<>();
  private final Removals removals = new Removals();
  private final ClientChecker client = new ClientChecker(traces, removals, this::report);

  private Checker(Committed committed) {
    this.committed = committed;
  }

  /** The embedded store has no application transactions: pass null for them. */
  static Map<Violation, List<Key>> check(List<Event> ledger, Committed committed) {
    Checker checker = new Checker(committed);
    for (int time = 0; time < ledger.size(); time++) {
      checker.read(ledger.get(time), time);
    }
    checker.batches.values().forEach(checker::checkBatch);
    checker.traces.values().forEach(checker::checkDeliveries);
    checker.traces.values().stream()
        .filter(trace -> trace.key.lane() == Lane.SERIAL || trace.key.lane() == Lane.GROUPED)
        .filter(trace -> trace.batch != null)
        .sorted(Comparator.comparingInt(trace -> trace.firstDelivered))
        .collect(Collectors.groupingBy(trace -> trace.key.lane().group(trace.key.id())))
        .values()
        .forEach(checker::checkOrder);
    checker.client.check();
    return checker.violations;
  }

  private void read(Event event, int time) {
    removals.read(event, batches);
    client.read(event, time);
    switch (event.kind()) {
      case SENDING, SENDING_JOINED, SENDING_DOOMED -> {
        boolean hasRow = committed != null && committed.batches().contains(event.id());
        batches.put(event.id(), new Batch(event, time, hasRow));
      }
      case CONFIRMED -> batches.get(event.id()).confirmed = time;
      case DELIVERED -> trace(event, time).unmarkedDeliveries++;
      case REDELIVERED -> trace(event, time);
      case FINISHED -> {
        if (!hasEffect(event.key()) || effects(event.key()).contains(event.detail())) {
          trace(event, time).lastFinished = time;
          client.finished(event, time);
        }
      }
      case DEAD_LETTER -> {
        if (event.key().isRejected()) {
          rejected.add(event.key());
        } else {
          report(Violation.DEAD_LETTER, event.key());
        }
      }
      default -> {}
    }
  }

  private Trace trace(Event event, int time) {
    return traces.computeIfAbsent(event.key(), key -> new Trace(key, time));
  }

  private void checkBatch(Batch batch) {
    List<Key> keys = batch.keys();
    // A sender that got no answer cannot know the outcome, but it is one for the whole batch.
    boolean anyDelivered = keys.stream().anyMatch(traces::containsKey);
    for (Key key : keys) {
      Trace trace = traces.get(key);
      if (trace != null) {
        trace.batch = batch;
      }
      boolean ended = Trace.isProcessed(trace) || rejected.contains(key);
      Fate fate = removals.fate(key);
      if (batch.isRolledBack() && trace != null) {
        report(Violation.ROLLED_BACK_BUT_DELIVERED, key);
      } else if (fate == Fate.REMOVED && ended) {
        // An attempt that failed, or a stale holder's, leaves a message waiting.
        report(
            key.lane() == Lane.REPLACED
                ? Violation.REPLACED_BUT_DELIVERED
                : Violation.CANCELLED_BUT_DELIVERED,
            key);
      } else if (fate == Fate.KEPT && batch.isStored() && !ended) {
        report(Violation.LOST, key);
      } else if (fate == Fate.KEPT && anyDelivered && trace == null) {
        report(Violation.PART_OF_A_BATCH, key);
      }
    }
  }

  private void checkDeliveries(Trace trace) {
    if (trace.batch == null && trace.key.lane() != Lane.TICK) {
      report(Violation.NEVER_SENT, trace.key);
    }
    if (hasEffect(trace.key)) {
      int effects = effects(trace.key).size();
      boolean needsOne = !trace.key.isRejected() && removals.fate(trace.key) == Fate.KEPT;
      if (effects > 1 || (effects == 0 && needsOne)) {
        report(Violation.EFFECT_NOT_ONCE, trace.key);
      }
    }
    // The second copy of a deduplicated send would show here too.
    if (trace.unmarkedDeliveries > 1) {
      report(Violation.REPEAT_NOT_MARKED, trace.key);
    }
  }

  /** Takes one serial queue or group, in the order of first delivery. */
  private void checkOrder(List<Trace> sequence) {
    Map<Batch, Long> lastOfBatch = new HashMap<>();
    int latestSendBegan = -1;
    Trace previous = null;
    for (Trace trace : sequence) {
      Long neighbour = lastOfBatch.put(trace.batch, trace.key.id());
      if (trace.batch.confirmed < latestSendBegan
          || (neighbour != null && neighbour > trace.key.id())) {
        report(Violation.OUT_OF_ORDER, trace.key);
      }
      if (previous != null && previous.lastFinished > trace.firstDelivered) {
        report(Violation.TWO_IN_FLIGHT, trace.key);
      }
      latestSendBegan = Math.max(latestSendBegan, trace.batch.began);
      previous = trace;
    }
  }

  private boolean hasEffect(Key key) {
    return committed != null && key.lane() != Lane.PLAIN;
  }

  private List<Long> effects(Key key) {
    return committed.effects().getOrDefault(key, List.of());
  }

  private void report(Violation violation, Key key) {
    violations.computeIfAbsent(violation, absent -> new ArrayList<>()).add(key);
  }
}
