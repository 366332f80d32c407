package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.topics.Presence;
import io.reliablemessaging.internal.topics.Presences;
import jakarta.jms.JMSException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's client id in each store that it is taken in. In shards that happens with the first
 * subscription there, so a shard that is down keeps no connection from getting its id.
 */
final class ClientIdHolds {

  private final class Hold {

    private final Presences presences;
    private final ReentrantLock taking = new ReentrantLock();
    private final AtomicReference<@Nullable Presence> presence = new AtomicReference<>();

    Hold(Engine engine) {
      this.presences = Topics.of(engine).presences();
    }

    void release() {
      Optional.ofNullable(presence.getAndSet(null)).ifPresent(presences::release);
    }
  }

  private final String id;
  private final Consumer<JMSException> onLoss;
  private final Map<Engine, Hold> holds = new ConcurrentHashMap<>();
  private volatile boolean released;

  ClientIdHolds(String id, Consumer<JMSException> onLoss) {
    this.id = id;
    this.onLoss = onLoss;
  }

  void takeIn(Engine engine) throws JMSException {
    if (!holds.containsKey(engine)) {
      holds.keySet().removeIf(Engine::isClosed);
    }
    Hold hold = holds.computeIfAbsent(engine, Hold::new);
    hold.taking.lock();
    try {
      if (hold.presence.get() == null) {
        hold.presence.set(hold.presences.takeClientId(id, onLoss));
      }
    } finally {
      hold.taking.unlock();
    }
    if (released) {
      hold.release();
    }
  }

  void release() {
    released = true;
    holds.values().forEach(Hold::release);
  }
}
