package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.delivery.Receiver;
import io.reliablemessaging.internal.delivery.Rota;
import io.reliablemessaging.internal.delivery.Supply;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.JMSException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** A consumer's receivers in the shards that it has joined. */
public final class ShardReceiver implements Supply {

  private final ShardFeeding feeding;

  /** Null for a consumer that takes only from its thread's shard. */
  private final Rota.@Nullable Member turns;

  private final Map<Receiver, Engine> engines = new ConcurrentHashMap<>();

  // Guarded by this.
  private final Map<Engine, List<Receiver>> receivers = new HashMap<>();
  private boolean started;
  private boolean closed;

  /** For the consumer's own thread. */
  private @Nullable Engine source;

  ShardReceiver(ShardFeeding feeding, boolean servesAll) {
    this.feeding = feeding;
    IntSupplier threads =
        Objects.requireNonNullElse(feeding.request.destination().listenerThreads(), () -> 1);
    this.turns =
        servesAll
            ? feeding.shards.rota(feeding.request.key())
            .new Member(threads, receiver -> feeding.work.mayEnter(engines.get(receiver)))
            : null;
  }

  synchronized void add(Engine engine, QueueEntry queue) {
    if (closed) {
      return;
    }
    Selector selector = feeding.request.selector();
    List<Receiver> own =
        turns == null
            ? List.of(engine.receiver(queue, selector))
            : queue.inEachStore().stream()
                .map(entry -> engine.lane(entry).consumers().receiver(entry, selector))
                .toList();
    receivers.put(engine, own);
    for (Receiver receiver : own) {
      engines.put(receiver, engine);
      if (turns != null) {
        turns.add(receiver);
      }
      if (started) {
        receiver.start();
      }
    }
  }

  void remove(Engine engine) {
    List<Receiver> own;
    synchronized (this) {
      own = receivers.remove(engine);
    }
    for (Receiver receiver : own == null ? List.<Receiver>of() : own) {
      if (turns != null) {
        turns.remove(receiver);
      }
      receiver.close();
      engines.remove(receiver);
    }
  }

  /** What a receive takes from: this, or the receiver of the thread's shard. Null once closed. */
  @Nullable Supply choose() throws JMSException {
    if (turns != null) {
      return this;
    }
    Engine engine = feeding.current();
    feeding.work.enter(engine);
    feeding.join(engine);
    synchronized (this) {
      List<Receiver> own = receivers.get(engine);
      return own == null ? null : own.get(0);
    }
  }

  @Override
  public @Nullable Delivery take(long timeoutMillis) throws JMSException {
    Rota.Member member = Objects.requireNonNull(turns);
    while (true) {
      Delivery delivery = member.take(timeoutMillis);
      source = delivery == null ? null : engines.get(member.last());
      if (delivery == null || source != null) {
        return delivery;
      }
      // Its shard has just left.
      delivery.giveBack();
    }
  }

  /** The engine of the message taken last. */
  public Engine source() {
    return Objects.requireNonNull(source);
  }

  @Override
  public List<Delivery> takeFresh(int max) {
    return Objects.requireNonNull(turns).takeFresh(max);
  }

  @Override
  public synchronized void start() {
    started = !closed;
    engines.keySet().forEach(Receiver::start);
    if (turns != null) {
      turns.start();
    }
  }

  @Override
  public void stop() {
    List<Receiver> all;
    synchronized (this) {
      started = false;
      all = List.copyOf(engines.keySet());
    }
    if (turns != null) {
      turns.stop();
    }
    all.forEach(Receiver::stop);
  }

  @Override
  public void close() {
    List<Engine> all;
    synchronized (this) {
      closed = true;
      all = List.copyOf(receivers.keySet());
    }
    if (turns != null) {
      turns.close();
    }
    all.forEach(this::remove);
  }
}
