package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.policy.QueueNames;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.QueueStore;
import jakarta.jms.InvalidDestinationException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * This node's copy of the store's queues. Methods that may read or write the store must not be
 * called from inside one of its operations.
 */
public final class Catalog {

  private static final Log log = LogFactory.getLog(Catalog.class);

  private final DurableStore store;
  private final QueueStore queues;
  private final Lease lease;
  private final QueuePolicies policies;
  private final Ownership ownership;
  private final Map<String, QueueEntry> byName = new ConcurrentHashMap<>();
  private final Map<Long, QueueEntry> byId = new ConcurrentHashMap<>();
  private final AtomicLong revision = new AtomicLong();

  /** Names whose settings this node has written: {@code rm.defaults} apply from the first use. */
  private final Set<String> declared = ConcurrentHashMap.newKeySet();

  private final Set<String> usedTopics = ConcurrentHashMap.newKeySet();
  private final boolean temporaryStore;

  /** Reads the store's queues, and writes those that the settings declare. */
  public Catalog(DurableStore store, Lease lease, ReliableMessagingSettings settings) {
    this.store = store;
    this.queues = store.queues();
    this.lease = lease;
    this.temporaryStore = settings.getStore().isTemporary();
    this.policies = new QueuePolicies(settings);
    this.ownership = new Ownership(settings.getApplicationName());
    refresh();
    if (byId.isEmpty()) {
      requireNoFormerSystem(settings);
    } else {
      new Restatement(this, store, lease, ownership).run();
    }
    policies.declared().forEach(this::declare);
  }

  /** At a system's first start, notices that the application has messages under another name. */
  private void requireNoFormerSystem(ReliableMessagingSettings settings) {
    if (temporaryStore || (ownership.isAnonymous() && isShared())) {
      return;
    }
    for (Map.Entry<String, List<QueueDefinition>> system : queues.abandonedSystems().entrySet()) {
      // Any application that has used a system owns a setting there: its dead-letter queue's kind.
      if (system.getValue().stream()
          .anyMatch(queue -> ownership.hasOwnerLineIn(queue.settings()))) {
        throw new ConfigurationException(
            "rm.system-name is '%s', but this application has used the system '%s', which holds messages and has no running node."
                .formatted(settings.getSystemName(), system.getKey()),
            "Keep the former name until they are consumed or purged. To leave them there, start"
                + " once with another rm.application-name.");
      }
    }
  }

  public QueuePolicies policies() {
    return policies;
  }

  /** Reads what other nodes have changed. */
  public void refresh() {
    List<QueueDefinition> changed = queues.changedSince(revision.get());
    changed.forEach(this::remember);
    // Only now, or another thread's refresh would pass over a change that is not yet taken in.
    changed.forEach(one -> revision.accumulateAndGet(one.revision(), Math::max));
  }

  /** The queues that this node knows, deleted ones included. Never reads the store. */
  public Collection<QueueEntry> known() {
    return Collections.unmodifiableCollection(byId.values());
  }

  /** Never reads the store. */
  public @Nullable QueueEntry known(long id) {
    return byId.get(id);
  }

  /** Whether this node knows the queue, and not as deleted. Never reads the store. */
  public boolean exists(long id) {
    QueueEntry queue = byId.get(id);
    return queue != null && !queue.isDeleted();
  }

  /** Any queue that the store has, deleted or not. */
  public @Nullable QueueEntry find(long id) {
    QueueEntry entry = byId.get(id);
    return entry != null ? entry : load(id);
  }

  private @Nullable QueueEntry load(long id) {
    QueueDefinition definition = queues.find(id);
    return definition == null ? null : remember(definition);
  }

