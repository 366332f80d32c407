package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.Objects;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.JdbcTemplate;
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
    Duration duration = run.scaleDuration(Duration.ofMinutes(1));
    if (run.provider() == Provider.POSTGRESQL) {
      app.bean(JdbcTemplate.class).execute("CREATE EXTENSION pg_stat_statements");
    }
    // Rare work reaches the JIT compiler slowly, so the usual warm-up would end too soon.
    Thread.sleep(duration.toMillis());
    long statementsBefore = statements(run, app);
    long cpuBefore = Measures.cpuNanos();
    Thread.sleep(duration.toMillis());
    run.report(
        "CPU",
        Unit.PERCENT_OF_A_CORE,
        100.0 * (Measures.cpuNanos() - cpuBefore) / duration.toNanos(),
        3.0);
    if (run.provider().storesInDatabase()) {
      double rate = (statements(run, app) - statementsBefore) * 1e3 / duration.toMillis();
      run.report("statements", Unit.OVERHEAD_RATE, rate, 20.0);
    }
  }

  /** Counts statements, BEGIN and COMMIT among them. */
  private static long statements(Run run, App app) {
    if (!run.provider().storesInDatabase()) {
      return 0;
    }
    String count =
        run.requireDatabase().isMariaDb()
            ? "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'QUESTIONS'"
            : "SELECT sum(calls) FROM pg_stat_statements";
    return Objects.requireNonNull(app.bean(JdbcTemplate.class).queryForObject(count, Long.class));
  }
}
