package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Ends a node once, and in a bounded time even if its store does not answer. */
final class Shutdown {

  private static final Log log = LogFactory.getLog(Engine.class);

  /** Leaves the store in order, which may wait for it. */
  interface Leaving {
    void run() throws InterruptedException;
  }

  /** These end everything without I/O. */
  private final Deque<Runnable> stops = new ArrayDeque<>();

  private final AtomicBoolean begun = new AtomicBoolean();

  Shutdown(Scheduler scheduler) {
    stops.add(scheduler::close);
  }

  void stopFirst(Runnable stop) {
    stops.addFirst(stop);
  }

  void stopLast(Runnable stop) {
    stops.addLast(stop);
  }

  boolean hasBegun() {
    return begun.get();
  }

  void stopAll() {
    stops.forEach(Runnable::run);
  }

  /** {@code writers} are ended on the caller's thread, before the node leaves. */
  void run(List<Runnable> writers, Leaving leaving) {
    if (!begun.compareAndSet(false, true)) {
      return;
    }
    // An earlier interrupt would end the waits below at once, with messages still held.
    boolean interrupted = Thread.interrupted();
    writers.forEach(Runnable::run);
    Thread thread = Scheduler.start("shutdown", () -> leave(leaving));
    try {
      thread.join(Tuning.LEAVE_MILLIS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (thread.isAlive()) {
      log.warn("The store does not answer. Held messages return once rm.store.lease has passed.");
    }
    stopAll();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private static void leave(Leaving leaving) {
    try {
      leaving.run();
    } catch (InterruptedException | RuntimeException e) {
      log.warn("The node could not leave its store in order: " + e);
    }
  }
}
