package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Key;
import io.reliablemessaging.system.Event.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
    TWO_IN_FLIGHT
  }

  private static final int NEVER = Integer.MAX_VALUE;

  private final Committed committed;
  private final Map<Long, Batch> batches = new HashMap<>();
  private final Map<Key, Trace> traces = new HashMap<>();
  private final Map<Violation, List<Key>> violations = new TreeMap<>();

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
    return checker.violations;
  }

  private void read(Event event, int time) {
    switch (event.kind()) {
      case SENDING, SENDING_JOINED, SENDING_DOOMED ->
          batches.put(event.id(), new Batch(event, time));
      case CONFIRMED -> batches.get(event.id()).confirmed = time;
      case DELIVERED -> trace(event, time).unmarkedDeliveries++;
      case REDELIVERED -> trace(event, time);
      case FINISHED -> {
        if (!hasEffect(event.key()) || effects(event.key()).contains(event.detail())) {
          trace(event, time).lastFinished = time;
        }
      }
      case DEAD_LETTER -> report(Violation.DEAD_LETTER, event.key());
      default -> {}
    }
  }

  private Trace trace(Event event, int time) {
    return traces.computeIfAbsent(event.key(), key -> new Trace(key, time));
  }

  private void checkBatch(Batch batch) {
    Event send = batch.send;
    boolean joined = send.kind() == Kind.SENDING_JOINED;
    boolean hasRow = committed != null && committed.batches().contains(send.id());
    boolean stored = batch.confirmed != NEVER || hasRow;
    boolean rolledBack = send.kind() == Kind.SENDING_DOOMED || (joined && !hasRow);
    List<Key> keys = batch.keys();
    // A sender that got no answer cannot know the outcome, but it is one for the whole batch.
    boolean anyDelivered = keys.stream().anyMatch(traces::containsKey);
    for (Key key : keys) {
      Trace trace = traces.get(key);
      if (trace != null) {
        trace.batch = batch;
      }
      if (rolledBack && trace != null) {
        report(Violation.ROLLED_BACK_BUT_DELIVERED, key);
      } else if (stored && (trace == null || trace.lastFinished == NEVER)) {
        report(Violation.LOST, key);
      } else if (anyDelivered && trace == null) {
        report(Violation.PART_OF_A_BATCH, key);
      }
    }
  }

  private void checkDeliveries(Trace trace) {
    if (trace.batch == null) {
      report(Violation.NEVER_SENT, trace.key);
    }
    if (hasEffect(trace.key) && effects(trace.key).size() != 1) {
      report(Violation.EFFECT_NOT_ONCE, trace.key);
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

  private static final class Batch {
    final Event send;
    final int began;
    int confirmed = NEVER;

    Batch(Event send, int began) {
      this.send = send;
      this.began = began;
    }

    List<Key> keys() {
      List<Key> keys = new ArrayList<>();
      for (long id = send.id(); id < send.id() + send.detail(); id++) {
        keys.add(new Key(send.lane(), id));
        if (send.lane() == Lane.EFFECT) {
          keys.add(new Key(Lane.FOLLOW_UP, id));
        }
      }
      return keys;
    }
  }

  /** What listeners saw of one message. */
  private static final class Trace {
    final Key key;
    final int firstDelivered;
    Batch batch;
    int unmarkedDeliveries;

    /** Of an attempt that counts: a stale owner may finish late, so long as it cannot commit. */
    int lastFinished = NEVER;

    Trace(Key key, int firstDelivered) {
      this.key = key;
      this.firstDelivered = firstDelivered;
    }
  }
}
