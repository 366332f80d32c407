package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.admin.NodeReport.Lately;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.NodeStore.Node;
import io.reliablemessaging.internal.store.QueueCounters;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Keeps this node's report, and stores it for the other nodes when it has changed. */
final class Reporter {

  /** Rates are taken over this many samples. */
  private static final int WINDOW = 4;

  /**
   * The start of the last minute moves in steps, so that a node which falls idle seldom reports.
   */
  private static final long STEP_NANOS = TimeUnit.SECONDS.toNanos(10);

  private static final int STEPS = 7;

  private final Engine engine;

  // Only the sampling thread uses these.
  private final Deque<Sample> samples = new ArrayDeque<>();
  private final Deque<Sample> steps = new ArrayDeque<>();
  private NodeReport stored = NodeReport.EMPTY;
  private long storedAs;

  private volatile Map<Long, Activity> rates = Map.of();
  private volatile Map<Long, Lately> aMinuteAgo = Map.of();
  private volatile Map<Long, Lately> secondsAgo = Map.of();

  /** In place of rates, its activities hold the totals since the node started. */
  private record Sample(long nanos, Map<Long, Activity> totals, Map<Long, Lately> outcomes) {}

  Reporter(Engine engine) {
    this.engine = engine;
    samples.add(new Sample(engine.clock().nanos(), Map.of(), Map.of()));
    steps.addAll(samples);
  }

  private NodeReport current() {
    Map<Long, Activity> queues = new HashMap<>();
    Map<Long, Lately> lately = new HashMap<>();
    for (QueueEntry queue : engine.catalog().known()) {
      QueueCounters counters = queue.counters();
      Activity now =
          new Activity(queue.consumers().get(), counters.blockedProducers().get(), 0, 0, 0)
              .plus(rates.getOrDefault(queue.id(), Activity.NONE));
      if (!now.equals(Activity.NONE) && StoreAdmin.isListed(queue)) {
        queues.put(queue.id(), now);
      }
      Lately own = lately(queue);
      if (!own.equals(Lately.NONE) && StoreAdmin.isListed(queue)) {
        lately.put(queue.id(), own);
      }
    }
    return new NodeReport(queues, engine.listeners().all(), engine.sweeper().status(), lately);
  }

  private static Lately outcomes(QueueEntry queue) {
    QueueCounters sums = queue.counters();
    return new Lately(sums.failed().sum(), sums.acknowledged().sum(), sums.refused().sum());
  }

  /** A queue that was deleted and made again may count from 0. */
  private Lately lately(QueueEntry queue) {
    Lately now = outcomes(queue);
    Lately minute = aMinuteAgo.getOrDefault(queue.id(), Lately.NONE);
    return new Lately(
        Math.max(0, now.failures() - minute.failures()),
        Math.max(0, now.successes() - minute.successes()),
        Math.max(0, now.refusals() - secondsAgo.getOrDefault(queue.id(), Lately.NONE).refusals()));
  }

  /** Reads the other nodes' reports from the store, every time. */
  Cluster cluster() {
    Map<Node, NodeReport> reports = new HashMap<>();
    for (Map.Entry<Node, byte[]> node : engine.store().nodes().reports().entrySet()) {
      boolean self = node.getKey().id() == engine.lease().owner();
      reports.put(node.getKey(), self ? current() : NodeReport.decode(node.getValue()));
    }
    return new Cluster(reports);
  }

  void sampleAndStore() {
    sample();
    if (engine.store().messages().isExclusive()) {
      return;
    }
    NodeReport report = current();
    long owner = engine.lease().owner();
    if (!report.tellsNoMoreThan(owner == storedAs ? stored : NodeReport.EMPTY)) {
      engine.store().nodes().report(owner, report.encode());
      stored = report;
      storedAs = owner;
    }
  }

  private void sample() {
    Sample oldest = samples.size() < WINDOW ? samples.getFirst() : samples.removeFirst();
    var sample = new Sample(engine.clock().nanos(), new HashMap<>(), new HashMap<>());
    double seconds = Math.max(1, (sample.nanos - oldest.nanos) / 1e9);
    Map<Long, Activity> measured = new HashMap<>();
    for (QueueEntry queue : engine.catalog().known()) {
      QueueCounters sums = queue.counters();
      var now =
          new Activity(
              0, 0, sums.sent().sum(), sums.acknowledged().sum(), sums.redelivered().sum());
      Activity before = oldest.totals.getOrDefault(queue.id(), Activity.NONE);
      sample.totals.put(queue.id(), now);
      sample.outcomes.put(queue.id(), outcomes(queue));
      measured.put(queue.id(), now.ratesSince(before, seconds));
    }
    samples.add(sample);
    rates = measured;
    secondsAgo = oldest.outcomes;
    if (sample.nanos - steps.getLast().nanos >= STEP_NANOS) {
      steps.add(sample);
      steps.removeIf(step -> sample.nanos - step.nanos >= STEPS * STEP_NANOS);
      aMinuteAgo = steps.getFirst().outcomes;
    }
  }
}
