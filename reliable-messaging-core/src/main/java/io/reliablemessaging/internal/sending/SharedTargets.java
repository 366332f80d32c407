package io.reliablemessaging.internal.sending;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.QueueStore;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.InvalidDestinationException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What this node knows of the other systems' queues that its shared-send queues lead to. */
final class SharedTargets {

  /** Only what the other system has stored counts, never this node's own defaults. */
  private static final QueuePolicies STORED_ONLY =
      new QueuePolicies(new ReliableMessagingSettings());

  /** A shared-receive queue as it was when it was last read. */
  record Target(String system, QueueEntry queue, Allowance allowance, long readNanos) {}

  private final MessageStore messages;
  private final QueueStore queues;
  private final Clock clock;
  private final Map<QueuePolicy.Target, Target> known = new ConcurrentHashMap<>();

  SharedTargets(MessageStore messages, QueueStore queues, Clock clock) {
    this.messages = messages;
    this.queues = queues;
    this.clock = clock;
  }

  /** Reads on the provider's own connection, so that a refusal leaves a transaction usable. */
  Target of(QueueEntry queue) throws InvalidDestinationException {
    QueuePolicy.Target address = queue.policy().target();
    if (address == null || address.system() == null) {
      throw refusal(queue, "it has no target.system.");
    }
    Target target = known.get(address);
    if (target == null || clock.nanos() - target.readNanos > Tuning.CATALOG_INTERVAL.toNanos()) {
      String system = address.system();
      QueueEntry found = read(queue, system, address.queue());
      long id = found.id();
      var fresh = new Allowance(() -> messages.count(all -> all.usage(system, id)), clock);
      target =
          known.compute(
              address,
              (key, last) ->
                  new Target(system, found, last == null ? fresh : last.allowance, clock.nanos()));
    }
    return target;
  }

  private QueueEntry read(QueueEntry queue, String system, String name)
      throws InvalidDestinationException {
    if (messages.isExclusive()) {
      throw refusal(
          queue,
          "the embedded store is not shared. Give both systems one database, or use a transfer queue.");
    }
    QueueDefinition stored;
    try {
      if (!queues.isCompatible(system)) {
        throw refusal(
            queue,
            "the schema of system '%s' is not compatible with this release. Upgrade the older of the two applications."
                .formatted(system));
      }
      stored = queues.findIn(system, Keys.of(name));
    } catch (StoreException e) {
      if (e.isUnavailable() || e.isTimeout()) {
        throw e;
      }
      throw refusal(
          queue,
          "the tables of system '%s' cannot be read. Start it once in this database and schema, and grant this user access to them. %s"
              .formatted(system, e.getMessage()));
    }
    QueueEntry found =
        stored == null
            ? null
            : new QueueEntry(stored, STORED_ONLY.resolve(name, stored.settings()));
    if (found == null || found.policy().kind() != QueueKind.SHARED_RECEIVE) {
      throw refusal(
          queue,
          "system '%s' does not share a queue '%s'. Declare it there with kind: shared-receive."
              .formatted(system, name));
    }
    return found;
  }

  private static InvalidDestinationException refusal(QueueEntry queue, String reason) {
    return new InvalidDestinationException("Queue " + queue + " cannot send: " + reason);
  }
}
