package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.benchmark.Unit;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What a server logs for a message of {@code business}, beyond what it logs in {@code bare}. */
final class LogVolume {
  private static final int SMALL_BODY = 1024;
  private static final int LARGE_BODY = 20 * 1024;
  private static final double WRITE_AHEAD_TARGET = 1.6;
  private static final double BINARY_TARGET = 2.5;

  /** Bytes of log for each message, until it is swept and until its space is free again. */
  private record Logged(double swept, double vacuumed) {}

  private LogVolume() {}

  /** PostgreSQL's write-ahead log. */
  static void writeAhead(Run run) throws Exception {
    Logged bare = writeAhead(run, Business.bareApp(run));
    Logged business = writeAhead(run, run.app().listeners(JmsCourier.class));
    report(run, business.swept() - bare.swept(), SMALL_BODY, WRITE_AHEAD_TARGET);
    run.report(
        "with a vacuum", Unit.MULTIPLE, (business.vacuumed() - bare.vacuumed()) / SMALL_BODY);
  }

  private static Logged writeAhead(Run run, AppBuilder builder) throws Exception {
    try (App app = Business.start(builder.ledger(new Ledger(SMALL_BODY, 1)))) {
      JdbcClient sql = app.bean(JdbcClient.class);
      // The first vacuum of a database also logs work on its catalog.
      sql.sql("VACUUM").update();
      double start = position(sql);
      shipAndSweep(app, run.scaleMessages(20_000));
      double swept = position(sql) - start;
      sql.sql("VACUUM").update();
      double vacuumed = position(sql) - start;
      return new Logged(swept / app.ledger().sent(), vacuumed / app.ledger().sent());
    }
  }

  private static long position(JdbcClient sql) {
    return sql.sql("SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint")
        .query(Long.class)
        .single();
  }

  /** MariaDB's binary log. */
  static void binary(Run run) throws Exception {
    double bare = binary(run, Business.bareApp(run));
    double business = binary(run, run.app().listeners(JmsCourier.class));
    report(run, business - bare, LARGE_BODY, BINARY_TARGET);
  }

  private static double binary(Run run, AppBuilder builder) throws Exception {
    try (App app = Business.start(builder.ledger(new Ledger(LARGE_BODY, 1)))) {
      JdbcClient sql = app.bean(JdbcClient.class);
      double start = binaryLogBytes(sql);
      shipAndSweep(app, run.scaleMessages(2_000));
      return (binaryLogBytes(sql) - start) / app.ledger().sent();
    }
  }

  private static long binaryLogBytes(JdbcClient sql) {
    return sql.sql("SHOW BINARY LOGS").query((file, i) -> file.getLong("File_size")).list().stream()
        .reduce(0L, Long::sum);
  }

  private static void shipAndSweep(App app, int messages) throws Exception {
    app.startListeners();
    Business.ORDERS.storeSingly(app, messages);
    app.ledger().await(app.ledger().sent(), App.PATIENCE);
    Business.checkAllShipped(app);
    app.context().getBeanProvider(QueueSweeper.class).ifAvailable(QueueSweeper::sweep);
  }

  private static void report(Run run, double bytes, int bodyBytes, double target) {
    run.report("for a message", Unit.BYTES, bytes);
    run.report("of its size", Unit.MULTIPLE, bytes / bodyBytes, target);
  }
}
