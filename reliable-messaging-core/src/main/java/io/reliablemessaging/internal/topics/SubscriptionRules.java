package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueStore;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The specification's rules for subscriptions and client ids, applied in one transaction during
 * which no other node can change either.
 */
final class SubscriptionRules {

  /** Refusals come before any write, so a refused change has nothing to roll back. */
  interface Change<T> {
    T apply(SubscriptionRules rules) throws JMSException;
  }

  private record Outcome<T>(Engine.Call<T> result, List<QueueDefinition> written) {}

  private final QueueStore.Edit edit;
  private final Engine engine;
  private final Set<Long> usedHere;
  private final long node;
  private final List<QueueDefinition> written = new ArrayList<>();

  private SubscriptionRules(QueueStore.Edit edit, Engine engine, Set<Long> usedHere) {
    this.edit = edit;
    this.engine = engine;
    this.usedHere = usedHere;
    this.node = engine.lease().owner();
  }

  /** {@code usedHere} are the client ids and subscriptions in use on this node. */
  static <T> T apply(Engine engine, Set<Long> usedHere, Change<T> change) throws JMSException {
    Outcome<T> outcome =
        Engine.call(
            () ->
                engine
                    .store()
                    .queues()
                    .edit(edit -> new SubscriptionRules(edit, engine, usedHere).run(change)));
    outcome.written.forEach(engine.catalog()::remember);
    return outcome.result.run();
  }

  private <T> Outcome<T> run(Change<T> change) {
    try {
      T result = change.apply(this);
      return new Outcome<>(() -> result, written);
    } catch (JMSException refusal) {
      return new Outcome<>(
          () -> {
            throw refusal;
          },
          written);
    }
  }

  long takeClientId(long key, String clientId) throws JMSException {
    String user = user(key);
    if (user != null) {
      throw new InvalidClientIDException(
          "The client id '%s' is in use on %s. Give each connection its own, or use shared subscriptions, which need none. The id of a node that died is free after rm.store.lease."
              .formatted(SubscriptionRequest.label(clientId), user));
    }
    edit.setPresent(key, node, true);
    return key;
  }

  /** Joins the subscription that was asked for, making or replacing it where necessary. */
  QueueDefinition subscribe(SubscriptionRequest request) throws JMSException {
    long nameKey = request.newNameKey();
    QueueStore.Named existing = edit.findSubscription(nameKey);
    QueueDefinition queue;
    if (existing != null && canJoin(request, existing)) {
      queue = existing.queue();
    } else {
      if (existing != null) {
        end(existing.queue().id());
      }
      queue = QueueDefinition.of(request.newQueueName(), 0, request.definition());
      edit.name(nameKey, queue.id(), request.type().isShared());
    }
    Map<String, String> settings =
        engine.catalog().policies().sharedForTopic(request.topic().name());
    QueueDefinition given = engine.catalog().given(queue, settings);
    if (queue.revision() == 0 || !given.equals(queue)) {
      queue = write(given);
    }
    edit.setPresent(queue.id(), node, true);
    engine
        .restoration()
        .joined(queue.id(), nameKey, request.type().isShared(), request.topic().name());
    return queue;
  }

  /** False if the existing subscription is to be replaced. */
  private boolean canJoin(SubscriptionRequest request, QueueStore.Named existing)
      throws JMSException {
    String user = user(existing.queue().id());
    boolean same = request.definition().equals(existing.queue().subscription());
    if (existing.shared() != request.type().isShared()) {
      throw refusal(
          existing.queue(),
          "is %s. Choose another name, or unsubscribe it first."
              .formatted(existing.shared() ? "shared" : "unshared"));
    }
    if (user == null) {
      return same && request.type().isDurable();
    }
    if (!existing.shared()) {
      throw refusal(existing.queue(), "already has a consumer. Use a shared subscription.");
    }
    if (!same) {
      throw refusal(
          existing.queue(),
          "has a consumer on %s with another topic or selector. Close all its consumers before changing it."
              .formatted(user));
    }
    return true;
  }

  long unsubscribe(@Nullable String clientId, String name) throws JMSException {
    QueueStore.Named existing =
        edit.findSubscription(SubscriptionRequest.nameKey(true, clientId, name));
    if (existing == null) {
      throw new InvalidDestinationException(
          "There is no durable subscription '%s' %s"
              .formatted(
                  SubscriptionRequest.label(name),
                  clientId == null ? "without a client id" : "for this client id"));
    }
    long queueId = existing.queue().id();
    String user = user(queueId);
    if (user != null) {
      throw refusal(existing.queue(), "has a consumer on " + user + ". Close it first.");
    }
    return end(queueId);
  }

  /** Withdraws this node. A subscription that is not durable ends with its last consumer. */
  long leave(long key) {
    edit.setPresent(key, node, false);
    QueueDefinition queue = existing(key);
    QueueDefinition.Subscription subscription = queue == null ? null : queue.subscription();
    if (subscription != null && !subscription.durable() && user(key) == null) {
      end(key);
    }
    return key;
  }

  /** Takes back what the store no longer lists as this node's, if that is still to be had. */
  boolean resume(long key, boolean isClientId, boolean keptLease) {
    QueueDefinition queue = isClientId ? null : edit.find(key);
    // A node that kept its lease saw no deletion, so a cleaner took the row, and it comes back.
    boolean exists = queue == null ? keptLease : !queue.isDeleted();
    boolean possible = isClientId ? edit.othersPresent(key, node).isEmpty() : exists;
    if (possible) {
      edit.setPresent(key, node, true);
    }
    return possible;
  }

  /** Removes what dead nodes have left, and returns how many subscriptions that ended. */
  int removeAbandoned(int limit) {
    List<Long> abandoned = edit.abandonedSubscriptions(limit);
    // This node's own look abandoned while a cleaner has emptied only some of the tables.
    abandoned.stream().filter(queueId -> !usedHere.contains(queueId)).forEach(this::end);
    // Last, because a dead node's presences are what makes a node look for more to remove.
    if (abandoned.size() < limit) {
      edit.removePresencesOfDeadNodes();
    }
    return abandoned.size();
  }

  /** The engine removes the messages of a deleted subscription in chunks. */
  private long end(long queueId) {
    edit.unname(queueId);
    QueueDefinition queue = existing(queueId);
    if (queue != null) {
      write(queue.withDeletedAt(engine.now()));
    }
    return queueId;
  }

  private QueueDefinition write(QueueDefinition queue) {
    QueueDefinition stored = edit.save(queue);
    written.add(stored);
    return stored;
  }

  private @Nullable QueueDefinition existing(long id) {
    QueueDefinition queue = edit.find(id);
    return queue == null || queue.isDeleted() ? null : queue;
  }

  /** Where a key is in use, or null if it is not. */
  private @Nullable String user(long key) {
    return usedHere.contains(key)
        ? "this node"
        : edit.othersPresent(key, node).stream().findFirst().orElse(null);
  }

  private static IllegalStateException refusal(QueueDefinition queue, String reason) {
    return new IllegalStateException("'" + queue.name() + "' " + reason);
  }
}
