package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * 1, 2, 4 and 8 nodes drain one queue with a slow listener. Each node is an application context
 * with its own pool, lease and threads; they share this JVM.
 */
final class Nodes {
  private static final int MOST_NODES = 8;
  private static final int NODE_RATE = 8 * 1000 / Listeners.SLOW_MILLIS;

  private Nodes() {}

  static void run(Run run) throws Exception {
    try (App app = run.app().otherQueue("warm-up").start()) {
      Measures.warmUp(run, app, Traffic.FANIN);
    }
    double one = rate(run, 1);
    run.report("1", Unit.RATE, one);
    for (int nodes = 2; nodes <= MOST_NODES; nodes *= 2) {
      run.reportShare(Integer.toString(nodes), rate(run, nodes), nodes * one, 90);
    }
  }

  private static double rate(Run run, int count) throws Exception {
    Ledger ledger = new Ledger(run.options().bodySize(), 1);
    List<App> nodes = new ArrayList<>();
    try {
      while (nodes.size() < count) {
        nodes.add(
            run.app()
                .listeners(Listeners.Slow.class)
                .ledger(ledger)
                .with("spring.datasource.hikari.minimum-idle=1")
                .start());
      }
      long millis = run.scaleDuration(Duration.ofSeconds(10)).toMillis();
      Traffic.BATCH.store(nodes.get(0), (int) (count * NODE_RATE * millis / 1000));
      long start = System.nanoTime();
      nodes.forEach(App::startListeners);
      return nodes.get(0).rateOnceDelivered(ledger.sent(), start);
    } finally {
      nodes.forEach(App::close);
    }
  }
}
