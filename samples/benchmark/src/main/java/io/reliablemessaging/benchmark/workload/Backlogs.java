package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Traffic beside millions of stored messages. */
final class Backlogs {
  private static final int REPEATS = 5;
  private static final int ENDPOINT_WARM_UP_CALLS = 200;
  private static final Duration LONGEST_SWEEP = Duration.ofMinutes(10);

  private Backlogs() {}

  /**
   * Fanin runs on another queue of the store, since its rate is end to end; drain takes the head of
   * the backlog.
   */
  static void waiting(Run run, Traffic filling) throws Exception {
    int messages = run.scaleMessages(5_000_000);
    int head = Math.min(run.backlog(), Math.max(1, messages / (4 * REPEATS)));
    try (App app = run.app().web().start()) {
      Measures.drainRate(run, app, filling::store, head);
      // The first call beside the backlog is to time the store, and not the loading of classes.
      Endpoint endpoint = new Endpoint(app);
      for (int i = 0; i < ENDPOINT_WARM_UP_CALLS; i++) {
        endpoint.read();
      }
    }
    // Each drain overshoots while its listeners stop.
    Ledger few = fill(run, filling, 2 * REPEATS * head);
    double usualDrain;
    try (App app = run.app().ledger(few).start()) {
      usualDrain = Measures.median(repeat(() -> drainHead(app, head)));
      app.startListeners();
      few.await(few.sent(), App.PATIENCE);
    }
    run.report("drain, empty", Unit.RATE, usualDrain);
    double usualFanin = fanin(run, run.app().otherQueue("usual"));
    run.report("fanin, empty", Unit.RATE, usualFanin);
    double[] usualStartUps = repeat(() -> startUpMillis(run));
    run.report("start-up, empty", Unit.MILLISECONDS, Measures.median(usualStartUps));

    Ledger ledger = fill(run, filling, messages);
    run.report(
        "start-up",
        Unit.MILLISECONDS,
        Measures.median(repeat(() -> startUpMillis(run))),
        Measures.max(usualStartUps));
    run.reportShare("fanin", fanin(run, run.app().otherQueue("beside")), usualFanin, 80);
    try (App app = run.app().web().ledger(ledger).start()) {
      timeEndpoint(run, app);
    }
    try (App app = run.app().ledger(ledger).start()) {
      run.reportShare("drain", Measures.median(repeat(() -> drainHead(app, head))), usualDrain, 80);
      int rest = (int) (ledger.sent() - ledger.delivered());
      long start = System.nanoTime();
      app.startListeners();
      run.report("drain, to the end", Unit.RATE, app.rateOnceDelivered(rest, start));
    }
  }

  private static Ledger fill(Run run, Traffic filling, int messages) throws Exception {
    try (App app = run.app().start()) {
      filling.store(app, messages);
      run.figures().remark("stored " + app.ledger().sent());
      return app.ledger();
    }
  }

  private static double startUpMillis(Run run) {
    long start = System.nanoTime();
    App app = run.app().web().start();
    double millis = Measures.millisSince(start);
    app.close();
    return millis;
  }

  /** The rate at which listeners that have just started get that many messages. */
  private static double drainHead(App app, int messages) throws InterruptedException {
    long before = app.ledger().delivered();
    long start = System.nanoTime();
    app.startListeners();
    app.ledger().await((int) before + messages, App.PATIENCE);
    double rate = (app.ledger().delivered() - before) * 1e9 / (app.ledger().lastDelivery() - start);
    app.stopListeners();
    return rate;
  }

  private static void timeEndpoint(Run run, App app) throws Exception {
    Endpoint endpoint = new Endpoint(app);
    Callable<Double> call = () -> Measures.millis(endpoint::read);
    long start = System.nanoTime();
    run.report("endpoint, first call", Unit.MILLISECONDS, call.call(), 100.0);
    run.report(
        "endpoint, slowest later call", Unit.MILLISECONDS, Measures.max(repeat(call)), 100.0);
    endpoint.awaitCount(app.ledger().sent(), app.queue(), "pending");
    run.report("endpoint, exact after", Unit.MILLISECONDS, Measures.millisSince(start));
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
        run.app().web().otherQueue("beside").with("rm.queues." + kept + ".retention=0s");
    try (App app = beside.start()) {
      app.startListeners();
      long start = System.nanoTime();
      // This is the run that the sweeper would start by itself, at the same pace.
      Future<Long> sweep = CompletableFuture.supplyAsync(app.bean(QueueSweeper.class)::sweep);
      double rate =
          Traffic.FANIN.rateWhile(
              app, () -> !sweep.isDone() && Measures.millisSince(start) < LONGEST_SWEEP.toMillis());
      if (!sweep.isDone()) {
        throw new IllegalStateException(
            "The sweep did not end in " + LONGEST_SWEEP.toMinutes() + " minutes");
      }
      run.report("duration", Unit.MILLISECONDS, Measures.millisSince(start));
      new Endpoint(app).awaitCount(0, kept, "deletePending");
      run.reportShare("fanin", rate, usual, 70);
    }
  }

  private static double[] repeat(Callable<Double> measure) throws Exception {
    double[] values = new double[REPEATS];
    for (int i = 0; i < values.length; i++) {
      values[i] = measure.call();
    }
    return values;
  }

  private static double fanin(Run run, AppBuilder builder) throws Exception {
    try (App app = builder.start()) {
      return Measures.lastingRate(run, app, Traffic.FANIN);
    }
  }
}
