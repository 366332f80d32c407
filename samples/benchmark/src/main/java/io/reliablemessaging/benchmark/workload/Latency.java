package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** The time from the start of a send to the listener, at a pace that no provider falls behind. */
final class Latency {
  private static final int SENDS_A_SECOND = 200;
  private static final double BETWEEN_NODES_TARGET_MICROS = 5_000;

  /** Long enough to take in a run of the sweeper, which removes what the load left. */
  private static final Duration AFTER_LOAD = Duration.ofSeconds(10);

  private final AtomicLongArray sentAt;
  private final AtomicLongArray arrivedAt;

  record Timed(Ledger ledger, Latency latency) {
    @JmsListener(destination = Listeners.QUEUE, concurrency = Listeners.THREADS)
    void on(String body) {
      latency.arrivedAt.set(latency.slot(body), System.nanoTime());
      ledger.deliver(body);
    }
  }

  Latency(Run run) {
    this(run.options().seconds());
  }

  private Latency(Duration measured) {
    int sends = sendsIn(measured);
    sentAt = new AtomicLongArray(sends);
    arrivedAt = new AtomicLongArray(sends);
  }

  static void onOneNode(Run run) throws Exception {
    Latency latency = new Latency(run);
    try (App app = run.app().listeners(Timed.class).bean(latency).start()) {
      latency.measure(run, app, null);
    }
  }

  static void afterLoad(Run run) throws Exception {
    Latency latency = new Latency(run.scaleDuration(AFTER_LOAD));
    try (App app = run.app().listeners(Timed.class).bean(latency).start()) {
      Measures.warmUp(run, app, Traffic.SINGLE);
      Traffic.FANIN.rate(app, run.options().seconds());
      Traffic.BATCH.rate(app, run.options().seconds());
      latency.measureNow(run, app, null);
    }
  }

  static void betweenNodes(Run run) throws Exception {
    Latency latency = new Latency(run);
    try (App receiver = run.app().listeners(Timed.class).bean(latency).start();
        App sender = run.app().listeners().ledger(receiver.ledger()).start()) {
      receiver.startListeners();
      latency.measure(
          run, sender, run.provider() == Provider.POSTGRESQL ? BETWEEN_NODES_TARGET_MICROS : null);
    }
  }

  /** The measured messages have consecutive numbers, so each has its own slot. */
  private int slot(String body) {
    return Ledger.number(body) % sentAt.length();
  }

  void measure(Run run, App sender, @Nullable Double medianTarget) throws Exception {
    // Paced sends are too few for the JIT, so the warm-up sends at full speed.
    Measures.warmUp(run, sender, Traffic.SINGLE);
    // What that leaves to a provider's clean-up is no part of this pace.
    sendPaced(sender, sendsIn(run.options().rewarm()));
    measureNow(run, sender, medianTarget);
  }

  private void measureNow(Run run, App sender, @Nullable Double medianTarget) {
    sendPaced(sender, sentAt.length());
    double[] micros =
        IntStream.range(0, sentAt.length())
            .mapToDouble(i -> (arrivedAt.get(i) - sentAt.get(i)) / 1e3)
            .sorted()
            .toArray();
    run.report("p50", Unit.MICROSECONDS, micros[micros.length / 2], medianTarget);
    run.report("p99", Unit.MICROSECONDS, micros[micros.length * 99 / 100]);
  }

  private static int sendsIn(Duration duration) {
    return (int) (duration.toMillis() * SENDS_A_SECOND / 1000);
  }

  private void sendPaced(App sender, int sends) {
    JmsTemplate jms = sender.jms();
    long start = System.nanoTime();
    for (int i = 1; i <= sends; i++) {
      long due = start + i * 1_000_000_000L / SENDS_A_SECOND;
      while (System.nanoTime() < due) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      String body = sender.ledger().nextBody();
      sentAt.set(slot(body), System.nanoTime());
      jms.convertAndSend(sender.queue(), body);
    }
    sender.ledger().await(sender.ledger().sent(), App.PATIENCE);
  }
}
