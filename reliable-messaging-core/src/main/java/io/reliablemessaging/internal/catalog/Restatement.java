package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Brings every queue's stored settings in line with what a starting application now gives, whether
 * or not it will use the queue. It runs before the node expires anything.
 */
final class Restatement {

  private static final String KIND = "kind";

  /** A message that is decoded with these shows their expiry only if its sender set none. */
  private static final DeliveryFacts MARKED = new DeliveryFacts(1, 1, null, null, null, 0);

  private final Catalog catalog;
  private final MessageStore messages;
  private final Inspection inspection;
  private final QueuePolicies policies;
  private final Ownership ownership;
  private final Set<Long> occupied;

  /** Whether a running node may be another application, which has no name either. */
  private final boolean unsure;

  Restatement(Catalog catalog, DurableStore store, Lease lease, Ownership ownership) {
    this.catalog = catalog;
    this.messages = store.messages();
    this.inspection = messages.inspection();
    this.policies = catalog.policies();
    this.ownership = ownership;
    this.occupied =
        store.messages().heads(State.AWAITING, State.CLAIMED).stream()
            .map(MessageStore.Head::queueId)
            .collect(Collectors.toSet());
    long now = store.messages().now();
    this.unsure =
        ownership.isAnonymous()
            && store.nodes().all().stream()
                .anyMatch(node -> node.id() != lease.owner() && node.leaseUntil() > now);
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
      // Before the settings change, so that the next start finishes this if it is cut short.
      if (queue.policy().timeToLive() != null && catalog.policy(restated).timeToLive() == null) {
        removeGivenExpiries(queue);
      }
      endSchedules(queue, restated);
      catalog.change(queue.definition(), stored -> Catalog.withSettings(stored, settings(stored)));
    }
    queues.forEach(queue -> queue.noteStored(occupied.contains(queue.id())));
  }

  /** Ends the schedules that no application declares any more. */
  private void endSchedules(QueueEntry queue, QueueDefinition restated) {
    Set<String> kept = QueuePolicies.declaredSchedules(restated.settings());
    for (String key : QueuePolicies.declaredSchedules(queue.definition().settings())) {
      if (!kept.contains(key)) {
        messages.change(KeyChange.of(queue, key, KeyChange.Kind.END_SCHEDULE, 0), List.of());
      }
    }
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
        && ownership.hasOwnerLineIn(definition.settings())) {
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

  /** Lifts the expiries that the queue's time-to-live gave to messages whose sender set none. */
  private void removeGivenExpiries(QueueEntry queue) {
    var states = Stream.of(State.DELAYED, State.RETRYING, State.PARKED, State.READY);
    var ranges = states.map(state -> new Scan.Range(queue, inspection, state)).toList();
    for (Scan.Page page : new Scan(ranges, true).pages(Scan.PAGE)) {
      var given = page.messages().stream().filter(this::hasGivenExpiry).toList();
      inspection.apply(Inspection.Action.REMOVE_EXPIRY, queue, given);
    }
  }

  private boolean hasGivenExpiry(StoredMessage message) {
    byte[] data = message.expiresAt() == 0 ? null : inspection.data(message);
    try {
      return data != null
          && MessageCodec.decode(data, MARKED, TrustedClasses.ONLY_JDK).getJMSExpiration()
              == MARKED.expiresAt();
    } catch (UnreadableMessageException e) {
      return false;
    }
  }
}
