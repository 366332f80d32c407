package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.Diagnosis.Problem;
import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Fault;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds what needs an operator's attention. */
final class Doctor {

  private final Engine engine;
  private final DurableStore store;
  private final Census census;
  private final Duration tolerance;

  /** When each holder of a snapshot was first seen, for those whose age the server hides. */
  private volatile Map<String, Long> snapshotsSeen = Map.of();

  /** {@code tolerance} is how long a snapshot may be held. */
  Doctor(Engine engine, Census census, Duration tolerance) {
    this.engine = engine;
    this.store = engine.store();
    this.census = census;
    this.tolerance = tolerance;
  }

  /** If a store that has faults cannot be read, the diagnosis holds only those. */
  Diagnosis diagnose(List<QueueEntry> queues, Supplier<Cluster> cluster) {
    List<Problem> faults = new ArrayList<>(Stream.ofNullable(store.fault()).toList());
    for (String queue : engine.durable().consumers().failingQueues()) {
      faults.add(
          Fault.CLAIMS_FAILING.problem(
              queue, "Messages cannot be taken from the store. The log has the cause."));
    }
    try {
      return diagnose(queues, cluster.get(), faults);
    } catch (StoreException e) {
      if (faults.isEmpty()) {
        throw e;
      }
      return new Diagnosis(store.type(), faults, wakeUps(), List.of(), Map.of());
    }
  }

  Diagnosis diagnose(List<QueueEntry> queues, Cluster cluster, List<Problem> faults) {
    List<Problem> problems = new ArrayList<>(faults);
    if (cluster.sweeper().behind()) {
      problems.add(ProblemType.SWEEPER_BEHIND.on(null));
    }
    findOldSnapshot(problems);
    if (store.nodes().hasWakeUps() && !store.nodes().isListening()) {
      problems.add(ProblemType.POLLING.on(null));
    }
    Map<String, Diagnosis.Traffic> traffic = new TreeMap<>();
    for (QueueEntry queue : queues) {
      Activity activity = cluster.activity(queue);
      int blocked = activity.blockedProducers();
      if (blocked + activity.sends() + activity.acknowledgements() + activity.redeliveries() > 0) {
        traffic.put(
            queue.name(),
            new Diagnosis.Traffic(
                activity.sends(), activity.acknowledgements(), activity.redeliveries(), blocked));
      }
      if (blocked > 0) {
        problems.add(ProblemType.PRODUCERS_BLOCKED.on(queue.name()));
      }
    }
    problems.addAll(census.problems(queues, cluster));
    return new Diagnosis(
        store.type(), problems, wakeUps(), cluster.nodes(engine.lease().owner()), traffic);
  }

  private void findOldSnapshot(List<Problem> problems) {
    long now = engine.now();
    Map<String, Long> seen = new HashMap<>();
    String oldest = null;
    long oldestSince = now - tolerance.toMillis();
    for (DurableStore.Snapshot snapshot : store.snapshots()) {
      String key = snapshot.holder() + " " + snapshot.horizon();
      long since = Math.min(snapshotsSeen.getOrDefault(key, now), now - snapshot.millis());
      seen.put(key, since);
      if (since < oldestSince) {
        oldest = snapshot.holder();
        oldestSince = since;
      }
    }
    snapshotsSeen = seen;
    if (oldest != null) {
      problems.add(ProblemType.OLD_SNAPSHOT.on(null, oldest, (now - oldestSince) / 1000));
    }
  }

  private String wakeUps() {
    if (store.messages().isExclusive()) {
      return "in-process";
    }
    return store.nodes().isListening() ? "notifications" : "polling";
  }
}
