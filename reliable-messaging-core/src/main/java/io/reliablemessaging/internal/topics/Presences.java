package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueStore;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The client ids and subscriptions that this node uses. Memory is the truth; a background task
 * mends the store's record after a failed write or a lost lease, and removes what dead nodes have
 * left. If another node has taken or deleted what was in use, its {@code onLoss} is called, which
 * must not block.
 */
public final class Presences {

  private static final Log log = LogFactory.getLog(Presences.class);
  private static final int CHUNK = 100;

  /** A store that does not answer holds up a close for no longer than this. */
  private static final long RELEASE_SECONDS = 5;

  private final Engine engine;
  private final Routes routes;
  private final QueueStore queues;
  private final Workers background;

  /** Guards {@link #byKey}, and is held through each change so that it and the store agree. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Map<Long, List<Presence>> byKey = new HashMap<>();

  /** The node id whose record in the store is known to match memory, or 0. */
  private long recordedFor;

  /** The store's epoch at the last comparison. It changes when the store is emptied or restored. */
  private long recordedEpoch;

  /** The node's id at the last comparison. */
  private long comparedAs;

  public Presences(Engine engine, Routes routes) {
    this.engine = engine;
    this.routes = routes;
    this.queues = engine.store().queues();
    this.comparedAs = engine.lease().owner();
    this.background = engine.scheduler().workers("topics", 1);
    Duration interval = engine.settings().getStore().getLease().dividedBy(Tuning.BEATS_PER_LEASE);
    background.repeatInChunks("Tidying subscriptions", Pacing.limited(interval), this::tidy);
  }

  /** Every publish that begins after this returns, on any node, reaches the subscription. */
  public Presence subscribe(SubscriptionRequest request, Consumer<JMSException> onLoss)
      throws JMSException {
    request.check();
    routes.requireUsable(request.topic());
    Presence presence =
        locked(
            () -> {
              QueueDefinition queue = change(rules -> rules.subscribe(request));
              return add(new Presence(queue.id(), false, engine.catalog().remember(queue), onLoss));
            });
    routes.announce(presence.queue());
    return presence;
  }

  public void unsubscribe(@Nullable String clientId, @Nullable String name) throws JMSException {
    if (name == null) {
      throw new InvalidDestinationException("The subscription name is null");
    }
    change(rules -> rules.unsubscribe(clientId, name));
  }

  /** Listener containers that were given one client id are one client; any other use is refused. */
  public Presence takeClientId(String clientId, Consumer<JMSException> onLoss) throws JMSException {
    long key = keyOf(clientId);
    boolean shared = engine.listeners().isSharedClientId(clientId);
    return locked(
        () -> {
          List<Presence> others = byKey.get(key);
          if (others == null || !shared || !others.get(0).shared) {
            change(rules -> rules.takeClientId(key, clientId));
          }
          return add(new Presence(key, shared, null, onLoss));
        });
  }

  /** No queue's name has a question mark, so this is no queue's key. */
  private static long keyOf(String clientId) {
    return Keys.of("client?" + clientId);
  }

  /** Names a client id, on every node, to a noLocal subscription that ignores its publishes. */
  public static String originOf(String clientId) {
    return Long.toHexString(keyOf(clientId));
  }

  private Presence add(Presence presence) {
    byKey.computeIfAbsent(presence.key, key -> new ArrayList<>()).add(presence);
    return presence;
  }

  private <T> T change(SubscriptionRules.Change<T> change) throws JMSException {
    return locked(
        () -> {
          try {
            return SubscriptionRules.apply(engine, byKey.keySet(), change);
          } catch (JMSException | RuntimeException e) {
            // The commit may have happened, so the store's record has to be read again.
            recordedFor = 0;
            throw e;
          }
        });
  }

  private <T> T locked(Engine.Call<T> call) throws JMSException {
    Duration timeout = engine.settings().getStore().getStatementTimeout().plusSeconds(5);
    try {
      if (!lock.tryLock() && !lock.tryLock(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
        throw StoreException.unavailable("it does not answer").toJmsException();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new JMSException("The wait for the store was interrupted", null, e);
    }
    try {
      return call.run();
    } finally {
      lock.unlock();
    }
  }

  /** Never fails: what the store cannot be told now, it is told later. */
  public void release(Presence presence) {
    if (background.isStopped()) {
      return;
    }
    // Containers interrupt the threads they stop, and the release must still finish first.
    boolean interrupted = Thread.interrupted();
    try {
      var dropped = new FutureTask<>(() -> drop(presence));
      background.execute(dropped);
      dropped.get(RELEASE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    } catch (ExecutionException | TimeoutException e) {
      log.warn("A subscription or client id is released once the store answers: " + e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private boolean drop(Presence presence) throws JMSException {
    lock.lock();
    try {
      List<Presence> presences = byKey.get(presence.key);
      boolean last = presences != null && presences.remove(presence) && presences.isEmpty();
      if (last) {
        byKey.remove(presence.key);
        change(rules -> rules.leave(presence.key));
      }
      return last;
    } finally {
      lock.unlock();
    }
  }

  /** Edits the catalog only if there is something to mend. Returns whether there is more. */
  private boolean tidy() {
    try {
      locked(this::reconcile).forEach(Presence::lost);
      return queues.hasPresencesOfDeadNodes()
          && change(rules -> rules.removeAbandoned(CHUNK)) == CHUNK;
    } catch (JMSException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** Makes the store's record match memory, and returns the presences that are lost for good. */
  private List<Presence> reconcile() throws JMSException {
    long node = engine.lease().owner();
    long epoch = engine.store().epoch();
    if (epoch != recordedEpoch) {
      recordedEpoch = epoch;
      recordedFor = 0;
    }
    Set<Long> recorded =
        new HashSet<>(recordedFor == node ? byKey.keySet() : queues.presences(node));
    Set<Long> lostKeys = new HashSet<>();
    for (List<Presence> presences : byKey.values()) {
      Presence presence = presences.get(0);
      if (presence.isOfDeletedQueue()
          || (!recorded.remove(presence.key)
              && !change(
                  rules ->
                      rules.resume(presence.key, presence.isClientId(), node == comparedAs)))) {
        lostKeys.add(presence.key);
      }
    }
    for (long key : recorded) {
      change(rules -> rules.leave(key));
    }
    recordedFor = node;
    comparedAs = node;
    return lostKeys.stream().map(byKey::remove).flatMap(List::stream).toList();
  }

  public void close() {
    background.stop();
  }
}
