package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Acknowledgements that nobody waits for. They are written in batches, and retried until done. */
final class BackgroundAcknowledgements {

  private static final Log log = LogFactory.getLog(BackgroundAcknowledgements.class);

  private final Consumer<Settlement> store;
  private final Clock clock;
  private final Load load;
  private final Alarm alarm = new Alarm(log, "Writing acknowledgements");
  private final ConcurrentLinkedQueue<Delivery> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger backlog = new AtomicInteger();
  private final Doze doze;

  /** Null while there is nothing to write in a shard that dozes. Changed under this monitor. */
  private volatile @Nullable Thread thread;

  private volatile boolean urgent;
  private volatile boolean closed;

  BackgroundAcknowledgements(Consumer<Settlement> store, Scheduler scheduler) {
    this.store = store;
    this.clock = scheduler.clock();
    this.doze = scheduler.doze();
    this.load = new Load(clock.nanos());
  }

  void add(Delivery delivery) {
    queue.add(delivery);
    boolean first = backlog.getAndIncrement() == 0;
    boolean hurry = delivery.holdsUpOthers() && !urgent;
    if (hurry) {
      urgent = true;
    }
    if (first || hurry) {
      wake();
    }
  }

  private synchronized void wake() {
    if (thread == null) {
      thread = Scheduler.start("acknowledge", this::run);
    } else {
      LockSupport.unpark(thread);
    }
  }

  private synchronized boolean retire() {
    boolean idle = backlog.get() == 0;
    if (idle) {
      thread = null;
    }
    return idle;
  }

  boolean isBackedUp() {
    return backlog.get() > Tuning.ACKNOWLEDGE_MAX_BACKLOG;
  }

  private void run() {
    int size = Tuning.CLAIM_MAX;
    List<Delivery> early = List.of();
    while (!closed || backlog.get() > 0) {
      if (backlog.get() == 0) {
        if (doze.isDozing() && retire()) {
          return;
        }
        LockSupport.parkNanos(this, Tuning.PULSE_NANOS);
        continue;
      }
      if (!urgent && !closed && backlog.get() - early.size() < size) {
        LockSupport.parkNanos(this, Tuning.ACKNOWLEDGE_GATHER_NANOS);
      }
      urgent = false;
      long now = clock.nanos();
      List<Delivery> batch = new ArrayList<>(early);
      for (Delivery next; batch.size() - early.size() < size && (next = queue.poll()) != null; ) {
        next.acknowledgedNanos = now;
        batch.add(next);
      }
      early = closed ? List.of() : removeEarly(batch, now);
      if (batch.isEmpty()) {
        continue;
      }
      try {
        store.accept(
            new Settlement(
                Settler.claimsOf(batch), Outcome.ACKNOWLEDGE, false, sweeps(batch, now)));
        alarm.clear();
        size = Math.min(2 * size, Tuning.CLAIM_MAX);
      } catch (RuntimeException | Error e) {
        alarm.raise(e);
        if (closed) {
          return;
        }
        queue.addAll(batch);
        size = Math.max(1, size / 4);
        LockSupport.parkNanos(this, Tuning.STORE_RETRY_NANOS);
        continue;
      }
      batch.forEach(Delivery::acknowledged);
      backlog.addAndGet(-batch.size());
    }
  }

  /**
   * Under heavy traffic, removing rows while they are in the cache costs less than marking them for
   * the sweeper. Consumers that are behind need the store's time more.
   */
  private boolean sweeps(List<Delivery> batch, long now) {
    long bytes = 0;
    boolean caughtUp = true;
    for (Delivery delivery : batch) {
      bytes += delivery.claim.data().length;
      caughtUp &= delivery.feed.refill.isCaughtUp();
    }
    return load.add(batch.size(), bytes, now) && caughtUp;
  }

  /** Removes and returns the messages whose companions may soon be acknowledged too. */
  private static List<Delivery> removeEarly(List<Delivery> batch, long now) {
    Map<List<? extends Claim>, List<Delivery>> together = new IdentityHashMap<>();
    for (Delivery delivery : batch) {
      List<? extends Claim> companions = delivery.claim.companions();
      if (!companions.isEmpty()) {
        together.computeIfAbsent(companions, key -> new ArrayList<>()).add(delivery);
      }
    }
    Set<Delivery> early = new LinkedHashSet<>();
    together.forEach(
        (companions, here) -> {
          if (here.size() < companions.size()
              && now - here.get(0).acknowledgedNanos < Tuning.COMPANIONS_WAIT_NANOS) {
            early.addAll(here);
          }
        });
    batch.removeAll(early);
    return List.copyOf(early);
  }

  /** Lets the thread end once it has written what is queued, or failed to. */
  void stop() {
    closed = true;
    LockSupport.unpark(thread);
  }

  void close() throws InterruptedException {
    stop();
    Thread writing = thread;
    if (writing != null) {
      writing.join();
    }
  }
}
