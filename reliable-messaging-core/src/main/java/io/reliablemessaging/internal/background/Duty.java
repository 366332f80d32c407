package io.reliablemessaging.internal.background;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A repeating task that survives its failures and runs less often when it is costly. */
public final class Duty {

  private static final Log log = LogFactory.getLog(Duty.class);

  private final ScheduledExecutorService scheduler;
  private final Pacing pacing;
  private final BooleanSupplier step;
  private final Alarm alarm;

  private Duty(
      ScheduledExecutorService scheduler, String name, Pacing pacing, BooleanSupplier step) {
    this.scheduler = scheduler;
    this.pacing = pacing;
    this.step = step;
    this.alarm = new Alarm(log, name);
  }

  /** Starts a duty whose step returns true while it has more to do at once. */
  public static void startChunked(
      ScheduledExecutorService scheduler, String name, Pacing pacing, BooleanSupplier step) {
    Threads.later(scheduler, 0, new Duty(scheduler, name, pacing, step)::run);
  }

  public static void startChunked(
      ScheduledExecutorService scheduler, String name, Duration interval, BooleanSupplier step) {
    startChunked(scheduler, name, Pacing.limited(interval), step);
  }

  public static void start(
      ScheduledExecutorService scheduler, String name, Duration interval, Runnable step) {
    start(scheduler, name, Pacing.limited(interval), step);
  }

  public static void start(
      ScheduledExecutorService scheduler, String name, Pacing pacing, Runnable step) {
    startChunked(
        scheduler,
        name,
        pacing,
        () -> {
          step.run();
          return false;
        });
  }

  private void run() {
    long start = System.nanoTime();
    long rest = pacing.restAfterFailureNanos();
    try {
      boolean more = step.getAsBoolean();
      long cost = System.nanoTime() - start;
      pacing.took(more ? 0 : cost);
      rest = more ? cost : pacing.restNanos();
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
