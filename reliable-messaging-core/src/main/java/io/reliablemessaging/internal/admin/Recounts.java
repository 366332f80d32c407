package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Threads;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.commons.logging.LogFactory;

/** Runs costly counts in turn, resting after each, so that they take a tenth of one connection. */
final class Recounts {

  private static final long LONGEST_REST_NANOS = TimeUnit.MINUTES.toNanos(2);

  private final ExecutorService thread = Threads.scheduler("count", 1);
  private final Alarm alarm = new Alarm(LogFactory.getLog(Recounts.class), "Counting messages");
  private final LongSupplier clock;

  Recounts(LongSupplier clock) {
    this.clock = clock;
  }

  long now() {
    return clock.getAsLong();
  }

  void submit(Runnable count) {
    thread.execute(() -> run(count));
  }

  private void run(Runnable count) {
    long start = System.nanoTime();
    try {
      count.run();
      alarm.clear();
    } catch (RuntimeException e) {
      if (!thread.isShutdown()) {
        alarm.raise(e);
      }
    }
    try {
      long rest = CachedCount.REST * (System.nanoTime() - start);
      TimeUnit.NANOSECONDS.sleep(Math.min(rest, LONGEST_REST_NANOS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void stop() {
    thread.shutdownNow();
  }
}
