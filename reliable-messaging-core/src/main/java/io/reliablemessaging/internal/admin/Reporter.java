package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.QueueCounters;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Keeps this node's report, and stores it for the other nodes when it has changed. */
final class Reporter {

  /** Rates are taken over this many samples. */
  private static final int WINDOW = 4;

  private final Engine engine;
  private final NodeStore nodes;
  private final Clock clock;

  // Only the sampling thread uses these.
  private final Deque<Sample> samples = new ArrayDeque<>();
  private NodeReport stored = NodeReport.EMPTY;
  private long storedAs;

  private volatile Map<Long, Activity> rates = Map.of();

  private record Totals(long sent, long acknowledged, long redelivered) {
    static final Totals NONE = new Totals(0, 0, 0);
  }

  private record Sample(long nanos, Map<Long, Totals> totals) {}

  Reporter(Engine engine) {
    this.engine = engine;
    this.nodes = engine.store().nodes();
    this.clock = engine.clock();
    samples.add(new Sample(clock.nanos(), Map.of()));
  }

  NodeReport current() {
    Map<Long, Activity> queues = new HashMap<>(rates);
    for (QueueEntry queue : engine.catalog().known()) {
      QueueCounters counters = queue.counters();
      var now =
          new Activity(counters.consumers().get(), counters.blockedProducers().get(), 0, 0, 0);
      if (!now.equals(Activity.NONE) && StoreAdmin.isListed(queue)) {
        queues.merge(queue.id(), now, Activity::plus);
      }
    }
    return new NodeReport(queues, engine.listeners().all(), engine.sweeper().status());
  }

  /** Asks the store, every time. */
  Cluster cluster() {
    List<Cluster.Member> members = new ArrayList<>();
    nodes
        .reports()
        .forEach(
            (node, bytes) -> {
              NodeReport report =
                  node.id() == engine.lease().owner()
                      ? current()
                      : bytes.length == 0 ? NodeReport.EMPTY : NodeReport.decode(bytes);
              members.add(new Cluster.Member(node.id(), node.host(), node.startedAt(), report));
            });
    return new Cluster(members);
  }

  void sampleAndStore() {
    sample();
    if (engine.store().messages().isExclusive()) {
      return;
    }
    NodeReport report = current();
    long owner = engine.lease().owner();
    if (!report.tellsNoMoreThan(owner == storedAs ? stored : NodeReport.EMPTY)) {
      nodes.report(owner, report.encode());
      stored = report;
      storedAs = owner;
    }
  }

  private void sample() {
    Sample oldest = samples.size() < WINDOW ? samples.getFirst() : samples.removeFirst();
    var sample = new Sample(clock.nanos(), new HashMap<>());
    double seconds = Math.max(1, (sample.nanos - oldest.nanos) / 1e9);
    Map<Long, Activity> measured = new HashMap<>();
    for (QueueEntry queue : engine.catalog().known()) {
      QueueCounters counters = queue.counters();
      var now =
          new Totals(
              counters.sent().sum(), counters.acknowledged().sum(), counters.redelivered().sum());
      Totals before = oldest.totals.getOrDefault(queue.id(), Totals.NONE);
      sample.totals.put(queue.id(), now);
      if (!now.equals(before) && StoreAdmin.isListed(queue)) {
        measured.put(
            queue.id(),
            new Activity(
                0,
                0,
                (now.sent - before.sent) / seconds,
                (now.acknowledged - before.acknowledged) / seconds,
                (now.redelivered - before.redelivered) / seconds));
      }
    }
    samples.add(sample);
    rates = measured;
  }
}
