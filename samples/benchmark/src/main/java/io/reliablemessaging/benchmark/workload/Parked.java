package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Traffic through a queue that also holds many messages which cannot be delivered. */
final class Parked {

  private Parked() {}

  static void delayed(Run run) throws Exception {
    measure(run, run.app(), Traffic.FANIN, Map.of(Senders.DELAY, Duration.ofDays(1).toMillis()));
  }

  static void blockedGroup(Run run) throws Exception {
    AppBuilder app =
        run.app()
            .listeners(Listeners.Groups.class)
            .with("logging.level.io.reliablemessaging.internal.listener=error")
            .withQueue("retry.delay=1d", "retry.max-delay=1d");
    measure(
        run, app, Traffic.fanin(Senders::groups), Map.of(Senders.GROUP_ID, Listeners.Groups.STUCK));
  }

  static void unmatched(Run run) throws Exception {
    unmatched(run, Map.of("region", "north"));
  }

  static void onceDelayed(Run run) throws Exception {
    unmatched(run, Map.of("region", "north", Senders.DELAY, 1L));
  }

  private static void unmatched(Run run, Map<String, Object> parking) throws Exception {
    measure(
        run,
        run.app().listeners(Listeners.Regions.class),
        Traffic.fanin(Senders::regions),
        parking);
  }

  private static void measure(
      Run run, AppBuilder builder, Traffic traffic, Map<String, Object> parking) throws Exception {
    try (App app = builder.web().start()) {
      double usual = Measures.lastingRate(run, app, traffic);
      run.report("usual", Unit.RATE, usual);
      double usualLatency = latency(app, traffic);
      run.report("usual latency", Unit.MICROSECONDS, usualLatency);
      AtomicLong parked = new AtomicLong();
      Supplier<String> bodies =
          () -> {
            parked.incrementAndGet();
            return app.ledger().parkedBody();
          };
      new Traffic(4, (same, thread) -> Senders.batches(same, bodies, parking))
          .store(app, run.scaleMessages(1_000_000));
      double rate = Measures.lastingRate(run, app, traffic);
      new Endpoint(app).awaitCount(parked.get(), app.queue(), "pending", "delayed", "inFlight");
      run.reportShare("others", rate, usual, 80);
      run.report("others' latency", Unit.MICROSECONDS, latency(app, traffic), 2 * usualLatency);
    }
  }

  /** The median, in microseconds, of lone messages that each wait for the last to arrive. */
  private static double latency(App app, Traffic traffic) {
    double[] micros = new double[201];
    try (Senders.Sender sender = traffic.senders().create(app, 0)) {
      for (int i = 0; i < micros.length; i++) {
        long start = System.nanoTime();
        sender.send();
        micros[i] = 1e6 / app.rateOnceDelivered(1, start);
      }
    }
    Arrays.sort(micros);
    return micros[micros.length / 2];
  }
}
