package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.Nodes;
import io.reliablemessaging.internal.store.QueueRow;
import io.reliablemessaging.internal.store.State;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Brings every queue's stored settings in line with what a starting application now gives, whether
 * or not it will use the queue. It runs before the node expires anything.
 */
final class Restatement {

  private static final String KIND = "kind";

  private final Catalog catalog;
  private final Database database;
  private final QueuePolicies policies;
  private final Ownership ownership;
  private final Set<Long> occupied;
  private final boolean unsure;

  Restatement(Catalog catalog, Database database, Lease lease, Ownership ownership) {
    this.catalog = catalog;
    this.database = database;
    this.policies = catalog.policies();
    this.ownership = ownership;
    this.occupied =
        database.readPatiently(sql -> Heads.between(sql, State.READY, State.CLAIMED)).stream()
            .map(Heads.Head::queueId)
            .collect(Collectors.toSet());
    this.unsure =
        ownership.isAnonymous()
            && !database.isExclusive()
            && database.read(Nodes::all).stream()
                .anyMatch(node -> node.id() != lease.owner() && node.leaseUntil() > database.now());
  }

  void run() {
    List<QueueEntry> queues =
        catalog.known().stream()
            .filter(queue -> !queue.isDeleted() || queue.row().subscription() == null)
            .toList();
    queues.forEach(this::requireReadable);
    for (QueueEntry queue : queues) {
      QueueRow restated = queue.row().withSettings(settings(queue.row()));
      if (restated.equals(queue.row())) {
        continue;
      }
      // First, so that a start that is cut short is made up for by the next.
      if (queue.policy().timeToLive() != null && catalog.policy(restated).timeToLive() == null) {
        GivenExpiries.remove(database, queue);
      }
      catalog.change(
          queue.name(),
          stored -> {
            QueueRow row = Objects.requireNonNullElse(stored, queue.row());
            return Catalog.withSettings(row, settings(row));
          });
    }
    queues.forEach(queue -> queue.noteStored(occupied.contains(queue.id())));
  }

  private Map<String, String> settings(QueueRow row) {
    QueueRow.Subscription subscription = row.subscription();
    Map<String, String> own =
        new HashMap<>(
            subscription == null
                ? policies.shared(row.name())
                : policies.sharedForTopic(subscription.topic()));
    if (!policies.declared().contains(row.name())) {
      // The rest applies from the first use: the queue may be another application's.
      own.entrySet().removeIf(one -> !ownership.owns(row.settings(), one.getKey(), one.getValue()));
    }
    String deadLetter = Words.of(QueueKind.DEAD_LETTER);
    if (occupied.contains(row.id())
        && deadLetter.equals(row.settings().get(KIND))
        && ownership.hasClaimIn(row.settings())) {
      // As another kind it would hide its dead letters from a redrive, and could expire them.
      own.putIfAbsent(KIND, deadLetter);
    }
    return ownership.restate(row.settings(), own, unsure);
  }

  private void requireReadable(QueueEntry queue) {
    QueueRow row = queue.row();
    QueuePolicy next = catalog.policy(row.withSettings(settings(row)));
    if (next.kind() == QueueKind.SHARED_SEND
        && occupied.contains(row.id())
        && !Words.of(QueueKind.SHARED_SEND).equals(row.settings().get(KIND))) {
      throw new ConfigurationException(
          "Queue %s holds messages, which nobody could receive once its kind is shared-send."
              .formatted(queue),
          "Keep its kind until they are consumed, or purge it first.");
    }
  }
}
