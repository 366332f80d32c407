package io.reliablemessaging.benchmark.workload;

import java.util.List;
import java.util.Objects;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Workloads whose senders and listeners also write rows. */
final class Business {
  private static final String SHIP = "INSERT INTO shipments (id, state) VALUES (?, 'packed')";

  /** Sends that join a Spring transaction, which this product stores in a row each. */
  static final Traffic JOINED = new Traffic(4, Business::joinedBatch);

  static class Shipper {
    private final Ledger ledger;
    private final JdbcTemplate jdbc;

    Shipper(Ledger ledger, JdbcTemplate jdbc) {
      this.ledger = ledger;
      this.jdbc = jdbc;
    }

    @JmsListener(destination = Listeners.QUEUE, concurrency = Listeners.THREADS)
    @Transactional
    public void ship(String body) {
      jdbc.update(SHIP, Ledger.number(body));
      ledger.deliver(body);
    }
  }

  static class BatchShipper {
    private final Ledger ledger;
    private final JdbcTemplate jdbc;

    BatchShipper(Ledger ledger, JdbcTemplate jdbc) {
      this.ledger = ledger;
      this.jdbc = jdbc;
    }

    @JmsListener(destination = Listeners.QUEUE, concurrency = Listeners.THREADS)
    @Transactional
    public void ship(List<String> bodies) {
      jdbc.batchUpdate(
          SHIP, bodies, bodies.size(), (insert, body) -> insert.setInt(1, Ledger.number(body)));
      bodies.forEach(ledger::deliver);
    }
  }

  private Business() {}

  static void run(Run run) throws Exception {
    try (App app = withTables(run.app().listeners(Shipper.class))) {
      double rate = Measures.steadyRate(run, app, new Traffic(8, Business::orders));
      app.stopListeners();
      checkRows(app, "orders");
      checkRows(app, "shipments");
      run.reportRate(rate);
    }
  }

  /**
   * The listener side alone: in batches here, and one by one on the peers, which have no batch
   * listeners.
   */
  static void drainInBatches(Run run, Traffic filling) throws Exception {
    Class<?> listener = run.provider().isOurs() ? BatchShipper.class : Shipper.class;
    try (App app = withTables(run.app().listeners(listener).withQueue("batch-size=100"))) {
      double rate = Measures.drainRate(run, app, filling, run.options().backlog());
      checkRows(app, "shipments");
      run.reportRate(rate);
    }
  }

  private static Senders.Sender orders(App app, int thread) {
    TransactionTemplate transactions = app.bean(TransactionTemplate.class);
    JdbcTemplate jdbc = app.bean(JdbcTemplate.class);
    // With a broker, a transacted template is what keeps a rolled-back order from being sent.
    JmsTemplate jms = app.transactedJms();
    return () ->
        transactions.executeWithoutResult(
            transaction -> {
              String body = app.ledger().nextBody();
              jdbc.update(
                  "INSERT INTO orders (id, state) VALUES (?, 'placed')", Ledger.number(body));
              jms.convertAndSend(app.queue(), body);
            });
  }

  private static Senders.Sender joinedBatch(App app, int thread) {
    TransactionTemplate transactions = app.bean(TransactionTemplate.class);
    JmsTemplate jms = app.transactedJms();
    return () ->
        transactions.executeWithoutResult(
            transaction -> {
              for (int i = 0; i < Senders.BATCH_SIZE; i++) {
                jms.convertAndSend(app.queue(), app.ledger().nextBody());
              }
            });
  }

  private static App withTables(AppBuilder builder) {
    App app = builder.database().start();
    JdbcTemplate jdbc = app.bean(JdbcTemplate.class);
    for (String table : List.of("orders", "shipments")) {
      jdbc.execute("DROP TABLE IF EXISTS " + table);
      jdbc.execute(
          "CREATE TABLE " + table + " (id integer PRIMARY KEY, state varchar(20) NOT NULL)");
    }
    return app;
  }

  private static void checkRows(App app, String table) {
    Integer rows =
        app.bean(JdbcTemplate.class).queryForObject("SELECT count(*) FROM " + table, Integer.class);
    if (!Objects.equals(rows, app.ledger().sent())) {
      throw new IllegalStateException(
          table + " has " + rows + " rows for " + app.ledger().sent() + " messages");
    }
  }
}
