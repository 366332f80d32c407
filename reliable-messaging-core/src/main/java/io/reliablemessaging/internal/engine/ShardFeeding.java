package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.delivery.Supply;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.selector.Selector;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's queue in each shard. A listener joins every shard, those that come later too. Any
 * other consumer joins, and takes from, the shard that its thread is in.
 */
public final class ShardFeeding implements Feeding, Shards.Follower {

  private static final Log log = LogFactory.getLog(ShardFeeding.class);

  /**
   * What a consumer asks for.
   *
   * @param key equal for the consumers that share a queue and a selector
   * @param only the one shard of a temporary destination
   */
  public record Request(
      RmDestination destination,
      Object key,
      @Nullable Selector selector,
      @Nullable Engine only,
      Joiner joiner) {}

  final ShardSet shards;
  final Request request;
  final SessionWork work;
  private final Map<Engine, Alarm> alarms = new ConcurrentHashMap<>();

  // Guarded by this, which is never held during I/O.
  private final Map<Engine, Source> joined = new HashMap<>();
  private @Nullable ShardReceiver receiver;
  private boolean following;
  private boolean released;

  public ShardFeeding(ShardSet shards, Request request, SessionWork work) throws JMSException {
    this.shards = shards;
    this.request = request;
    this.work = work;
    request.destination.checkName();
    if (request.only != null || (!isForContainer() && shards.currentName() != null)) {
      join(current());
    } else if (request.destination.isTopic()) {
      followAll();
    }
  }

  private boolean isForContainer() {
    return request.destination.listenerThreads() != null;
  }

  Engine current() throws JMSException {
    return request.only != null ? request.only : shards.current();
  }

  @Override
  public Supply newSupply(boolean listening) {
    boolean servesAll = listening || isForContainer();
    if (servesAll && request.only == null) {
      followAll();
    }
    synchronized (this) {
      var made = new ShardReceiver(this, servesAll);
      joined.forEach((engine, there) -> made.add(engine, there.queue()));
      receiver = made;
      return made;
    }
  }

  /** Waits a little for the shards that are up, so that a subscription is there when it returns. */
  private void followAll() {
    List<Engine> present;
    synchronized (this) {
      present = following || released ? List.of() : shards.add(this);
      following = true;
    }
    List<Future<?>> awaited = new ArrayList<>();
    for (Engine engine : present) {
      Future<?> done = CompletableFuture.runAsync(() -> opened(engine), shards.threads);
      if (engine.lease().isValid()) {
        awaited.add(done);
      }
    }
    long end = shards.clock().nanos() + Tuning.SHARD_START_NANOS;
    try {
      for (Future<?> done : awaited) {
        done.get(end - shards.clock().nanos(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      log.debug("Some shards are joined in the background", e);
    }
  }

  @Override
  public void opened(Engine engine) {
    if (!isWanted(engine)) {
      alarms.remove(engine);
      return;
    }
    try {
      join(engine);
      Optional.ofNullable(alarms.remove(engine)).ifPresent(Alarm::clear);
    } catch (JMSException | RuntimeException e) {
      String duty =
          "Consuming '%s' in shard '%s'".formatted(request.destination.name(), engine.shard());
      alarms.computeIfAbsent(engine, key -> new Alarm(log, duty)).raise(e);
      shards.clock().after(Tuning.PULSE_NANOS, () -> shards.threads.execute(() -> opened(engine)));
    }
  }

  private synchronized boolean isWanted(Engine engine) {
    return !released && shards.isOpen(engine);
  }

  void join(Engine engine) throws JMSException {
    List<Engine> gone;
    synchronized (this) {
      if (joined.containsKey(engine)) {
        return;
      }
      // Only a follower is told of shards that close.
      gone =
          following ? List.of() : joined.keySet().stream().filter(one -> !isWanted(one)).toList();
    }
    gone.forEach(this::closing);
    Source there = request.joiner.join(engine, failure -> lost(engine, failure));
    synchronized (this) {
      if (isWanted(engine) && joined.putIfAbsent(engine, there) == null) {
        if (receiver != null) {
          receiver.add(engine, there.queue());
        }
        there = null;
      }
    }
    if (there != null) {
      there.release().run();
    }
    // Other nodes learn of the consumer from this one's report.
    engine.scheduler().doze().runOnce();
  }

  /** Closing the connection, as a node without shards does, would stop every other shard too. */
  private void lost(Engine engine, JMSException failure) {
    log.warn(
        "The subscription to '%s' in shard '%s' was lost, and is made anew"
            .formatted(request.destination.name(), engine.shard()));
    log.debug("The subscription was lost", failure);
    shards.threads.execute(
        () -> {
          closing(engine);
          opened(engine);
        });
  }

  @Override
  public void closing(Engine engine) {
    Source there;
    ShardReceiver current;
    synchronized (this) {
      there = joined.remove(engine);
      current = receiver;
    }
    if (there != null) {
      if (current != null) {
        current.remove(engine);
      }
      there.release().run();
      engine.scheduler().doze().runOnce();
    }
  }

  @Override
  public void release() {
    List<Engine> engines;
    synchronized (this) {
      released = true;
      engines = List.copyOf(joined.keySet());
    }
    shards.remove(this);
    engines.forEach(this::closing);
  }
}
