package io.reliablemessaging.internal.sending;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.OtherSystem;
import io.reliablemessaging.internal.store.QueueRow;
import io.reliablemessaging.internal.store.Queues;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Usages;
import jakarta.jms.InvalidDestinationException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What this node knows of the other systems' queues that its shared-send queues lead to. */
final class SharedTargets {

  /** A pause or a change of limits takes this long to reach a sender, as it does between nodes. */
  private static final long FRESH_NANOS = 250_000_000;

  /** Only what the other system has stored counts, never this node's own defaults. */
  private static final QueuePolicies STORED_ONLY =
      new QueuePolicies(new ReliableMessagingSettings());

  /** A shared-receive queue as it was when it was last read. */
  record Target(String system, QueueEntry queue, Allowance allowance, long readNanos) {}

  private final Database database;
  private final Map<QueuePolicy.Target, Target> known = new ConcurrentHashMap<>();

  SharedTargets(Database database) {
    this.database = database;
  }

  /** Reads on the provider's own connection, so that a refusal leaves a transaction usable. */
  Target of(QueueEntry queue) throws InvalidDestinationException {
    QueuePolicy.Target address = queue.policy().target();
    if (address == null || address.system() == null) {
      throw refusal(queue, "it has no target.system.");
    }
    Target target = known.get(address);
    if (target == null || System.nanoTime() - target.readNanos > FRESH_NANOS) {
      String system = address.system();
      QueueEntry found = read(queue, system, address.queue());
      long id = found.id();
      var fresh =
          new Allowance(
              () ->
                  database.readPatiently(
                      sql -> Usages.ofQueue(OtherSystem.tables(sql, system), id)));
      target =
          known.compute(
              address,
              (key, last) ->
                  new Target(
                      system, found, last == null ? fresh : last.allowance, System.nanoTime()));
    }
    return target;
  }

  private QueueEntry read(QueueEntry queue, String system, String name)
      throws InvalidDestinationException {
    if (database.isExclusive()) {
      throw refusal(
          queue,
          "the embedded store is not shared. Give both systems one database, or use a transfer queue.");
    }
    QueueRow row;
    try {
      if (!database.read(sql -> OtherSystem.isCompatible(OtherSystem.tables(sql, system)))) {
        throw refusal(
            queue,
            "the schema of system '%s' is not compatible with this release. Upgrade the older of the two applications."
                .formatted(system));
      }
      row =
          database.lookUp(
              sql -> Queues.findExisting(OtherSystem.tables(sql, system), Keys.of(name)));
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
        row == null ? null : new QueueEntry(row, STORED_ONLY.resolve(name, row.settings()));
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
