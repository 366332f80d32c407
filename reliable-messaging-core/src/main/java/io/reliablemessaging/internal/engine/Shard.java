package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.store.ShardRoute;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.JMSException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One shard's life on a node: it opens its engine, opens it anew if it moves, and closes it. */
final class Shard {

  private static final Log log = LogFactory.getLog(Shard.class);
  private static final String SILENT = "The store does not answer. The log has the cause.";

  final String name;
  private final ShardSet all;
  private final Alarm alarm;
  private final Scheduler scheduler;
  private final Workers thread;
  private final AtomicBoolean leaving = new AtomicBoolean();
  private volatile CompletableFuture<Void> tried = new CompletableFuture<>();
  private volatile ShardRoute route;
  private volatile @Nullable Object pool;
  private volatile @Nullable String error = "It is being opened.";

  /** Changed under this monitor. */
  private volatile @Nullable Engine engine;

  Shard(String name, ShardSet all) {
    this.name = name;
    this.all = all;
    this.alarm = new Alarm(log, "Shard '%s'".formatted(name));
    this.route = all.newRoute(name);
    this.scheduler = new Scheduler(all.clock(), all.threads, name);
    this.thread = scheduler.workers("shard", 1);
  }

  /** Tries once, and again later if that fails. */
  void open() {
    Engine opened = null;
    try {
      if (!isLeaving()) {
        route = all.newRoute(name);
        pool = route.pool();
        var own = new Scheduler(all.clock(), all.threads, name);
        own.doze().setLean(true);
        own.doze().begin();
        opened = Engine.start(all.settings(), all.dataSource(), own, route, all.listeners());
        pool = route.pool();
        all.opened(opened);
        begin(opened);
      }
    } catch (RuntimeException | Error e) {
      alarm.raise(e);
      // Only the provider's own refusals are sure to quote no password and no row.
      boolean refused = e instanceof ConfigurationException && e.getCause() == null;
      error = refused ? String.valueOf(e.getMessage()) : SILENT;
      if (opened != null) {
        shut(opened, 0);
      }
      thread.after(refused ? Tuning.SHARD_REFUSED_NANOS : Tuning.PULSE_NANOS, this::open);
    } finally {
      tried.complete(null);
    }
  }

  private void begin(Engine opened) {
    synchronized (this) {
      if (!isLeaving()) {
        engine = opened;
        error = null;
        alarm.clear();
        var pulse = new Pulse(opened);
        // Shards that open together would otherwise all want a thread at once.
        thread.after(
            ThreadLocalRandom.current().nextLong(Tuning.PULSE_NANOS), () -> look(opened, pulse));
        return;
      }
    }
    shut(opened, 0);
  }

  private void look(Engine open, Pulse pulse) {
    try {
      if (hasMoved(open)) {
        reopen(open);
        return;
      }
      pulse.run();
      error = null;
      alarm.clear();
    } catch (RuntimeException | Error e) {
      if (!isLeaving()) {
        error = SILENT;
        alarm.raise(e);
      }
    }
    thread.after(Tuning.PULSE_NANOS, () -> look(open, pulse));
  }

  private boolean hasMoved(Engine open) {
    Object now = route.pool();
    return route.isMoved()
        || (now != null && now != pool)
        || (route.takeDoubt() && !open.store().shard().isAtEndOfRoute());
  }

  private void reopen(Engine old) {
    log.info("Shard '%s' is routed to another place, and is opened there".formatted(name));
    synchronized (this) {
      tried = new CompletableFuture<>();
      engine = null;
    }
    all.closing(old);
    all.threads.execute(() -> shut(old, Tuning.SHARD_LEAVE_NANOS));
    open();
  }

  /** Waits for the first attempt to open it, but for no later one. */
  Engine engine() throws JMSException {
    Engine open = engine;
    if (open == null) {
      await(tried, all.settings());
      open = engine;
    }
    if (open == null) {
      throw StoreException.unavailable(
              "shard '%s' is down. %s"
                  .formatted(name, Objects.requireNonNullElse(error, "It has left.")))
          .toJmsException();
    }
    return open;
  }

  /** The caller looks for itself whether the step has had its effect. */
  static void await(Future<?> step, ReliableMessagingSettings settings) {
    try {
      step.get(settings.getStore().getStatementTimeout().toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException e) {
      log.debug("A shard is not ready", e);
    }
  }

  @Nullable Engine engineIfOpen() {
    return isLeaving() ? null : engine;
  }

  void noteSilent() {
    error = SILENT;
  }

  boolean wasTried() {
    return tried.isDone();
  }

  ShardStatus status() {
    Engine open = engine;
    String why = error;
    if (why == null && (open == null || !open.lease().isValid())) {
      why = SILENT;
    }
    return new ShardStatus(name, why == null, why);
  }

  @Nullable Object pool() {
    return pool;
  }

  void setSharesSessions(boolean shares) {
    route.setSharesSessions(shares);
  }

  boolean isLeaving() {
    return leaving.get();
  }

  /** Returns false if it has begun already. */
  synchronized boolean beginLeaving() {
    scheduler.close();
    return leaving.compareAndSet(false, true);
  }

  /** Running listeners can still send and commit until this returns. */
  void leave() {
    end(Tuning.SHARD_LEAVE_NANOS);
  }

  /** For a node whose listeners have ended. */
  void close() {
    beginLeaving();
    end(0);
  }

  private void end(long patienceNanos) {
    Engine open = engine;
    if (open != null) {
      shut(open, patienceNanos);
    }
    synchronized (this) {
      engine = null;
    }
    tried.complete(null);
  }

  private void shut(Engine open, long patienceNanos) {
    try {
      all.closing(open);
      long start = all.clock().nanos();
      while (all.clock().nanos() - start < patienceNanos
          && open.lanes().stream().anyMatch(lane -> !lane.consumers().holdings().isEmpty())) {
        LockSupport.parkNanos(Tuning.SHARD_RECHECK_NANOS);
      }
    } finally {
      open.close();
    }
  }
}
