package io.reliablemessaging.internal.background;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The only source of time in a node, so that a test can move it. */
public interface Clock {

  /** Monotonic, as {@link System#nanoTime()}. */
  long nanos();

  /** Since the epoch. For a caller's instants, and a store with no clock of its own. */
  long millis();

  /** Runs a task, which must not block, once the time has passed. */
  void after(long nanos, Runnable task);

  /** Drops the tasks that are waiting. */
  void close();

  static Clock system() {
    var timer =
        new ScheduledThreadPoolExecutor(
            1, Scheduler.threads("timer"), new ThreadPoolExecutor.DiscardPolicy());
    return new Clock() {
      @Override
      public long nanos() {
        return System.nanoTime();
      }

      @Override
      public long millis() {
        return System.currentTimeMillis();
      }

      @Override
      public void after(long nanos, Runnable task) {
        timer.schedule(task, nanos, TimeUnit.NANOSECONDS);
      }

      @Override
      public void close() {
        timer.shutdownNow();
      }
    };
  }
}
