package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.background.Duty;
import io.reliablemessaging.internal.background.Threads;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Presences;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * What this node holds. Memory is the truth; a duty brings the store's record back in line after a
 * failed write or a lost lease, and removes what dead nodes have left.
 */
final class Holds {

  private static final Log log = LogFactory.getLog(Holds.class);
  private static final int CHUNK = 100;

  /** A store that does not answer holds up a close for no longer than this. */
  private static final long RELEASE_SECONDS = 5;

  private final Engine engine;
  private final Database database;
  private final ScheduledExecutorService background = Threads.scheduler("topics", 1);

  /** Guards {@link #byKey}, and is held through each turn so that the two agree. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Map<Long, List<Hold>> byKey = new HashMap<>();

  /** The client ids that listener containers were the last to win. */
  private final Set<Long> sharedClientIds = new HashSet<>();

  /** The incarnation whose record in the store is known to match memory, or 0. */
  private long recordedFor;

  private long recordedEpoch;

  Holds(Engine engine) {
    this.engine = engine;
    this.database = engine.durable().database();
  }

  void start() {
    Duration interval = engine.settings().getStore().getLease().dividedBy(5);
    Duty.startChunked(background, "Tidying subscriptions", interval, this::tidy);
  }

  /** Applies a change, and records the hold that it wins. */
  <T> Hold acquire(Turn.Change<T> change, Function<T, Hold> holdOf) throws JMSException {
    return locked(
        () -> {
          Hold hold = holdOf.apply(change(change));
          byKey.computeIfAbsent(hold.key(), key -> new ArrayList<>()).add(hold);
          return hold;
        });
  }

  /** Listener containers that were given one client id are one client; any other use is refused. */
  Hold acquireClientId(long key, String clientId, Consumer<JMSException> onLoss)
      throws JMSException {
    boolean shared = engine.listeners().isSharedClientId(clientId);
    return locked(
        () -> {
          List<Hold> holds = byKey.get(key);
          var hold = new Hold(this, key, null, onLoss);
          if (holds != null && shared && sharedClientIds.contains(key)) {
            holds.add(hold);
            return hold;
          }
          acquire(turn -> turn.holdClientId(key, clientId), held -> hold);
          if (shared) {
            sharedClientIds.add(key);
          } else {
            sharedClientIds.remove(key);
          }
          return hold;
        });
  }

  <T> T change(Turn.Change<T> change) throws JMSException {
    return locked(
        () -> {
          try {
            return Turn.take(engine, byKey.keySet(), change);
          } catch (JMSException | RuntimeException e) {
            recordedFor = 0;
            throw e;
          }
        });
  }

  private <T> T locked(Engine.Call<T> call) throws JMSException {
    Duration patience = engine.settings().getStore().getStatementTimeout().plusSeconds(5);
    try {
      if (!lock.tryLock() && !lock.tryLock(patience.toMillis(), TimeUnit.MILLISECONDS)) {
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

  void release(Hold hold) {
    if (background.isShutdown()) {
      return;
    }
    // Containers interrupt the threads they stop, and the release must still finish first.
    boolean interrupted = Thread.interrupted();
    try {
      background.submit(() -> drop(hold)).get(RELEASE_SECONDS, TimeUnit.SECONDS);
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

  private boolean drop(Hold hold) throws JMSException {
    lock.lock();
    try {
      List<Hold> holds = byKey.get(hold.key());
      boolean last = holds != null && holds.remove(hold) && holds.isEmpty();
      if (last) {
        byKey.remove(hold.key());
        change(turn -> turn.leave(hold.key()));
      }
      return last;
    } finally {
      lock.unlock();
    }
  }

  /** Takes a turn only if there is something to mend. Returns whether there is more. */
  private boolean tidy() {
    try {
      locked(this::reconcile).forEach(Hold::lost);
      return database.read(Presences::anyOfDeadNodes)
          && change(turn -> turn.removeAbandoned(CHUNK)) == CHUNK;
    } catch (JMSException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** Returns the holds that are lost for good. */
  private List<Hold> reconcile() throws JMSException {
    long node = engine.lease().owner();
    long epoch = database.epoch();
    if (epoch != recordedEpoch) {
      recordedEpoch = epoch;
      recordedFor = 0;
    }
    Set<Long> recorded =
        new HashSet<>(
            recordedFor == node ? byKey.keySet() : database.read(sql -> Presences.of(sql, node)));
    Set<Long> lostKeys = new HashSet<>();
    for (List<Hold> holds : byKey.values()) {
      Hold hold = holds.get(0);
      if (hold.isOfDeletedQueue()
          || (!recorded.remove(hold.key())
              && !change(turn -> turn.resume(hold.key(), hold.isClientId())))) {
        lostKeys.add(hold.key());
      }
    }
    for (long key : recorded) {
      change(turn -> turn.leave(key));
    }
    recordedFor = node;
    return lostKeys.stream().map(byKey::remove).flatMap(List::stream).toList();
  }

  void close() {
    background.shutdown();
  }
}
