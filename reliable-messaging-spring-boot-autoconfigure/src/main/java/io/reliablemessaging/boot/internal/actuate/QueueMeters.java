package io.reliablemessaging.boot.internal.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.QueueState;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.admin.ProblemType;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Fault;
import io.reliablemessaging.internal.store.QueueCounters;
import io.reliablemessaging.internal.store.QueueEntry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The meters. Gauges of the store are the same on every node; counters are this node's own. */
final class QueueMeters implements MeterBinder, AutoCloseable {

  private static final Log log = LogFactory.getLog(QueueMeters.class);
  private static final int MOST_QUEUES = 1000;

  private final Engine engine;
  private final Readings readings;
  private final Tags tags;

  // Guarded by this.
  private final List<Runnable> removals = new ArrayList<>();
  private boolean closed;
  private boolean warned;

  /** A queue that another node gives a new kind gets new meters, since tags cannot change. */
  private record Tagged(QueueEntry queue, QueueKind kind) {}

  QueueMeters(Engine engine, QueueAdmin admin) {
    String shard = engine.shard();
    this.tags = shard == null ? Tags.empty() : Tags.of("shard", shard);
    this.engine = engine;
    this.readings = new Readings(admin, engine.clock());
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    engine.durable().duties().repeat("Adding meters", Duration.ofMillis(500), register(registry));
  }

  /** Returns what keeps the meters in step with the queues. */
  synchronized Runnable register(MeterRegistry registry) {
    Map<Tagged, Group> queues = new HashMap<>();
    removals.add(ofStore(registry)::remove);
    removals.add(() -> queues.values().forEach(Group::remove));
    Runnable update = () -> update(registry, queues);
    update.run();
    return update;
  }

  /** Follows the queues that this node knows, and never reads the store. */
  private synchronized void update(MeterRegistry registry, Map<Tagged, Group> queues) {
    if (closed) {
      return;
    }
    Set<Tagged> listed =
        engine.catalog().known().stream()
            .filter(StoreAdmin::isListed)
            .map(queue -> new Tagged(queue, queue.policy().kind()))
            .collect(Collectors.toSet());
    Map<Tagged, Group> gone = new HashMap<>(queues);
    gone.keySet().removeAll(listed);
    gone.values().forEach(Group::remove);
    queues.keySet().retainAll(listed);
    listed.stream()
        .filter(one -> !queues.containsKey(one))
        .limit(MOST_QUEUES - queues.size())
        .forEach(one -> queues.put(one, ofQueue(registry, one.queue, one.kind)));
    if (listed.size() > MOST_QUEUES && !warned) {
      warned = true;
      log.warn("Only %d queues get meters. The endpoint shows all.".formatted(MOST_QUEUES));
    }
  }

  /** A gauge holds the node, and a registry may outlive it, as Micrometer's global one does. */
  @Override
  public synchronized void close() {
    closed = true;
    removals.forEach(Runnable::run);
    removals.clear();
  }

  private Group ofStore(MeterRegistry registry) {
    var group = new Group(registry, tags, new ArrayList<>());
    group.gauge("rm.nodes", "Nodes that hold a lease", readings.store(all -> all.store().nodes()));
    var behind = readings.store(all -> all.sweeper().behind() ? 1 : 0);
    group.gauge("rm.sweeper.behind", "1 while a sweeper is behind", behind);
    var deleted = readings.store(all -> all.sweeper().lastDeleted());
    group.gauge("rm.sweeper.last.deleted", "Removed by the last sweep", deleted);
    var lastRun = readings.store(QueueMeters::lastRun);
    group.seconds("rm.sweeper.last.run", "When the last sweep ran, since the epoch", lastRun);
    var types = Stream.<Enum<?>>concat(Stream.of(ProblemType.values()), Stream.of(Fault.values()));
    for (String type : types.map(Words::of).toList()) {
      group
          .with("type", type)
          .gauge(
              "rm.problems", "Problems that the health indicator reports", readings.problems(type));
    }
    return group;
  }

