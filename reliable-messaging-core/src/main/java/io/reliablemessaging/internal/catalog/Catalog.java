package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.policy.QueueNames;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueRow;
import io.reliablemessaging.internal.store.Queues;
import jakarta.jms.InvalidDestinationException;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The queues of a store. Methods that may read or write the store must not be called from inside
 * its {@link io.reliablemessaging.internal.store.Work}.
 */
public final class Catalog {

  private static final Log log = LogFactory.getLog(Catalog.class);

  private final Database database;
  private final Lease lease;
  private final QueuePolicies policies;
  private final Ownership ownership;
  private final boolean autoCreate;
  private final Map<String, QueueEntry> byName = new ConcurrentHashMap<>();
  private final Map<Long, QueueEntry> byId = new ConcurrentHashMap<>();
  private final AtomicLong revision = new AtomicLong();

  /** Names whose settings this node has written: {@code rm.defaults} apply from the first use. */
  private final Set<String> declared = ConcurrentHashMap.newKeySet();

  /** Reads the store's queues, and writes those that the settings declare. */
  public Catalog(Database database, Lease lease, ReliableMessagingSettings settings) {
    this.database = database;
    this.lease = lease;
    this.policies = new QueuePolicies(settings);
    this.autoCreate = settings.isAutoCreateQueues();
    this.ownership = new Ownership(settings.getApplicationName());
    refresh();
    if (byId.isEmpty()) {
      new FormerSystem(database, ownership).requireNone(settings);
    } else {
      new Restatement(this, database, lease, ownership).run();
    }
    policies.declared().forEach(this::declare);
  }

  public QueuePolicies policies() {
    return policies;
  }

  /** Reads what other nodes have changed. */
  public void refresh() {
    for (QueueRow row : database.read(sql -> Queues.changedSince(sql, revision.get()))) {
      remember(row);
      revision.accumulateAndGet(row.revision(), Math::max);
    }
  }

  /** The queues that this node knows, deleted ones included. Never reads the store. */
  public Collection<QueueEntry> known() {
    return Collections.unmodifiableCollection(byId.values());
  }

  /** Never reads the store. */
  public @Nullable QueueEntry known(long id) {
    return byId.get(id);
  }

  /** Any queue that has a row, deleted or not. */
  public @Nullable QueueEntry find(long id) {
    QueueEntry entry = byId.get(id);
    return entry != null ? entry : load(id);
  }

  private @Nullable QueueEntry load(long id) {
    QueueRow row = database.lookUp(sql -> Queues.find(sql, id));
    return row == null ? null : remember(row);
  }

  /** The queue that an application names, created on first use where that is allowed. */
  public QueueEntry named(String name) throws InvalidDestinationException {
    QueueEntry entry = byName.get(name);
    if (entry != null && !entry.isDeleted() && entry.row().subscription() == null) {
      return entry.row().revision() == 0 || declared.contains(name) ? entry : declare(name);
    }
    if (name.startsWith(RmDestination.TEMPORARY_PREFIX)) {
      entry = load(Keys.of(name));
      if (entry == null) {
        throw new InvalidDestinationException(
            "The temporary queue was deleted, or the connection that made it has closed.");
      }
      return entry;
    }
    lookAt(name);
    return declare(name);
  }

  /** As {@link #named}, but writes nothing: a queue that its first use would create is empty. */
  public QueueEntry lookAt(String name) throws InvalidDestinationException {
    if (name.startsWith(RmDestination.TEMPORARY_PREFIX)) {
      return named(name);
    }
    QueueNames.check(name);
    QueueEntry entry = byName.get(name);
    if (entry == null || entry.isDeleted()) {
      entry = load(Keys.of(name));
    }
    if (entry != null && !entry.isDeleted()) {
      return entry;
    }
    if (!autoCreate && !policies.declared().contains(name)) {
      throw new InvalidDestinationException(
          "There is no queue '%s'. Declare it under rm.queues, or set rm.auto-create-queues=true."
              .formatted(name));
    }
    QueueRow absent = QueueRow.of(name, 0, null);
    return new QueueEntry(absent, policy(absent));
  }

  /** Where nothing is created on first use, a topic is declared or has a subscription. */
  public void requireTopic(RmDestination topic) throws InvalidDestinationException {
    if (!topic.isTemporary()
        && !policies.allowsNewTopic(topic.name())
        && database.read(sql -> Queues.subscriptions(sql, topic.name())).isEmpty()) {
      throw new InvalidDestinationException(
          "There is no topic '%s'. Declare it under rm.topics, or set rm.auto-create-queues=true."
              .formatted(topic.name()));
    }
  }

  private QueueEntry declare(String name) {
    Map<String, String> own = policies.shared(name);
    QueueEntry entry = byName.get(name);
    if (entry == null
        || entry.isDeleted()
        || !ownership.give(entry.row().settings(), own).equals(entry.row().settings())) {
      entry =
          change(
              name,
              row -> given(row == null ? QueueRow.of(name, 0, null) : row.withDeletedAt(0), own));
    }
    declared.add(name);
    return entry;
  }

