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
  private final Threads threads;
  private final Doze doze;
  private final String place;

  interface Threads extends Executor {

    void stop();

    boolean isStopped();
  }

  private record Pool(ExecutorService pool) implements Threads {

    @Override
    public void execute(Runnable task) {
      pool.execute(task);
    }

    @Override
    public void stop() {
      pool.shutdown();
    }

    @Override
    public boolean isStopped() {
      return pool.isShutdown();
    }
  }

  public Workers(Clock clock, ExecutorService threads) {
    this(clock, new Pool(threads), new Doze(), "");
  }

  Workers(Clock clock, Threads threads, Doze doze, String place) {
    this.place = place;
    this.doze = doze;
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
    var alarm = new Alarm(log, duty + place);
    Doze.Gate gate = doze.new Gate();
    execute(() -> run(gate, alarm, pacing, step));
  }

  private void run(Doze.Gate gate, Alarm alarm, Pacing pacing, BooleanSupplier step) {
    Runnable again = () -> run(gate, alarm, pacing, step);
    if (!gate.pass(() -> execute(again))) {
      return;
    }
    long start = clock.nanos();
    long rest = pacing.restAfterFailureNanos();
    try {
      boolean more = step.getAsBoolean();
      long cost = clock.nanos() - start;
      pacing.took(more ? 0 : cost);
      rest = more ? Math.min(cost, pacing.usualLimit().toNanos()) : pacing.restNanos();
      alarm.clear();
      if (more) {
        doze.stir();
      }
    } catch (RuntimeException | Error e) {
      gate.reopen();
      if (!isStopped()) {
        alarm.raise(e);
      }
    } finally {
      after(rest, again);
    }
  }

  /** Work that is under way or due still runs. */
  public void stop() {
    threads.stop();
  }

  public boolean isStopped() {
    return threads.isStopped();
  }
}
