package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Presences;
import io.reliablemessaging.internal.store.QueueRow;
import io.reliablemessaging.internal.store.Queues;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.Subscriptions;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The specification's rules for subscriptions and client ids, applied in one transaction during
 * which no other node can change either.
 */
final class Turn {

  /** Refusals come before any write, so a refused change has nothing to roll back. */
  interface Change<T> {
    T apply(Turn turn) throws SQLException, JMSException;
  }

  private record Outcome<T>(Engine.Call<T> result, List<QueueRow> written) {}

  private final Sql sql;
  private final Engine engine;
  private final Set<Long> heldHere;
  private final long node;
  private final long revision;
  private final List<QueueRow> written = new ArrayList<>();

  private Turn(Sql sql, Engine engine, Set<Long> heldHere) throws SQLException {
    this.sql = sql;
    this.engine = engine;
    this.heldHere = heldHere;
    this.revision = Queues.nextRevision(sql);
    this.node = engine.lease().owner();
  }

  /** {@code heldHere} are the client ids and subscriptions in use on this node. */
  static <T> T take(Engine engine, Set<Long> heldHere, Change<T> change) throws JMSException {
    Database database = engine.durable().database();
    Outcome<T> outcome =
        Engine.call(() -> database.transaction(sql -> new Turn(sql, engine, heldHere).run(change)));
    outcome.written.forEach(engine.catalog()::remember);
    return outcome.result.run();
  }

  private <T> Outcome<T> run(Change<T> change) throws SQLException {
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

  long holdClientId(long key, String clientId) throws SQLException, JMSException {
    String user = user(key);
    if (user != null) {
      throw new InvalidClientIDException(
          "The client id '%s' is in use on %s. Give each connection its own, or use shared subscriptions, which need none. The id of a node that died is free after rm.store.lease."
              .formatted(SubscriptionRequest.label(clientId), user));
    }
    Presences.add(sql, key, node);
    return key;
  }

  /** Joins the subscription that was asked for, making or replacing it where necessary. */
  QueueRow subscribe(SubscriptionRequest request) throws SQLException, JMSException {
    long nameKey = request.newNameKey();
    Subscriptions.Named existing = Subscriptions.find(sql, nameKey);
    QueueRow queue;
    if (existing != null && canJoin(request, existing)) {
      queue = existing.queue();
    } else {
      if (existing != null) {
        end(existing.queue().id());
      }
      queue = QueueRow.of(request.newQueueName(), 0, request.definition());
      Subscriptions.link(sql, nameKey, queue.id(), request.type().isShared());
    }
    Map<String, String> settings =
        engine.catalog().policies().sharedForTopic(request.topic().name());
    QueueRow given = engine.catalog().given(queue, settings);
    if (queue.revision() == 0 || !given.equals(queue)) {
      queue = write(given);
    }
    Presences.add(sql, queue.id(), node);
    engine
        .restoration()
        .joined(queue.id(), nameKey, request.type().isShared(), request.topic().name());
    return queue;
  }

  /** False if the existing subscription is to be replaced. */
  private boolean canJoin(SubscriptionRequest request, Subscriptions.Named existing)
      throws SQLException, JMSException {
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

  long unsubscribe(@Nullable String clientId, String name) throws SQLException, JMSException {
    Subscriptions.Named existing =
        Subscriptions.find(sql, SubscriptionRequest.nameKey(true, clientId, name));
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
  long leave(long key) throws SQLException {
    Presences.remove(sql, key, node);
    QueueRow queue = Queues.findExisting(sql, key);
    QueueRow.Subscription subscription = queue == null ? null : queue.subscription();
    if (subscription != null && !subscription.durable() && user(key) == null) {
      end(key);
    }
    return key;
  }

  /** Takes back what this node held before it was judged dead, if that is still to be had. */
  boolean resume(long key, boolean isClientId) throws SQLException {
    boolean possible =
        isClientId
            ? Presences.others(sql, key, node).isEmpty()
            : Queues.findExisting(sql, key) != null;
    if (possible) {
      Presences.add(sql, key, node);
    }
    return possible;
  }

  /** Removes what dead nodes have left, and returns how many subscriptions that ended. */
  int removeAbandoned(int limit) throws SQLException {
    List<Long> abandoned = Subscriptions.abandoned(sql, limit);
    for (long queueId : abandoned) {
      end(queueId);
    }
    // Last, because these rows are the sign that there is something to remove.
    if (abandoned.size() < limit) {
      Presences.removeOfDeadNodes(sql);
    }
    return abandoned.size();
  }

  /** The engine removes the messages of a deleted subscription in chunks. */
  private long end(long queueId) throws SQLException {
    Subscriptions.unlink(sql, queueId);
    QueueRow queue = Queues.findExisting(sql, queueId);
    if (queue != null) {
      write(queue.withDeletedAt(engine.durable().database().now()));
    }
    return queueId;
  }

  private QueueRow write(QueueRow row) throws SQLException {
    QueueRow stored = Queues.replace(sql, row, revision);
    written.add(stored);
    return stored;
  }

  /** Where a key is in use, or null if it is not. */
  private @Nullable String user(long key) throws SQLException {
    return heldHere.contains(key)
        ? "this node"
        : Presences.others(sql, key, node).stream().findFirst().orElse(null);
  }

  private static IllegalStateException refusal(QueueRow queue, String reason) {
    return new IllegalStateException("'" + queue.name() + "' " + reason);
  }
}
