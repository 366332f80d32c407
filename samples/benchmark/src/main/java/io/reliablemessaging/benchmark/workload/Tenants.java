package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.jms.annotation.JmsListener;

/** Traffic beside a queue whose slow listener serves the backlogs of many tenants by turns. */
final class Tenants {
  private static final String SUFFIX = "-backlogs";
  private static final int MESSAGES_EACH = 10;

  static class Server {
    final Ledger ledger;
    volatile boolean slow = true;

    Server(Options options) {
      this.ledger = new Ledger(options.bodySize(), 1);
    }

    @JmsListener(destination = Listeners.QUEUE + SUFFIX, concurrency = Listeners.THREADS)
    void on(String body) throws InterruptedException {
      if (slow) {
        Thread.sleep(Listeners.SLOW_MILLIS);
      }
      ledger.deliver(body);
    }
  }

  private Tenants() {}

  static void run(Run run) throws Exception {
    int messages = run.scaleMessages(10_000 * MESSAGES_EACH);
    Duration duration = run.scaleDuration(Duration.ofSeconds(8));
    try (App app =
        run.app().listeners(Listeners.Plain.class, Server.class).bean(run.options()).start()) {
      Server server = app.bean(Server.class);
      Measures.warmUp(run, app, Traffic.FANIN);
      double usual = Traffic.FANIN.rate(app, duration);
      run.report("usual", Unit.RATE, usual);
      fill(app, server.ledger, messages);
      run.reportShare("others", Traffic.FANIN.rate(app, duration), usual, 80);
      run.report("drain", Unit.RATE, drain(server));
    }
  }

  private static void fill(App app, Ledger ledger, int messages) throws Exception {
    int tenants = Math.max(1, messages / MESSAGES_EACH);
    AtomicInteger next = new AtomicInteger();
    Supplier<Map<String, Object>> properties =
        () -> Map.of("JMS_RM_Tenant", "tenant-" + next.getAndIncrement() % tenants);
    new Traffic(
            4,
            (same, thread) ->
                Senders.batches(app, app.queue() + SUFFIX, ledger::nextBody, properties))
        .store(app, messages);
  }

  /** The rate at which the rest of the backlogs goes once the listener is fast. */
  private static double drain(Server server) {
    Ledger ledger = server.ledger;
    long rest = ledger.sent() - ledger.delivered();
    if (rest == 0) {
      throw new IllegalStateException(
          "The backlogs ran out early. Raise --scale-messages or lower --scale-seconds");
    }
    long start = System.nanoTime();
    server.slow = false;
    ledger.await(ledger.sent(), App.PATIENCE);
    return rest * 1e9 / (ledger.lastDelivery() - start);
  }
}
