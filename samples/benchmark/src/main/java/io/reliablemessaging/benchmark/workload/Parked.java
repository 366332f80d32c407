package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.benchmark.Unit;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Message;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.Awaitility;

/** Traffic through a queue that also holds many messages which cannot be delivered. */
final class Parked {

  private static final Duration LONGEST_REDRIVE = Duration.ofMinutes(30);

  /** What happened to those messages before they came to wait. */
  enum Past {
    NONE,
    DELAYED,
    REDRIVEN
  }

  private Parked() {}

  static void delayed(Run run) throws Exception {
    Map<String, Object> parking = Map.of(Senders.DELAY, Duration.ofDays(1).toMillis());
    measure(run, run.app(), Traffic.FANIN, parking, Past.NONE);
  }

  static Workload.Scenario blockedGroup(Past past) {
    return run -> {
      AppBuilder app =
          run.app()
              .listeners(Listeners.Groups.class)
              .quietFailures()
              .withQueue("retry.delay=1d", "retry.max-delay=1d");
      Map<String, Object> parking = Map.of(Senders.GROUP_ID, Listeners.Groups.STUCK);
      measure(run, app, Traffic.fanin(Senders::groups), parking, past);
    };
  }

  static Workload.Scenario unmatched(Past past) {
    return run -> {
      AppBuilder app = run.app().listeners(Listeners.Regions.class);
      measure(run, app, Traffic.fanin(Senders::regions), Map.of("region", "north"), past);
    };
  }

  private static void measure(
      Run run, AppBuilder builder, Traffic traffic, Map<String, Object> parking, Past past)
      throws Exception {
    try (App app = builder.web().start()) {
      double usual = Measures.lastingRate(run, app, traffic);
      run.report("usual", Unit.RATE, usual);
      double usualLatency = latency(app, traffic);
      run.report("usual latency", Unit.MICROSECONDS, usualLatency);
      long parked = park(app, run.scaleMessages(1_000_000), parking, past);
      double rate = Measures.lastingRate(run, app, traffic);
      new Endpoint(app).awaitCount(parked, app.queue(), "pending", "delayed", "inFlight");
      run.reportShare("others", rate, usual, 80);
      run.report("others' latency", Unit.MICROSECONDS, latency(app, traffic), 2 * usualLatency);
    }
  }

  /** Stores messages with those properties, and returns how many. */
  private static long park(App app, int messages, Map<String, Object> properties, Past past)
      throws Exception {
    AtomicLong parked = new AtomicLong();
    Senders.Sending sending =
        (producer, message) -> {
          if (past == Past.DELAYED) {
            message.setLongProperty(Senders.DELAY, 1);
          }
          // Expiry is the way to the dead-letter queue that needs no listener.
          long timeToLive = past == Past.REDRIVEN ? 1 : Message.DEFAULT_TIME_TO_LIVE;
          producer.send(
              Senders.withProperties(message, properties),
              DeliveryMode.PERSISTENT,
              Message.DEFAULT_PRIORITY,
              timeToLive);
          parked.incrementAndGet();
        };
    new Traffic(
            4,
            (same, thread) -> Senders.commits(app, app.queue(), app.ledger()::parkedBody, sending))
        .store(app, messages);
    if (past == Past.REDRIVEN) {
      redrive(app, parked.get());
    }
    return parked.get();
  }

  private static void redrive(App app, long messages) {
    QueueAdmin admin = app.bean(QueueAdmin.class);
    AtomicLong redriven = new AtomicLong();
    Awaitility.await(messages + " dead letters")
        .dontCatchUncaughtExceptions()
        .atMost(LONGEST_REDRIVE)
        .until(
            () -> redriven.addAndGet(admin.redrive(app.queue(), MessageFilter.all())) >= messages);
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
    return Measures.median(micros);
  }
}
