package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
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
  private final DurableStore store;
  private final QueuePolicies policies;
  private final Ownership ownership;
  private final Set<Long> occupied;
  private final boolean unsure;

  Restatement(Catalog catalog, DurableStore store, Lease lease, Ownership ownership) {
    this.catalog = catalog;
    this.store = store;
    this.policies = catalog.policies();
    this.ownership = ownership;
    this.occupied =
        store.messages().heads(State.READY, State.CLAIMED).stream()
            .map(MessageStore.Head::queueId)
            .collect(Collectors.toSet());
    this.unsure =
        ownership.isAnonymous()
            && !store.messages().isExclusive()
            && store.nodes().all().stream()
                .anyMatch(
                    node ->
                        node.id() != lease.owner() && node.leaseUntil() > store.messages().now());
  }

  void run() {
    List<QueueEntry> queues =
        catalog.known().stream()
            .filter(queue -> !queue.isDeleted() || queue.definition().subscription() == null)
            .toList();
    queues.forEach(this::requireReadable);
    for (QueueEntry queue : queues) {
      QueueDefinition restated = queue.definition().withSettings(settings(queue.definition()));
      if (restated.equals(queue.definition())) {
        continue;
      }
      // First, so that a start that is cut short is made up for by the next.
      if (queue.policy().timeToLive() != null && catalog.policy(restated).timeToLive() == null) {
        GivenExpiries.remove(store.messages().inspection(), queue);
      }
      catalog.change(
          queue.name(),
          stored -> {
            QueueDefinition definition = Objects.requireNonNullElse(stored, queue.definition());
            return Catalog.withSettings(definition, settings(definition));
          });
    }
    queues.forEach(queue -> queue.noteStored(occupied.contains(queue.id())));
  }

  private Map<String, String> settings(QueueDefinition definition) {
    QueueDefinition.Subscription subscription = definition.subscription();
    Map<String, String> own =
        new HashMap<>(
            subscription == null
                ? policies.shared(definition.name())
                : policies.sharedForTopic(subscription.topic()));
    if (!policies.declared().contains(definition.name())) {
      // The rest applies from the first use: the queue may be another application's.
      own.entrySet()
          .removeIf(one -> !ownership.owns(definition.settings(), one.getKey(), one.getValue()));
    }
    String deadLetter = Words.of(QueueKind.DEAD_LETTER);
    if (occupied.contains(definition.id())
        && deadLetter.equals(definition.settings().get(KIND))
        && ownership.hasClaimIn(definition.settings())) {
      // As another kind it would hide its dead letters from a redrive, and could expire them.
      own.putIfAbsent(KIND, deadLetter);
    }
    return ownership.restate(definition.settings(), own, unsure);
  }

  private void requireReadable(QueueEntry queue) {
    QueueDefinition definition = queue.definition();
    QueuePolicy next = catalog.policy(definition.withSettings(settings(definition)));
    if (next.kind() == QueueKind.SHARED_SEND
        && occupied.contains(definition.id())
        && !Words.of(QueueKind.SHARED_SEND).equals(definition.settings().get(KIND))) {
      throw new ConfigurationException(
          "Queue %s holds messages, which nobody could receive once its kind is shared-send."
              .formatted(queue),
          "Keep its kind until they are consumed, or purge it first.");
    }
  }
}
