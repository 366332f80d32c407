package io.reliablemessaging.internal.background;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The threads for one kind of background work. What is submitted after a stop is dropped. */
public final class Workers implements Executor {

  private static final Log log = LogFactory.getLog(Workers.class);

  private final Clock clock;
  private final ExecutorService threads;

  public Workers(Clock clock, ExecutorService threads) {
    this.clock = clock;
    this.threads = threads;
  }

  /** The task reports its own failures. */
  @Override
  public void execute(Runnable task) {
    threads.execute(task);
  }

  public void after(long nanos, Runnable task) {
    if (nanos <= 0) {
      execute(task);
    } else {
      clock.after(nanos, () -> execute(task));
    }
  }

  public void repeat(String duty, Duration interval, Runnable step) {
    repeat(duty, Pacing.limited(interval), step);
  }

  public void repeat(String duty, Pacing pacing, Runnable step) {
    repeatInChunks(
        duty,
        pacing,
        () -> {
          step.run();
          return false;
        });
  }

  /**
   * Starts a duty that survives its failures, and runs less often when it is costly.
   *
   * @param duty worded to precede "fails" and "works again"
   * @param step returns true while it has more to do at once
   */
  public void repeatInChunks(String duty, Pacing pacing, BooleanSupplier step) {
    var alarm = new Alarm(log, duty);
    execute(() -> run(alarm, pacing, step));
  }

  private void run(Alarm alarm, Pacing pacing, BooleanSupplier step) {
    long start = clock.nanos();
    long rest = pacing.restAfterFailureNanos();
    try {
      boolean more = step.getAsBoolean();
      long cost = clock.nanos() - start;
      pacing.took(more ? 0 : cost);
      rest = more ? Math.min(cost, pacing.usualLimit().toNanos()) : pacing.restNanos();
      alarm.clear();
    } catch (RuntimeException | Error e) {
      if (!isStopped()) {
        alarm.raise(e);
      }
    } finally {
      after(rest, () -> run(alarm, pacing, step));
    }
  }

  /** Work that is under way or due still runs. */
  public void stop() {
    threads.shutdown();
  }

  public boolean isStopped() {
    return threads.isShutdown();
  }
}