  private static double lastRun(QueueOverview overview) {
    Instant lastRun = overview.sweeper().lastRun();
    return lastRun == null ? Double.NaN : lastRun.getEpochSecond();
  }

  private Group ofQueue(MeterRegistry registry, QueueEntry queue, QueueKind kind) {
    String name = queue.name();
    var group =
        new Group(registry, tags.and("queue", name, "kind", Words.of(kind)), new ArrayList<>());
    count(group, name, "pending", QueueStatus::pending);
    count(group, name, "delayed", QueueStatus::delayed);
    count(group, name, "in-flight", QueueStatus::inFlight);
    count(group, name, "delete-pending", QueueStatus::deletePending);
    age(group, name, "pending", QueueStatus::oldestPendingSeconds);
    age(group, name, "in-flight", QueueStatus::oldestInFlightSeconds);
    var deadLetters = readings.count(name, QueueStatus::deadLetters);
    group.gauge("rm.queue.dead.letters", "Dead letters that wait", deadLetters);
    var consumers = readings.queue(name, QueueStatus::consumers);
    group.gauge("rm.queue.consumers", "Consumers on all nodes", consumers);
    group.gauge(
        "rm.queue.paused", "Paused flows", readings.queue(name, all -> all.paused().size()));
    for (QueueState state : EnumSet.range(QueueState.STALLED, QueueState.SLOW)) {
      var holds = readings.queue(name, status -> status.state() == state ? 1 : 0);
      group
          .with("state", Words.of(state))
          .gauge("rm.queue.state", "1 while it is in this state", holds);
    }
    if (kind == QueueKind.TRANSFER || kind == QueueKind.RELAY) {
      var lag = readings.queue(name, QueueStatus::lagSeconds);
      group.seconds("rm.transfer.lag", "How long a message has waited", lag);
    }
    QueueCounters own = queue.counters();
    group.gauge(
        "rm.producers.blocked", "Sends on this node that wait for room", own::blockedProducers);
    group.counter("rm.messages.sent", "Committed sends", own.sent());
    group.counter("rm.messages.acknowledged", "Committed acknowledgements", own.acknowledged());
    group.counter("rm.messages.redelivered", "Deliveries that failed", own.redelivered());
    group.counter("rm.messages.dead.lettered", "Messages given up", own.deadLettered());
    group.counter("rm.messages.async.failed", "Failed asynchronous sends", own.failedAsyncSends());
    return group;
  }

  private void count(Group group, String queue, String state, ToDoubleFunction<QueueStatus> count) {
    var value = readings.count(queue, count);
    group
        .with("state", state)
        .gauge("rm.queue.messages", "Messages in the store", "messages", value);
  }

  private void age(Group group, String queue, String state, ToDoubleFunction<QueueStatus> age) {
    var value = readings.queue(queue, age);
    group.with("state", state).seconds("rm.queue.oldest", "Age of the oldest message", value);
  }

  /** Meters that share tags, and are removed together. */
  private record Group(MeterRegistry registry, Tags tags, List<Meter> meters) {

    Group with(String tag, String value) {
      return new Group(registry, tags.and(tag, value), meters);
    }

    void gauge(String name, String description, Supplier<Number> value) {
      gauge(name, description, null, value);
    }

    void seconds(String name, String description, Supplier<Number> value) {
      gauge(name, description, "seconds", value);
    }

    void gauge(String name, String description, @Nullable String unit, Supplier<Number> value) {
      var gauge = Gauge.builder(name, value).description(description).baseUnit(unit);
      meters.add(gauge.tags(tags).register(registry));
    }

    void counter(String name, String description, LongAdder total) {
      var counter = FunctionCounter.builder(name, total, LongAdder::sum).description(description);
      meters.add(counter.tags(tags).register(registry));
    }

    void remove() {
      meters.forEach(registry::remove);
    }
  }
}
