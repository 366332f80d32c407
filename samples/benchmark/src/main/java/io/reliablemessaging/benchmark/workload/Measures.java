package io.reliablemessaging.benchmark.workload;

import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.Callable;

/** The two ways to measure a rate: under steady traffic, and from a backlog. */
final class Measures {
  private static final Duration WARM_UP_SLICE = Duration.ofSeconds(1);
  private static final int WARM_UP_BACKLOG = 10_000;
  private static final int WARM_UP_FRACTION = 10;

  /** Sends a backlog. */
  interface Filling {
    void store(App app, int messages) throws Exception;
  }

  private Measures() {}

  /** Starts the application, reports its rate under the traffic, and closes it. */
  static double steady(Run run, AppBuilder builder, Traffic traffic) throws Exception {
    try (App app = builder.start()) {
      double rate = steadyRate(run, app, traffic);
      run.reportRate(rate);
      return rate;
    }
  }

  static double steadyRate(Run run, App app, Traffic traffic) throws Exception {
    return warmRate(run, app, traffic, run.options().seconds());
  }

  /** Measures for long enough to take in the sweeper's runs and a cycle of PostgreSQL's vacuum. */
  static double lastingRate(Run run, App app, Traffic traffic) throws Exception {
    return warmRate(run, app, traffic, run.scaleDuration(Duration.ofMinutes(1)));
  }

  private static double warmRate(Run run, App app, Traffic traffic, Duration duration)
      throws Exception {
    warmUp(run, app, traffic);
    return withCosts(run, app, () -> traffic.rate(app, duration));
  }

  /** Starts the listeners and sends until the JIT compiler has settled. */
  static void warmUp(Run run, App app, Traffic traffic) throws Exception {
    app.startListeners();
    run.warmUpWith(() -> traffic.rate(app, WARM_UP_SLICE));
  }

  /** Starts the application, reports the rate at which it drains a backlog, and closes it. */
  static void drain(Run run, AppBuilder builder, int backlog) throws Exception {
    try (App app = builder.start()) {
      run.reportRate(drainRate(run, app, Traffic.BATCH::store, backlog));
    }
  }

  static double drainRate(Run run, App app, Filling filling, int backlog) throws Exception {
    int sample = Math.min(backlog / WARM_UP_FRACTION + 1, WARM_UP_BACKLOG);
    run.warmUpWith(() -> storeAndDrain(app, filling, sample, Callable::call));
    return storeAndDrain(app, filling, backlog, drain -> withCosts(run, app, drain));
  }

  private interface Meter {
    double measure(Callable<Double> drain) throws Exception;
  }

  private static double storeAndDrain(App app, Filling filling, int backlog, Meter meter)
      throws Exception {
    int before = app.ledger().sent();
    filling.store(app, backlog);
    double rate =
        meter.measure(
            () -> {
              long start = System.nanoTime();
              app.startListeners();
              return app.rateOnceDelivered(app.ledger().sent() - before, start);
            });
    app.stopListeners();
    return rate;
  }

  /**
   * Remarks on what the measured part cost this JVM; much compiling means that the warm-up was too
   * short.
   */
  private static double withCosts(Run run, App app, Callable<Double> measure) throws Exception {
    long cpu = cpuNanos();
    long compiling = run.warmUp().compilingMillis().getAsLong();
    long start = System.nanoTime();
    double rate = measure.call();
    double messages = rate * (app.ledger().lastDelivery() - start) / 1e9;
    run.figures()
        .remark(
            String.format(
                Locale.ROOT,
                "%.0f µs CPU a message, %d ms compiling",
                (cpuNanos() - cpu) / 1e3 / messages,
                run.warmUp().compilingMillis().getAsLong() - compiling));
    return rate;
  }

  static double millis(Runnable call) {
    long start = System.nanoTime();
    call.run();
    return millisSince(start);
  }

  static double millisSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1e6;
  }

  static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }

  static double max(double[] values) {
    return Arrays.stream(values).max().orElseThrow();
  }

  static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }
}