  /** The queue that an application names, created on first use where that is allowed. */
  public QueueEntry named(String name) throws InvalidDestinationException {
    QueueEntry entry = byName.get(name);
    if (entry != null && !entry.isDeleted() && entry.definition().subscription() == null) {
      return entry.definition().revision() == 0 || declared.contains(name) ? entry : declare(name);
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
    if (!policies.allowsNewQueue(name)) {
      throw new InvalidDestinationException(
          "There is no queue '%s'. Declare it under rm.queues, or set rm.auto-create-queues=true."
              .formatted(name));
    }
    QueueDefinition absent = QueueDefinition.of(name, 0, null);
    return new QueueEntry(absent, policy(absent));
  }

  /** Where nothing is created on first use, a topic is declared or has a subscription. */
  public void requireTopic(RmDestination topic) throws InvalidDestinationException {
    if (!topic.isTemporary()
        && !policies.allowsNewTopic(topic.name())
        && queues.subscriptions(topic.name()).isEmpty()) {
      throw new InvalidDestinationException(
          "There is no topic '%s'. Declare it under rm.topics, or set rm.auto-create-queues=true."
              .formatted(topic.name()));
    }
    if (temporaryStore) {
      usedTopics.add(topic.name());
    }
  }

  /** The topics that have passed {@link #requireTopic}. Only a temporary store keeps them. */
  public Set<String> usedTopics() {
    return Collections.unmodifiableSet(usedTopics);
  }

  /** Creates the queue, and stores this application's settings for it, unless that is done. */
  private QueueEntry declare(String name) {
    Map<String, String> own = policies.shared(name);
    QueueEntry entry = byName.get(name);
    Map<String, String> before = entry == null ? Map.of() : entry.definition().settings();
    if (entry == null || entry.isDeleted() || !ownership.give(before, own).equals(before)) {
      QueueDefinition fresh = QueueDefinition.of(name, 0, null);
      entry = change(fresh, stored -> given(stored.withDeletedAt(0), own));
    }
    declared.add(name);
    return entry;
  }

  /** Adds this application's settings to a queue's, and leaves alone those it was not given. */
  public QueueDefinition given(QueueDefinition definition, Map<String, String> own) {
    return withSettings(definition, ownership.give(definition.settings(), own));
  }

  /** Logs each value that changes. */
  static QueueDefinition withSettings(QueueDefinition definition, Map<String, String> settings) {
    Set<String> keys = new TreeSet<>(settings.keySet());
    keys.addAll(definition.settings().keySet());
    for (String key : keys) {
      String before = definition.settings().getOrDefault(key, "its default");
      String after = settings.getOrDefault(key, "its default");
      if (definition.revision() != 0 && !Ownership.isOwnerLine(key) && !before.equals(after)) {
        log.info(
            "Queue '%s': %s changes from %s to %s"
                .formatted(definition.name(), key, before, after));
      }
    }
    return definition.withSettings(settings);
  }

  /**
   * Changes a queue's stored definition while no other node can.
   *
   * @param known what the change starts from if the store has no such queue
   */
  public QueueEntry change(QueueDefinition known, UnaryOperator<QueueDefinition> change) {
    return remember(queues.edit(edit -> edit.save(change.apply(storedOr(known, edit)))));
  }

  private static QueueDefinition storedOr(QueueDefinition known, QueueStore.Edit edit) {
    QueueDefinition stored = Objects.requireNonNullElse(edit.find(known.id()), known);
    if (!stored.name().equals(known.name())) {
      throw new IllegalArgumentException(
          "The names '%s' and '%s' have the same key. Rename one of the queues."
              .formatted(known.name(), stored.name()));
    }
    return stored;
  }

  /** {@code until} is when the pause ends by itself, or 0. */
  public void pause(QueueEntry queue, QueueFlow flow, long until) {
    change(
        queue.definition(),
        stored ->
            stored
                .withPaused(stored.paused() | QueueEntry.bit(flow))
                .withTime(QueueDefinition.pauseEnd(flow), until));
  }

  /** Whoever resumes receiving wants messages handed out, so that ends an outage too. */
  public void resume(QueueEntry queue, QueueFlow flow) {
    change(
        queue.definition(),
        stored ->
            resumed(
                flow == QueueFlow.RECEIVE ? stored.withTime(QueueDefinition.OUTAGE, 0) : stored,
                flow));
  }

  private static QueueDefinition resumed(QueueDefinition stored, QueueFlow flow) {
    return stored
        .withPaused(stored.paused() & ~QueueEntry.bit(flow))
        .withTime(QueueDefinition.pauseEnd(flow), 0);
  }

  /** Ends the pauses whose time is up. It reads the store only if there is one. */
  public void endPauses() {
    long now = store.messages().now();
    for (QueueEntry queue : byId.values()) {
      for (QueueFlow flow : QueueFlow.values()) {
        if (queue.isPaused(flow) && isOver(queue.definition(), flow, now)) {
          change(
              queue.definition(),
              stored -> isOver(stored, flow, now) ? resumed(stored, flow) : stored);
          log.info("The pause of " + Words.of(flow) + " on queue " + queue + " has ended");
        }
      }
    }
  }

  private static boolean isOver(QueueDefinition queue, QueueFlow flow, long now) {
    long until = queue.time(QueueDefinition.pauseEnd(flow));
    return until != 0 && until <= now;
  }

  /**
   * Changes the start of a queue's outage, 0 for none, unless another node has changed it first.
   */
  public void setOutage(QueueEntry queue, long expected, long since) {
    String name = QueueDefinition.OUTAGE;
    change(
        queue.definition(),
        stored -> stored.time(name) == expected ? stored.withTime(name, since) : stored);
  }

  /**
   * Deletes a queue. Messages that are in a subscription or a temporary queue, or still reach one,
   * are removed later; any other queue comes back if it turns out to hold one.
   */
  public void delete(QueueEntry queue) {
    if (queue.name().startsWith(RmDestination.TEMPORARY_PREFIX)) {
      if (isShared() || queue.definition().revision() != 0) {
        queues.remove(queue.id());
      }
      queue.update(queue.definition().withDeletedAt(store.messages().now()), queue.policy());
      forget(queue);
    } else {
      change(
          queue.definition(),
          stored ->
              stored
                  .withPaused(0)
                  .withTime(QueueDefinition.OUTAGE, 0)
                  .withDeletedAt(store.messages().now()));
    }
  }

  /** Drops what this node knows of a queue that the store no longer has. */
  public void forget(QueueEntry queue) {
    byName.remove(queue.name(), queue);
    byId.remove(queue.id(), queue);
  }

  public QueueEntry createTemporary() {
    QueueDefinition definition =
        QueueDefinition.of(RmDestination.TEMPORARY_PREFIX + UUID.randomUUID(), lease.owner(), null);
    if (isShared()) {
      queues.addTemporary(definition);
    }
    return remember(definition);
  }

  /** Whether there may be other nodes. Only then is a temporary queue stored, for them to find. */
  private boolean isShared() {
    return !store.messages().isExclusive();
  }

  /** Stores this node's temporary queues under the new id that it got when it was judged dead. */
  public void adoptTemporaries() {
    for (QueueEntry queue : byId.values()) {
      if (queue.definition().revision() == 0 && queue.definition().ownerNode() != lease.owner()) {
        change(queue.definition(), stored -> QueueDefinition.of(queue.name(), lease.owner(), null));
      }
    }
  }

  /** Takes in a definition that was just read or written, unless a newer one is known. */
  public QueueEntry remember(QueueDefinition definition) {
    if (definition.revision() == 0
        && definition.ownerNode() != lease.owner()
        && !byId.containsKey(definition.id())) {
      // Another node's temporary queue can vanish unannounced, so it is not kept.
      return new QueueEntry(definition, policy(definition));
    }
    return byId.compute(
        definition.id(),
        (id, known) -> {
          QueueEntry entry = known == null ? new QueueEntry(definition, policy(definition)) : known;
          if (known != null
              && (definition.revision() == 0
                  || definition.revision() > known.definition().revision())) {
            known.update(definition, policy(definition));
          }
          if (!entry.policy().persistent()) {
            entry.updateStored(
                policies.resolveStored(definition.name(), entry.definition().settings()));
          }
          byName.put(definition.name(), entry);
          return entry;
        });
  }

  QueuePolicy policy(QueueDefinition definition) {
    QueueDefinition.Subscription subscription = definition.subscription();
    if (subscription != null) {
      return policies.resolveSubscription(
          subscription.topic(), subscription.durable(), definition.settings());
    }
    return definition.name().startsWith(RmDestination.TEMPORARY_PREFIX)
        ? policies.temporary()
        : policies.resolve(definition.name(), definition.settings());
  }
}
