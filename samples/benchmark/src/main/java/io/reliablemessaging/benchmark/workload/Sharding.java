package io.reliablemessaging.benchmark.workload;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueShards;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.benchmark.Unit;
import io.reliablemessaging.testing.PostgresServer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.ThreadShard;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.Assert;

/** The README's first example over several servers, and what many shards cost while idle. */
final class Sharding {

  private static final int SERVERS = 4;

  /**
   * One machine cannot drive four servers flat out, so each waits this long before it syncs its
   * log. Their commits are then the limit, as they are where each has a machine of its own.
   */
  private static final Map<String, String> SLOW_COMMITS =
      Map.of("commit_delay", "20000", "commit_siblings", "0");

  private static final class Names extends ThreadShard implements QueueShards {

    private volatile List<String> names = List.of();

    void set(int count) {
      names = IntStream.range(0, count).mapToObj(number -> "shard" + number).toList();
    }

    @Override
    public List<String> names() {
      return names;
    }
  }

  static class Shipper {

    private final Shipping shipping;

    Shipper(Shipping shipping) {
      this.shipping = shipping;
    }

    @JmsListener(
        destination = Listeners.QUEUE,
        concurrency = "${benchmark.threads}-${benchmark.threads}")
    @Transactional
    public void ship(String body) {
      shipping.ship(body);
    }
  }

  private Sharding() {}

  static void business(Run run) throws Exception {
    double one = rate(run, 1);
    run.report("one", Unit.RATE, one);
    run.reportShare("four", rate(run, SERVERS), SERVERS * one, 90);
  }

  /** Each shard brings the threads and the pool of {@code business}. */
  private static double rate(Run run, int count) throws Exception {
    var shards = new Names();
    shards.set(count);
    List<PostgresServer> servers = new ArrayList<>();
    List<TestDatabase> databases = new ArrayList<>();
    try {
      Map<Object, Object> pools = new HashMap<>();
      for (String shard : shards.names()) {
        PostgresServer server = PostgresServer.start(SLOW_COMMITS, Map.of());
        servers.add(server);
        TestDatabase database = server.createDatabase();
        databases.add(database);
        pools.put(shard, database.dataSource(config -> config.setMaximumPoolSize(20)));
      }
      var routing =
          new AbstractRoutingDataSource() {
            @Override
            protected @Nullable Object determineCurrentLookupKey() {
              return shards.current();
            }
          };
      routing.setTargetDataSources(pools);
      routing.initialize();
      int threads = count * Business.SENDERS;
      try (App app =
          run.app()
              .listeners(Shipper.class)
              .bean(shards)
              .bean(routing)
              .with("benchmark.threads=" + threads)
              .rows()
              .start()) {
        shards.names().forEach(shard -> shards.runIn(shard, () -> Rows.createTables(app)));
        double rate =
            Measures.steadyRate(
                run,
                app,
                new Traffic(
                    threads,
                    (same, thread) -> orders(app, shards, shards.names().get(thread % count))));
        app.stopListeners();
        shards
            .names()
            .forEach(
                shard -> shards.runIn(shard, () -> checkAllShipped(app.bean(JdbcTemplate.class))));
        return rate;
      }
    } finally {
      databases.forEach(TestDatabase::close);
      servers.forEach(PostgresServer::close);
    }
  }

  private static Senders.Sender orders(App app, Names shards, String shard) {
    JmsTemplate jms = app.jms();
    Senders.Sender sender = Business.orders(app, body -> jms.convertAndSend(app.queue(), body));
    return () -> shards.runIn(shard, sender::send);
  }

  private static void checkAllShipped(JdbcTemplate jdbc) {
    String unmatched =
        "SELECT id FROM orders FULL JOIN shipments USING (id) WHERE orders.state IS NULL OR shipments.state IS NULL";
    Assert.state(jdbc.queryForList(unmatched).isEmpty(), "A shard's orders and shipments differ");
  }

  /**
   * A schema for each shard, behind one pool. The application's own cost is measured first, and
   * left out of the heap.
   */
  static void idle(Run run) throws Exception {
    int count = run.scaleMessages(200);
    var shards = new Names();
    try (HikariDataSource pool = run.requireDatabase().openPool(1);
        HikariDataSource observer = run.requireDatabase().openPool(1)) {
      JdbcClient sql = JdbcClient.create(observer);
      LongSupplier statements = Idle.statements(run, sql);
      IntStream.range(0, count).forEach(number -> sql.sql("CREATE SCHEMA shard" + number).update());
      var routing =
          new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
              Connection connection = super.getConnection();
              connection.setSchema(shards.current());
              return connection;
            }
          };
      try (App app = run.app().bean(shards).bean(routing).start()) {
        app.startListeners();
        long heapBefore = heap();
        shards.set(count);
        QueueAdmin admin = app.bean(QueueAdmin.class);
        Awaitility.await()
            .dontCatchUncaughtExceptions()
            .atMost(Duration.ofMinutes(10))
            .until(() -> admin.shards().stream().filter(ShardStatus::up).count() == count);
        Idle.Cost cost = Idle.cost(run, statements);
        run.report("CPU", Unit.PERCENT_OF_A_CORE, cost.percentOfACore(), 10.0);
        double rate = cost.statementsASecond();
        run.report("statements, each", Unit.OVERHEAD_RATE, rate / count, 1.0);
        // Without the observer's connection, and the one of the application's own pool.
        double connections = clients(sql) - 1 - pool.getHikariPoolMXBean().getIdleConnections();
        run.report("connections, each", Unit.MULTIPLE, connections / count, 1.0);
        run.report("heap", Unit.MEGABYTES, (heap() - heapBefore) / 1e6, 100.0);
        run.figures()
            .remark(
                "%d threads in the JVM, %.0f statements a second"
                    .formatted(Thread.activeCount(), rate));
      }
    }
  }

  private static int clients(JdbcClient sql) {
    return sql.sql(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'")
        .query(Integer.class)
        .single();
  }

  private static long heap() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
