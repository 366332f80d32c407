package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jms.annotation.JmsListenerConfigurer;
import org.springframework.jms.config.JmsListenerEndpointRegistrar;
import org.springframework.jms.config.SimpleJmsListenerEndpoint;

/** What many queues with listeners cost while nothing is sent. */
final class Idle {

  record Many(Ledger ledger, @Value("${benchmark.idle-queues}") int queues)
      implements JmsListenerConfigurer {
    @Override
    public void configureJmsListeners(JmsListenerEndpointRegistrar registrar) {
      for (int i = 0; i < queues; i++) {
        SimpleJmsListenerEndpoint endpoint = new SimpleJmsListenerEndpoint();
        endpoint.setId("idle-" + i);
        endpoint.setDestination("idle-" + i);
        endpoint.setMessageListener(message -> ledger.fault("A message arrived on an idle queue"));
        registrar.registerEndpoint(endpoint);
      }
    }
  }

  record Cost(double percentOfACore, double statementsASecond) {}

  private Idle() {}

  static void run(Run run) throws Exception {
    AppBuilder builder =
        run.app()
            .listeners(Many.class)
            .with(
                "benchmark.idle-queues=" + run.options().idleQueues(),
                "spring.jms.listener.receive-timeout=1s");
    try (App app = builder.start()) {
      app.startListeners();
      measure(run, app);
    }
  }

  /** Reports what a node with its listeners started costs while nothing is sent. */
  static void measure(Run run, App app) throws InterruptedException {
    boolean onServer = run.provider().storesInDatabase();
    Cost cost = cost(run, onServer ? statements(run, app.bean(JdbcClient.class)) : () -> 0);
    run.report("CPU", Unit.PERCENT_OF_A_CORE, cost.percentOfACore(), 3.0);
    if (onServer) {
      run.report("statements", Unit.OVERHEAD_RATE, cost.statementsASecond(), 20.0);
    }
  }

  /** Waits, and measures what this JVM does meanwhile. */
  static Cost cost(Run run, LongSupplier statements) throws InterruptedException {
    Duration duration = run.scaleDuration(Duration.ofMinutes(1));
    // Rare work reaches the JIT compiler slowly, so the usual warm-up would end too soon.
    Thread.sleep(duration.toMillis());
    long statementsBefore = statements.getAsLong();
    long cpuBefore = Measures.cpuNanos();
    Thread.sleep(duration.toMillis());
    return new Cost(
        100.0 * (Measures.cpuNanos() - cpuBefore) / duration.toNanos(),
        (statements.getAsLong() - statementsBefore) * 1e3 / duration.toMillis());
  }

  /** A counter of the server's statements, BEGIN and COMMIT among them. */
  static LongSupplier statements(Run run, JdbcClient sql) {
    boolean mariaDb = run.requireDatabase().isMariaDb();
    if (!mariaDb) {
      sql.sql("CREATE EXTENSION pg_stat_statements").update();
    }
    String count =
        mariaDb
            ? "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'QUESTIONS'"
            : "SELECT sum(calls) FROM pg_stat_statements";
    return () -> sql.sql(count).query(Long.class).single();
  }
}
