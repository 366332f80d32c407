package io.reliablemessaging.background;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A repeating task that survives its failures and runs less often when it is costly. */
public final class Duty {

  private static final Log log = LogFactory.getLog(Duty.class);

  /** A duty rests this many times as long as it worked. */
  private static final int REST = 20;

  private final ScheduledExecutorService scheduler;
  private final long intervalNanos;
  private final BooleanSupplier step;
  private final Alarm alarm;

  private Duty(
      ScheduledExecutorService scheduler, String name, Duration interval, BooleanSupplier step) {
    this.scheduler = scheduler;
    this.intervalNanos = interval.toNanos();
    this.step = step;
    this.alarm = new Alarm(log, name);
  }

  /** Starts a duty whose step returns true while it has more to do at once. */
  public static void startChunked(
      ScheduledExecutorService scheduler, String name, Duration interval, BooleanSupplier step) {
    Threads.later(scheduler, 0, new Duty(scheduler, name, interval, step)::run);
  }

  public static void start(
      ScheduledExecutorService scheduler, String name, Duration interval, Runnable step) {
    startChunked(
        scheduler,
        name,
        interval,
        () -> {
          step.run();
          return false;
        });
  }

  private void run() {
    long start = System.nanoTime();
    long rest = intervalNanos;
    try {
      boolean more = step.getAsBoolean();
      long cost = System.nanoTime() - start;
      // The cap keeps one stall, of the process or the store, from suspending a duty for long.
      rest = more ? cost : Math.max(rest, Math.min(cost * REST, intervalNanos * REST));
      alarm.clear();
    } catch (RuntimeException | OutOfMemoryError e) {
      if (!scheduler.isShutdown()) {
        alarm.raise(e);
      }
    } finally {
      Threads.later(scheduler, rest, this::run);
    }
  }
}
