package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.benchmark.Unit;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;
import org.springframework.jms.annotation.JmsListener;

/**
 * Traffic beside many schedules, which each tick once a minute, at seconds that are spread evenly.
 */
final class Schedules {
  private static final String SUFFIX = "-ticks";

  /** New schedules have their first tick worked out, and the code that ticks is compiled. */
  private static final Duration SETTLING = Duration.ofSeconds(5);

  private record Tick(long second, String schedule) {}

  static class Ticks {
    private final Map<Tick, Long> millisLate = new ConcurrentHashMap<>();
    private final Ledger ledger;

    Ticks(Ledger ledger) {
      this.ledger = ledger;
    }

    @JmsListener(destination = Listeners.QUEUE + SUFFIX, concurrency = Listeners.THREADS)
    void on(TextMessage message) throws JMSException {
      long due = message.getLongProperty("JMS_RM_ScheduledFor");
      Tick tick = new Tick(due / 1000, message.getText());
      if (millisLate.put(tick, System.currentTimeMillis() - due) != null) {
        ledger.fault(tick + " arrived twice");
      }
    }

    /** How late each tick of these epoch seconds reached the listener. */
    double[] millisLate(long from, long until) {
      return millisLate.entrySet().stream()
          .filter(tick -> tick.getKey().second >= from && tick.getKey().second < until)
          .mapToDouble(Map.Entry::getValue)
          .toArray();
    }
  }

  private Schedules() {}

  static void run(Run run) throws Exception {
    int schedules = Math.max(60, run.scaleMessages(100_000));
    Duration duration = run.scaleDuration(Duration.ofSeconds(12));
    try (App app = run.app().listeners(Listeners.Plain.class, Ticks.class).start()) {
      Measures.warmUp(run, app, Traffic.FANIN);
      double usual = Traffic.FANIN.rate(app, duration);
      run.report("usual", Unit.RATE, usual);
      store(app, schedules);
      Traffic.FANIN.rate(app, SETTLING);
      long from = Instant.now().getEpochSecond();
      run.reportShare("others", Traffic.FANIN.rate(app, duration), usual, 80);
      double[] late = awaitTicks(app, schedules, from, Instant.now().getEpochSecond() + 1);
      run.report("tick late, median", Unit.MILLISECONDS, Measures.median(late));
      run.report("tick late, most", Unit.MILLISECONDS, Measures.max(late), 1000.0);
    }
  }

  private static void store(App app, int schedules) throws Exception {
    QueueClient queues = app.bean(QueueClient.class);
    AtomicInteger next = new AtomicInteger();
    Senders.Sender sender =
        () -> {
          int number = next.getAndIncrement();
          String key = "schedule-" + number;
          queues
              .to(app.queue() + SUFFIX)
              .key(key)
              .cron(number % 60 + " * * * * *", ZoneOffset.UTC)
              .send(key);
        };
    Traffic.fanin((same, thread) -> sender).storeSingly(app, schedules);
  }

  /** Fails if a tick of these seconds is missing. */
  private static double[] awaitTicks(App app, int schedules, long from, long until) {
    long expected =
        LongStream.range(from, until).map(second -> (schedules + 59 - second % 60) / 60).sum();
    Ticks ticks = app.bean(Ticks.class);
    Awaitility.await(expected + " ticks")
        .dontCatchUncaughtExceptions()
        .atMost(App.PATIENCE)
        .until(() -> ticks.millisLate(from, until).length, count -> count == expected);
    return ticks.millisLate(from, until);
  }
}
