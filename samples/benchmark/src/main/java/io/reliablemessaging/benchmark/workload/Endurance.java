package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Unit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.jdbc.core.simple.JdbcClient;

/** Traffic for many minutes, in windows whose rates are compared. */
final class Endurance {

  /** A store is level if it ends no larger than this many times its size at half-time. */
  private static final double LEVEL = 1.2;

  private Endurance() {}

  static void snapshot(Run run) throws Exception {
    snapshot(run, run.app(), Traffic.FANIN);
  }

  static void snapshotMixed(Run run) throws Exception {
    AppBuilder builder = run.app().listeners(Listeners.Mixed.class).quietFailures();
    snapshot(run, builder, Traffic.fanin(Senders::mixed));
  }

  private static void snapshot(Run run, AppBuilder builder, Traffic traffic) throws Exception {
    Duration held = run.scaleDuration(Duration.ofMinutes(10));
    Duration window = held.dividedBy(10);
    try (App app = builder.start()) {
      Measures.warmUp(run, app, traffic);
      double first;
      double last;
      try (Connection reader = app.bean(DataSource.class).getConnection();
          Statement statement = reader.createStatement()) {
        reader.setAutoCommit(false);
        reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        statement.execute("SELECT count(*) FROM pg_class");
        long start = System.nanoTime();
        first = rate(run, app, traffic, window);
        last = lastRate(run, app, traffic, window, start + held.toNanos());
        reader.commit();
      }
      run.report("first tenth", Unit.RATE, first);
      run.reportShare("last tenth", last, first, 70);
      double after = lastRate(run, app, traffic, window, System.nanoTime() + 3 * window.toNanos());
      run.reportShare("third tenth after its end", after, first, 90);
    }
  }

  /** The rate of the window in which the time ends. One lasts longer if the listeners lag. */
  private static double lastRate(Run run, App app, Traffic traffic, Duration window, long endNanos)
      throws Exception {
    double rate;
    do {
      rate = rate(run, app, traffic, window);
    } while (System.nanoTime() - endNanos < 0);
    return rate;
  }

  static void sustained(Run run) throws Exception {
    try (App app = run.app().start()) {
      sustain(run, app, Traffic.FANIN);
    }
  }

  static void sustainedBusiness(Run run) throws Exception {
    try (App app = Business.start(run.app().listeners(JmsCourier.class))) {
      sustain(run, app, Business.ORDERS);
      Business.checkAllShipped(app);
    }
  }

  private static void sustain(Run run, App app, Traffic traffic) throws Exception {
    double[] rates = new double[6];
    double[] megabytes = new double[rates.length];
    Duration window = run.scaleDuration(Duration.ofMinutes(30)).dividedBy(rates.length);
    Measures.warmUp(run, app, traffic);
    for (int i = 0; i < rates.length; i++) {
      rates[i] = rate(run, app, traffic, window);
      megabytes[i] = storeBytes(run, app) / 1e6;
      Double level = i == rates.length - 1 ? LEVEL * megabytes[i / 2] : null;
      run.report("store size after " + (i + 1) + "/6", Unit.MEGABYTES, megabytes[i], level);
    }
    run.report("first sixth", Unit.RATE, rates[0]);
    run.reportShare("last sixth", rates[5], rates[0], 90);
  }

  private static double rate(Run run, App app, Traffic traffic, Duration window) throws Exception {
    double rate = traffic.rate(app, window);
    run.figures().remark(Unit.RATE.format(rate));
    return rate;
  }

  /** Without the application's own tables, which grow. */
  private static long storeBytes(Run run, App app) throws IOException {
    if (!run.provider().storesInDatabase()) {
      try (Stream<Path> files = Files.walk(run.directory())) {
        return files.mapToLong(file -> file.toFile().length()).sum();
      }
    }
    String size =
        run.requireDatabase().isMariaDb()
            ? """
              SELECT sum(file_size) FROM information_schema.innodb_sys_tablespaces
              WHERE name LIKE concat(database(), '/%') AND substring_index(name, '/', -1) NOT IN (?, ?)"""
            : """
              SELECT pg_database_size(current_database()) - coalesce(sum(pg_total_relation_size(oid)), 0)
              FROM pg_class WHERE relname IN (?, ?)""";
    return app.bean(JdbcClient.class)
        .sql(size)
        .params(Rows.ORDERS, Rows.SHIPMENTS)
        .query(Long.class)
        .single();
  }
}
