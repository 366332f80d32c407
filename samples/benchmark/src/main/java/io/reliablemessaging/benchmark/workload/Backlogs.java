package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.Arrays;

/** Traffic beside millions of stored messages. */
final class Backlogs {
  private static final int ENDPOINT_CALLS = 5;
  private static final Duration LONGEST_SWEEP = Duration.ofMinutes(10);

  private Backlogs() {}

  /**
   * Fanin runs on another queue of the store, since its rate is end to end; drain takes the head of
   * the backlog.
   */
  static void waiting(Run run) throws Exception {
    double usualFanin = fanin(run, run.app().otherQueue("usual"));
    double usualDrain;
    try (App app = run.app().web().start()) {
      usualDrain = Measures.drainRate(run, app, run.options().backlog());
    }
    run.report("fanin, empty", Unit.RATE, usualFanin);
    run.report("drain, empty", Unit.RATE, usualDrain);

    Ledger ledger;
    long start = System.nanoTime();
    double usualStartUp;
    try (App app = run.app().web().start()) {
      usualStartUp = millisSince(start);
      Traffic.BATCH.store(app, run.scaleMessages(5_000_000));
      ledger = app.ledger();
    }
    run.reportShare("fanin", fanin(run, run.app().otherQueue("beside")), usualFanin, 80);

    start = System.nanoTime();
    try (App app = run.app().web().ledger(ledger).start()) {
      run.report("start-up", Unit.MILLISECONDS, millisSince(start), usualStartUp);
      timeEndpoint(run, app);
      int head = Math.min(run.options().backlog(), ledger.sent());
      start = System.nanoTime();
      app.startListeners();
      ledger.await(head, App.PATIENCE);
      run.reportShare("drain", head * 1e3 / millisSince(start), usualDrain, 80);
      run.report("drain, to the end", Unit.RATE, app.rateOnceDelivered(ledger.sent(), start));
    }
  }

  private static void timeEndpoint(Run run, App app) {
    Endpoint endpoint = new Endpoint(app);
    double[] millis = new double[ENDPOINT_CALLS + 1];
    for (int i = 0; i < millis.length; i++) {
      long start = System.nanoTime();
      endpoint.read();
      millis[i] = millisSince(start);
    }
    run.report("endpoint, first call", Unit.MILLISECONDS, millis[0]);
    run.report(
        "endpoint, slowest later call",
        Unit.MILLISECONDS,
        Arrays.stream(millis).skip(1).max().orElseThrow(),
        100.0);
  }

  /**
   * A retention keeps the delivered messages; the sweeper meets them all when the application
   * restarts without it.
   */
  static void sweep(Run run) throws Exception {
    double usual = fanin(run, run.app().otherQueue("usual"));
    run.report("fanin, usual", Unit.RATE, usual);
    String kept;
    try (App app = run.app().web().withQueue("retention=1d").start()) {
      kept = app.queue();
      app.startListeners();
      Traffic.BATCH.store(app, run.scaleMessages(1_000_000));
      app.ledger().await(app.ledger().sent(), App.PATIENCE);
      new Endpoint(app).awaitCount(app.ledger().sent(), kept, "deletePending");
    }
    AppBuilder beside =
        run.app()
            .web()
            .otherQueue("beside")
            .with("rm.queues." + kept + ".retention=0s", "rm.sweeper.interval=1s");
    try (App app = beside.start()) {
      Endpoint endpoint = new Endpoint(app);
      app.startListeners();
      long start = System.nanoTime();
      double sum = 0;
      int seconds = 0;
      do {
        if (millisSince(start) > LONGEST_SWEEP.toMillis()) {
          throw new IllegalStateException(
              "The sweep did not end in " + LONGEST_SWEEP.toMinutes() + " minutes");
        }
        sum += Traffic.FANIN.rate(app, Duration.ofSeconds(1));
        seconds++;
      } while (endpoint.count(kept, "deletePending") > 0);
      run.reportShare("fanin", sum / seconds, usual, 70);
      run.report("duration", Unit.MILLISECONDS, millisSince(start));
    }
  }

  private static double fanin(Run run, AppBuilder builder) throws Exception {
    try (App app = builder.start()) {
      return Measures.steadyRate(run, app, Traffic.FANIN);
    }
  }

  private static double millisSince(long start) {
    return (System.nanoTime() - start) / 1e6;
  }
}
