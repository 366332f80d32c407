package io.reliablemessaging.benchmark.workload;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.LongSupplier;

/**
 * Repeats a piece of load until the JIT compilers have settled. The rule is the same for every
 * provider.
 *
 * @param limit when to stop all the same
 * @param compilingMillis how long the compilers of all the provider's JVMs have worked so far
 */
public record WarmUp(Duration limit, LongSupplier compilingMillis) {
  /** A compilation counts only when it ends, and a large one takes most of a second. */
  private static final long WINDOW_MILLIS = 2_000;

  private static final double SETTLED_SHARE = 0.1;

  interface Load {
    void apply() throws Exception;
  }

  private record Reading(long millis, long compiling) {}

  public static long compilingMillisOfThisJvm() {
    return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
  }

  /** Returns how it ended, for the progress lines. */
  String repeat(Load load) throws Exception {
    return repeat(load, () -> System.nanoTime() / 1_000_000);
  }

  String repeat(Load load, LongSupplier clock) throws Exception {
    long start = clock.getAsLong();
    Deque<Reading> recent = new ArrayDeque<>();
    Reading now = new Reading(0, compilingMillis.getAsLong());
    Reading before = now;
    while (now.millis() < limit.toMillis()) {
      load.apply();
      now = new Reading(clock.getAsLong() - start, compilingMillis.getAsLong());
      recent.add(now);
      while (now.millis() - recent.getFirst().millis() >= WINDOW_MILLIS) {
        before = recent.removeFirst();
      }
      long window = now.millis() - before.millis();
      if (window >= WINDOW_MILLIS
          && now.compiling() - before.compiling() < SETTLED_SHARE * window) {
        return "warm after " + now.millis() / 1000 + " s";
      }
    }
    return "warm-up stopped at its limit";
  }
}
