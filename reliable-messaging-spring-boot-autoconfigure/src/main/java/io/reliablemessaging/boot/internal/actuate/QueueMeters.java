package io.reliablemessaging.boot.internal.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Fault;
import io.reliablemessaging.internal.store.QueueCounters;
import io.reliablemessaging.internal.store.QueueEntry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The meters. Gauges of the store are the same on every node; counters are this node's own. */
final class QueueMeters implements MeterBinder, AutoCloseable {

  private static final Log log = LogFactory.getLog(QueueMeters.class);
  private static final int MOST_QUEUES = 1000;
  private static final String SECONDS = "seconds";
  private static final List<String> PROBLEMS =
      List.of(
          "no-consumer",
          "producers-blocked",
          "sweeper-behind",
          "transfer-stalled",
          "old-snapshot",
          "polling");

  private final Engine engine;
  private final Readings readings;

  // Guarded by this.
  private final List<Runnable> removals = new ArrayList<>();
  private boolean closed;

  QueueMeters(Engine engine, QueueAdmin admin) {
    this.engine = engine;
    this.readings = new Readings(admin);
  }

  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    for (Gauge.Builder<?> gauge : storeGauges()) {
      Meter meter = gauge.register(registry);
      removals.add(() -> registry.remove(meter));
    }
    var queues = new Queues(registry);
    removals.add(() -> queues.meters.values().forEach(OneQueue::remove));
    update(queues);
    engine.durable().duties().repeat("Adding meters", Duration.ofMillis(500), () -> update(queues));
  }

  private synchronized void update(Queues queues) {
    if (!closed) {
      queues.update();
    }
  }

  /** A gauge holds the node, and a registry may outlive it, as Micrometer's global one does. */
  @Override
  public synchronized void close() {
    closed = true;
    removals.forEach(Runnable::run);
    removals.clear();
  }

  private List<Gauge.Builder<?>> storeGauges() {
    List<Gauge.Builder<?>> gauges = new ArrayList<>();
    gauges.add(store("rm.nodes", "Nodes that hold a lease", all -> all.store().nodes()));
    gauges.add(
        store(
            "rm.sweeper.behind",
            "1 while a sweeper is behind",
            all -> all.sweeper().behind() ? 1 : 0));
    gauges.add(
        store(
            "rm.sweeper.last.deleted",
            "Removed by the last sweep",
            all -> all.sweeper().lastDeleted()));
    gauges.add(
        store(
                "rm.sweeper.last.run",
                "When the last sweep ran, since the epoch",
                QueueMeters::lastRun)
            .baseUnit(SECONDS));
    for (String type :
        Stream.concat(PROBLEMS.stream(), Stream.of(Fault.values()).map(Words::of)).toList()) {
      gauges.add(
          Gauge.builder("rm.problems", () -> readings.problems(type))
              .description("Problems that the health indicator reports")
              .tag("type", type));
    }
    return gauges;
  }

  private Gauge.Builder<?> store(
      String name, String description, ToDoubleFunction<QueueOverview> figure) {
    return Gauge.builder(name, () -> readings.store(figure)).description(description);
  }

  private static double lastRun(QueueOverview overview) {
    Instant lastRun = overview.sweeper().lastRun();
    return lastRun == null ? Double.NaN : lastRun.getEpochSecond();
  }

  /** The queues that have meters in one registry. It never reads the store. */
  private final class Queues {
    private final MeterRegistry registry;
    private final Map<QueueEntry, OneQueue> meters = new HashMap<>();
    private boolean warned;

    Queues(MeterRegistry registry) {
      this.registry = registry;
    }

    void update() {
      for (var entries = meters.entrySet().iterator(); entries.hasNext(); ) {
        var queue = entries.next();
        if (queue.getValue().isOutdated()) {
          queue.getValue().remove();
          entries.remove();
        }
      }
      for (QueueEntry queue : engine.catalog().known()) {
        if (!StoreAdmin.isListed(queue) || meters.containsKey(queue)) {
          continue;
        }
        if (meters.size() < MOST_QUEUES) {
          meters.put(queue, new OneQueue(registry, queue).register());
        } else if (!warned) {
          warned = true;
          log.warn("Only %d queues get meters. The endpoint shows all.".formatted(MOST_QUEUES));
        }
      }
    }
  }

  private final class OneQueue {
    private final MeterRegistry registry;
    private final QueueEntry queue;
    private final QueueKind kind;
    private final Tags tags;
    private final List<Meter> meters = new ArrayList<>();

    OneQueue(MeterRegistry registry, QueueEntry queue) {
      this.registry = registry;
      this.queue = queue;
      this.kind = queue.policy().kind();
      this.tags = Tags.of("queue", queue.name(), "kind", Words.of(kind));
    }

    /** Another node may give the queue a new kind, and a meter's tags cannot change. */
    boolean isOutdated() {
      return !StoreAdmin.isListed(queue) || queue.policy().kind() != kind;
    }

    void remove() {
      meters.forEach(registry::remove);
    }

    OneQueue register() {
      count("pending", QueueStatus::pending);
      count("delayed", QueueStatus::delayed);
      count("in-flight", QueueStatus::inFlight);
      count("delete-pending", QueueStatus::deletePending);
      age("pending", QueueStatus::oldestPendingSeconds);
      age("in-flight", QueueStatus::oldestInFlightSeconds);
      add(
          status(
              "rm.queue.dead.letters", "Dead letters that wait", exact(QueueStatus::deadLetters)));
      add(status("rm.queue.consumers", "Consumers on all nodes", QueueStatus::consumers));
      add(status("rm.queue.paused", "Paused flows", status -> status.paused().size()));
      if (kind == QueueKind.TRANSFER) {
        add(
            status("rm.transfer.lag", "How long a message has waited", QueueStatus::lagSeconds)
                .baseUnit(SECONDS));
      }
      QueueCounters counters = queue.counters();
      add(
          Gauge.builder("rm.producers.blocked", counters::blockedProducers)
              .description("Sends on this node that wait for room"));
      counter("rm.messages.sent", "Committed sends", counters.sent());
      counter("rm.messages.acknowledged", "Committed acknowledgements", counters.acknowledged());
      counter("rm.messages.redelivered", "Deliveries that failed", counters.redelivered());
      counter("rm.messages.dead.lettered", "Messages given up", counters.deadLettered());
      counter("rm.messages.async.failed", "Failed asynchronous sends", counters.failedAsyncSends());
      return this;
    }

    private void count(String state, ToDoubleFunction<QueueStatus> figure) {
      add(
          status("rm.queue.messages", "Messages in the store", exact(figure))
              .tag("state", state)
              .baseUnit(BaseUnits.MESSAGES));
    }

    /** A lower bound would look like a backlog that has shrunk. */
    private static ToDoubleFunction<QueueStatus> exact(ToDoubleFunction<QueueStatus> count) {
      return status -> status.countedAt() == null ? Double.NaN : count.applyAsDouble(status);
    }

    private void age(String state, ToDoubleFunction<QueueStatus> figure) {
      add(
          status("rm.queue.oldest", "Age of the oldest message", figure)
              .tag("state", state)
              .baseUnit(SECONDS));
    }

    private Gauge.Builder<?> status(
        String name, String description, ToDoubleFunction<QueueStatus> figure) {
      return Gauge.builder(name, () -> readings.queue(queue.name(), figure))
          .description(description);
    }

    private void add(Gauge.Builder<?> gauge) {
      meters.add(gauge.tags(tags).register(registry));
    }

    private void counter(String name, String description, LongAdder total) {
      meters.add(
          FunctionCounter.builder(name, total, LongAdder::sum)
              .description(description)
              .tags(tags)
              .register(registry));
    }
  }
}
