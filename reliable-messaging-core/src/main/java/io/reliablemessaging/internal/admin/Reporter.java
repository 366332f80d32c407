package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.NodeStore.Node;
import io.reliablemessaging.internal.store.QueueCounters;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** Keeps this node's report, and stores it for the other nodes when it has changed. */
final class Reporter {

  /** Rates are taken over this many samples. */
  private static final int WINDOW = 4;

  private final Engine engine;

  // Only the sampling thread uses these.
  private final Deque<Sample> samples = new ArrayDeque<>();
  private NodeReport stored = NodeReport.EMPTY;
  private long storedAs;

  private volatile Map<Long, Activity> rates = Map.of();

  /** In place of rates, its activities hold the totals since the node started. */
  private record Sample(long nanos, Map<Long, Activity> totals) {}

  Reporter(Engine engine) {
    this.engine = engine;
    samples.add(new Sample(engine.clock().nanos(), Map.of()));
  }

  private NodeReport current() {
    Map<Long, Activity> queues = new HashMap<>();
    for (QueueEntry queue : engine.catalog().known()) {
      QueueCounters counters = queue.counters();
      Activity now =
          new Activity(queue.consumers().get(), counters.blockedProducers().get(), 0, 0, 0)
              .plus(rates.getOrDefault(queue.id(), Activity.NONE));
      if (!now.equals(Activity.NONE) && StoreAdmin.isListed(queue)) {
        queues.put(queue.id(), now);
      }
    }
    return new NodeReport(queues, engine.listeners().all(), engine.sweeper().status());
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
    var sample = new Sample(engine.clock().nanos(), new HashMap<>());
    double seconds = Math.max(1, (sample.nanos - oldest.nanos) / 1e9);
    Map<Long, Activity> measured = new HashMap<>();
    for (QueueEntry queue : engine.catalog().known()) {
      QueueCounters sums = queue.counters();
      var now =
          new Activity(
              0, 0, sums.sent().sum(), sums.acknowledged().sum(), sums.redelivered().sum());
      Activity before = oldest.totals.getOrDefault(queue.id(), Activity.NONE);
      sample.totals.put(queue.id(), now);
      measured.put(queue.id(), now.ratesSince(before, seconds));
    }
    samples.add(sample);
    rates = measured;
  }
}
