package io.reliablemessaging.system;

import io.reliablemessaging.system.Checker.Violation;
import io.reliablemessaging.system.Event.Key;
import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.Removals.Fate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** The part of the {@link Checker} for schedules, fan-outs and tenants. */
final class ClientChecker {

  /** A listener's call that counts. Its message was claimed throughout. */
  private record Call(Key key, int began, int finished) {}

  private final Map<Key, Trace> traces;
  private final Removals removals;
  private final BiConsumer<Violation, Key> report;
  private final List<Event> partCounts = new ArrayList<>();
  private final Map<Long, Integer> attemptsBegan = new HashMap<>();
  private final List<Call> tenantCalls = new ArrayList<>();
  private long firstTick = Long.MAX_VALUE;
  private long lastTick;

  ClientChecker(Map<Key, Trace> traces, Removals removals, BiConsumer<Violation, Key> report) {
    this.traces = traces;
    this.removals = removals;
    this.report = report;
  }

  void read(Event event, int time) {
    if (event.kind() == Kind.PARTS || event.kind() == Kind.FAILED_PARTS) {
      partCounts.add(event);
    } else if (event.kind() == Kind.SCHEDULED) {
      firstTick = Math.min(firstTick, event.id());
    } else if (event.isDelivery() && event.lane() == Lane.TICK) {
      firstTick = Math.min(firstTick, event.id());
      lastTick = Math.max(lastTick, event.id());
    } else if (event.isDelivery() && event.lane() == Lane.TENANTS) {
      attemptsBegan.put(event.detail(), time);
    }
  }

  /** Is told only of attempts that count, so a frozen or killed holder takes up no place. */
  void finished(Event event, int time) {
    if (event.lane() == Lane.TENANTS) {
      tenantCalls.add(new Call(event.key(), attemptsBegan.get(event.detail()), time));
    }
  }

  /** The traces must have their batches by now. */
  void check() {
    checkTicks();
    traces.values().stream()
        .filter(trace -> trace.key.lane() == Lane.FAN_OUT)
        .forEach(this::checkPartsCameFirst);
    partCounts.forEach(this::checkPartCount);
    checkTenants();
  }

  private void checkTicks() {
    for (long second = firstTick; second <= lastTick; second++) {
      Key tick = new Key(Lane.TICK, second);
      if (!Trace.isProcessed(traces.get(tick))) {
        report.accept(Violation.TICK_MISSING, tick);
      }
    }
  }

  private void checkPartsCameFirst(Trace fanOut) {
    if (parts(fanOut).stream().anyMatch(part -> earliestEnd(part) > fanOut.firstDelivered)) {
      report.accept(Violation.FAN_OUT_EARLY, fanOut.key);
    }
  }

  private int earliestEnd(Key part) {
    Trace trace = traces.get(part);
    if (Trace.isProcessed(trace)) {
      return trace.lastFinished;
    }
    return Math.min(
        trace != null && part.isRejected() ? trace.firstDelivered : Trace.NEVER,
        removals.fate(part) == Fate.KEPT ? Trace.NEVER : removals.began(part));
  }

  private void checkPartCount(Event count) {
    long expected =
        parts(traces.get(count.key())).stream()
            .filter(part -> count.kind() == Kind.PARTS || !Trace.isProcessed(traces.get(part)))
            .count();
    if (count.detail() != expected) {
      report.accept(Violation.PARTS_MISCOUNTED, count.key());
    }
  }

  private static List<Key> parts(Trace fanOut) {
    return fanOut.batch == null ? List.of() : fanOut.batch.keys().stream().skip(1).toList();
  }

  private void checkTenants() {
    Map<String, List<Call>> running = new HashMap<>();
    tenantCalls.sort(Comparator.comparingInt(Call::began));
    for (Call call : tenantCalls) {
      List<Call> own =
          running.computeIfAbsent(Lane.tenant(call.key.id()), any -> new ArrayList<>());
      own.removeIf(earlier -> earlier.finished < call.began);
      own.add(call);
      if (own.size() > Lane.TENANT_LIMIT) {
        report.accept(Violation.TENANT_OVER_LIMIT, call.key);
      }
    }
  }
}
