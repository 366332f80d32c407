package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Workers;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.apache.commons.logging.LogFactory;

/** Runs costly counts in turn, resting after each, so that they take a tenth of one connection. */
final class Recounts {

  private static final long LONGEST_REST_NANOS = TimeUnit.MINUTES.toNanos(2);

  private final Queue<Runnable> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unfinished = new AtomicInteger();
  private final Alarm alarm = new Alarm(LogFactory.getLog(Recounts.class), "Counting messages");
  private final Workers thread;
  final Clock clock;
  private final LongSupplier storeTime;

  Recounts(Scheduler scheduler, LongSupplier storeTime) {
    this.thread = scheduler.workers("count", 1);
    this.clock = scheduler.clock();
    this.storeTime = storeTime;
  }

  long now() {
    return storeTime.getAsLong();
  }

  void submit(Runnable count) {
    waiting.add(count);
    if (unfinished.getAndIncrement() == 0) {
      thread.execute(this::runNext);
    }
  }

  private void runNext() {
    long start = clock.nanos();
    try {
      waiting.remove().run();
      alarm.clear();
    } catch (RuntimeException e) {
      if (!thread.isStopped()) {
        alarm.raise(e);
      }
    } finally {
      thread.after(
          Math.min(CachedCount.REST * (clock.nanos() - start), LONGEST_REST_NANOS),
          () -> {
            if (unfinished.decrementAndGet() > 0) {
              runNext();
            }
          });
    }
  }

  void stop() {
    thread.stop();
  }
}
