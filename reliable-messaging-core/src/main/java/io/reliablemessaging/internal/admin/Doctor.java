package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.Diagnosis.Problem;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.NodeConnection;
import io.reliablemessaging.internal.store.PostgresSnapshots;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.StoreHealth;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Finds what needs an operator's attention. */
final class Doctor {

  static final String NO_CONSUMER = "no-consumer";
  static final String OLD_SNAPSHOT = "old-snapshot";
  static final String POLLING = "polling";

  private final Engine engine;
  private final Database database;
  private final Census census;
  private final Duration patience;

  /** When each holder of a snapshot was first seen, for those whose age the server hides. */
  private volatile Map<String, Long> snapshotsSeen = Map.of();

  /** {@code patience} is how long a snapshot may be held and a transfer may make no progress. */
  Doctor(Engine engine, Census census, Duration patience) {
    this.engine = engine;
    this.database = engine.durable().database();
    this.census = census;
    this.patience = patience;
  }

  /** A store with faults may fail any look at it, and then they are all that can be told. */
  Diagnosis diagnose(List<QueueEntry> queues, Supplier<Cluster> cluster) {
    List<Problem> faults = StoreHealth.faults(database);
    try {
      return diagnose(queues, cluster.get(), faults);
    } catch (StoreException e) {
      if (faults.isEmpty()) {
        throw e;
      }
      return new Diagnosis(database.type(), faults, wakeUps(), List.of(), Map.of());
    }
  }

  Diagnosis diagnose(List<QueueEntry> queues, Cluster cluster, List<Problem> faults) {
    List<Problem> problems = new ArrayList<>(faults);
    if (cluster.sweeper().behind()) {
      problems.add(
          new Problem(
              "sweeper-behind",
              null,
              "The sweeper is behind, so delivered messages pile up. The log has the cause."));
    }
    if (PostgresSnapshots.appliesTo(database)) {
      findOldSnapshot(problems);
      if (wakeUps().equals(POLLING)) {
        problems.add(
            new Problem(
                POLLING,
                null,
                "Notifications do not reach this node, as behind a transaction pooler. It finds"
                    + " other nodes' messages by polling, up to rm.store.poll-interval later."));
      }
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
        problems.add(
            new Problem(
                "producers-blocked",
                queue.name(),
                "Producers wait for room. Consume faster, or raise max-messages or max-bytes."));
      }
    }
    findStandstills(queues, cluster, problems);
    return new Diagnosis(database.type(), problems, wakeUps(), nodes(cluster), traffic);
  }

  private void findStandstills(List<QueueEntry> queues, Cluster cluster, List<Problem> problems) {
    List<QueueEntry> suspects = queues.stream().filter(queue -> isStill(queue, cluster)).toList();
    for (QueueStatus queue : census.of(suspects, cluster)) {
      if (!queue.kind().equals(Words.of(QueueKind.TRANSFER))) {
        if (queue.pending() > 0) {
          problems.add(
              new Problem(NO_CONSUMER, queue.name(), "Messages wait, and no node has a consumer."));
        }
      } else if (queue.lagSeconds() * 1000 > patience.toMillis()) {
        problems.add(
            new Problem(
                "transfer-stalled",
                queue.name(),
                "Nothing reaches the target. The forwarding node's log has the cause."));
      }
    }
  }

  /** Whether nothing takes messages from a queue that ought to be emptied. */
  private static boolean isStill(QueueEntry queue, Cluster cluster) {
    Activity activity = cluster.activity(queue);
    return activity.acknowledgements() == 0
        && switch (queue.policy().kind()) {
          case TRANSFER -> !queue.isPaused(QueueFlow.TRANSFER_OUT);
          case DEAD_LETTER, SHARED_SEND -> false;
          default -> activity.consumers() == 0;
        };
  }

  private void findOldSnapshot(List<Problem> problems) {
    long now = database.now();
    Map<String, Long> seen = new HashMap<>();
    String oldest = null;
    long oldestSince = now - patience.toMillis();
    for (PostgresSnapshots.Holder holder : database.read(PostgresSnapshots::holders)) {
      String key = holder.name() + " " + holder.horizon();
      long since = Math.min(snapshotsSeen.getOrDefault(key, now), now - holder.millis());
      seen.put(key, since);
      if (since < oldestSince) {
        oldest = holder.name();
        oldestSince = since;
      }
    }
    snapshotsSeen = seen;
    if (oldest != null) {
      problems.add(
          new Problem(
              OLD_SNAPSHOT,
              null,
              "The %s has kept vacuum from removing deleted messages for %d s. End it if you can."
                  .formatted(oldest, (now - oldestSince) / 1000)));
    }
  }

  private String wakeUps() {
    NodeConnection connection = database.nodeConnection();
    if (connection == null) {
      return "in-process";
    }
    return connection.isListening() ? "notifications" : POLLING;
  }

  private List<Diagnosis.Node> nodes(Cluster cluster) {
    return cluster.members().stream()
        .sorted(Comparator.comparing(Cluster.Member::host))
        .map(
            node ->
                new Diagnosis.Node(
                    Long.toString(node.id()),
                    node.host(),
                    Instant.ofEpochMilli(node.startedAt()),
                    node.consumers(),
                    node.id() == engine.lease().owner()))
        .toList();
  }
}