  /** Adds this application's settings to a queue's, and leaves alone those it was not given. */
  public QueueRow given(QueueRow row, Map<String, String> own) {
    return withSettings(row, ownership.give(row.settings(), own));
  }

  /** Logs each value that changes. */
  static QueueRow withSettings(QueueRow row, Map<String, String> settings) {
    Set<String> keys = new TreeSet<>(settings.keySet());
    keys.addAll(row.settings().keySet());
    for (String key : keys) {
      String before = row.settings().getOrDefault(key, "its default");
      String after = settings.getOrDefault(key, "its default");
      if (row.revision() != 0 && !Ownership.isClaim(key) && !before.equals(after)) {
        log.info("Queue '%s': %s changes from %s to %s".formatted(row.name(), key, before, after));
      }
    }
    return row.withSettings(settings);
  }

  /** Computes a queue's new row from its stored one, or from null, while no other node can. */
  @FunctionalInterface
  public interface Change {
    QueueRow apply(@Nullable QueueRow stored);
  }

  public QueueEntry change(String name, Change change) {
    return remember(
        database.transaction(
            sql -> {
              long next = Queues.nextRevision(sql);
              QueueRow stored = Queues.find(sql, Keys.of(name));
              if (stored != null && !stored.name().equals(name)) {
                throw new IllegalArgumentException(
                    "The names '%s' and '%s' have the same key. Rename one of the queues."
                        .formatted(name, stored.name()));
              }
              return Queues.replace(sql, change.apply(stored), next);
            }));
  }

  public void setPaused(QueueEntry queue, QueueFlow flow, boolean paused) {
    int bit = QueueEntry.bit(flow);
    change(
        queue.name(),
        stored -> {
          QueueRow row = stored == null ? queue.row() : stored;
          return row.withPaused(paused ? row.paused() | bit : row.paused() & ~bit);
        });
  }

  /**
   * Deletes a queue. Messages that are in a subscription or a temporary queue, or still reach one,
   * are removed later; any other queue comes back if it turns out to hold one.
   */
  public void delete(QueueEntry queue) {
    if (queue.name().startsWith(RmDestination.TEMPORARY_PREFIX)) {
      if (sharesTemporaries() || queue.row().revision() != 0) {
        database.statement(sql -> Queues.remove(sql, queue.id()));
      }
      queue.update(queue.row().withDeletedAt(database.now()), queue.policy());
      forget(queue);
    } else {
      change(
          queue.name(),
          stored ->
              (stored == null ? queue.row() : stored).withPaused(0).withDeletedAt(database.now()));
    }
  }

  /** Drops what this node knows of a queue whose row is gone. */
  public void forget(QueueEntry queue) {
    byName.remove(queue.name(), queue);
    byId.remove(queue.id(), queue);
  }

  public QueueEntry createTemporary() {
    QueueRow row =
        QueueRow.of(RmDestination.TEMPORARY_PREFIX + UUID.randomUUID(), lease.owner(), null);
    return remember(sharesTemporaries() ? database.statement(sql -> Queues.insert(sql, row)) : row);
  }

  /** A temporary queue's row is for other nodes to find, and the embedded store has none. */
  private boolean sharesTemporaries() {
    return !database.isExclusive();
  }

  /** Takes this node's temporary queues into its new incarnation. */
  public void adoptTemporaries() {
    for (QueueEntry queue : byId.values()) {
      if (queue.row().revision() == 0 && queue.row().ownerNode() != lease.owner()) {
        QueueRow row = QueueRow.of(queue.name(), lease.owner(), null);
        remember(database.transaction(sql -> Queues.replace(sql, row, 0)));
      }
    }
  }

  /** Takes in a row that was just read or written, unless a newer one is known. */
  public QueueEntry remember(QueueRow row) {
    if (row.revision() == 0 && row.ownerNode() != lease.owner() && !byId.containsKey(row.id())) {
      // Another node's temporary queue can vanish unannounced, so it is not kept.
      return new QueueEntry(row, policy(row));
    }
    return byId.compute(
        row.id(),
        (id, known) -> {
          QueueEntry entry = known == null ? new QueueEntry(row, policy(row)) : known;
          if (known != null && (row.revision() == 0 || row.revision() > known.row().revision())) {
            known.update(row, policy(row));
          }
          if (!entry.policy().persistent()) {
            entry.updateStored(policies.resolveStored(row.name(), entry.row().settings()));
          }
          byName.put(row.name(), entry);
          return entry;
        });
  }

  /** The queue as its messages in one store are to be treated. */
  public QueueEntry heldIn(Database store, QueueEntry queue) {
    return store.equals(database) ? queue.stored() : queue;
  }

  QueuePolicy policy(QueueRow row) {
    QueueRow.Subscription subscription = row.subscription();
    if (subscription != null) {
      return policies.resolveSubscription(
          subscription.topic(), subscription.durable(), row.settings());
    }
    return row.name().startsWith(RmDestination.TEMPORARY_PREFIX)
        ? policies.temporary()
        : policies.resolve(row.name(), row.settings());
  }
}
