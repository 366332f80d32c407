package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.benchmark.Unit;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What PostgreSQL logs for a message of {@code business}, beyond what it logs in {@code bare}. */
final class LogVolume {
  private static final int BODY_BYTES = 1024;
  private static final double TARGET = 1.6;

  /** Bytes of log for each message, until it is swept and until its space is free again. */
  private record Logged(double swept, double vacuumed) {}

  private LogVolume() {}

  static void run(Run run) throws Exception {
    Logged bare = measure(run, Business.bareApp(run));
    Logged business = measure(run, run.app().listeners(JmsCourier.class));
    double added = business.swept() - bare.swept();
    run.report("for a message", Unit.BYTES, added);
    run.report("of its size", Unit.MULTIPLE, added / BODY_BYTES, TARGET);
    run.report(
        "with a vacuum", Unit.MULTIPLE, (business.vacuumed() - bare.vacuumed()) / BODY_BYTES);
  }

  private static Logged measure(Run run, AppBuilder builder) throws Exception {
    try (App app = Business.start(builder.ledger(new Ledger(BODY_BYTES, 1)))) {
      JdbcClient sql = app.bean(JdbcClient.class);
      // The first vacuum of a database also logs work on its catalog.
      sql.sql("VACUUM").update();
      double start = position(sql);
      app.startListeners();
      Business.ORDERS.storeSingly(app, run.scaleMessages(20_000));
      app.ledger().await(app.ledger().sent(), App.PATIENCE);
      Business.checkAllShipped(app);
      app.context().getBeanProvider(QueueSweeper.class).ifAvailable(QueueSweeper::sweep);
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
}
