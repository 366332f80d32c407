package io.reliablemessaging.benchmark.workload;

import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Workloads whose senders or listeners also write rows. */
final class Business {
  static final int SENDERS = 8;
  private static final int GROUPS = 300;
  private static final int BULK_SENDS = 400;
  private static final int JOINED_BACKLOG = 24_000;

  /** Each transaction inserts an order and hands it to the {@link Courier}. */
  static final Traffic ORDERS =
      new Traffic(SENDERS, (app, thread) -> orders(app, app.bean(Courier.class)::send));

  /** Batches of sends that join a Spring transaction. */
  static final Traffic JOINED = new Traffic(4, Business::joinedBatch);

  static class GroupShipper {
    private final Shipping shipping;
    private final GroupOrder order;

    GroupShipper(Shipping shipping) {
      this.shipping = shipping;
      this.order = new GroupOrder(shipping.ledger(), GROUPS);
    }

    @JmsListener(destination = Listeners.QUEUE, concurrency = Listeners.THREADS)
    @Transactional
    public void ship(TextMessage message) throws JMSException {
      String body = message.getText();
      order.check(message.getStringProperty(Senders.GROUP_ID), body);
      shipping.ship(body);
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
          Rows.SHIP,
          bodies,
          bodies.size(),
          (insert, body) -> insert.setInt(1, Ledger.number(body)));
      bodies.forEach(ledger::deliver);
    }
  }

  private Business() {}

  static void run(Run run) throws Exception {
    steady(run, run.app().listeners(Courier.of(run.provider().product())), ORDERS);
  }

  static void events(Run run) throws Exception {
    Class<?> courier = run.provider().isOurs() ? EventCourier.class : ModulithCourier.class;
    steady(run, run.app().listeners(courier), ORDERS);
  }

  static void bare(Run run) throws Exception {
    steady(run, bareApp(run), ORDERS);
  }

  static AppBuilder bareApp(Run run) {
    return run.app().listeners(BareCourier.class).with("rm.enabled=false");
  }

  static void ordered(Run run) throws Exception {
    steady(
        run,
        run.app().listeners(GroupShipper.class),
        new Traffic(SENDERS, Business::groupedOrders));
  }

  private static void steady(Run run, AppBuilder builder, Traffic traffic) throws Exception {
    try (App app = start(builder)) {
      run.reportRate(Measures.steadyRate(run, app, traffic));
      checkAllShipped(app);
    }
  }

  static void bulk(Run run) throws Exception {
    try (App app = start(run.app())) {
      run.reportRate(Measures.steadyRate(run, app, new Traffic(2, Business::bulkOrders)));
      app.stopListeners();
      checkRows(app, Rows.ORDERS, app.ledger().sent() / BULK_SENDS);
    }
  }

  static void joinedBacklog(Run run) throws Exception {
    try (App app = start(run.app().listeners(JmsCourier.class))) {
      run.reportRate(
          Measures.drainRate(run, app, ORDERS::storeSingly, run.backlog(JOINED_BACKLOG)));
      checkAllShipped(app);
    }
  }

  /**
   * The listener side alone: in batches here, and one by one on the peers, which have no batch
   * listeners.
   */
  static void drainInBatches(Run run, Traffic filling) throws Exception {
    Class<?> listener = run.provider().isOurs() ? BatchShipper.class : JmsCourier.class;
    try (App app = start(run.app().listeners(listener).withQueue("batch-size=100"))) {
      run.reportRate(Measures.drainRate(run, app, filling::store, run.backlog()));
      checkRows(app, Rows.SHIPMENTS, app.ledger().sent());
    }
  }

  static Senders.Sender orders(App app, Consumer<String> send) {
    TransactionTemplate transactions = app.bean(TransactionTemplate.class);
    Rows rows = app.bean(Rows.class);
    return () ->
        transactions.executeWithoutResult(
            transaction -> {
              String body = app.ledger().nextBody();
              rows.addOrder(Ledger.number(body));
              send.accept(body);
            });
  }

  /** No two threads share a group, so each group's numbers rise. */
  private static Senders.Sender groupedOrders(App app, int thread) {
    JmsTemplate jms = app.jms();
    PrimitiveIterator.OfInt groups =
        IntStream.iterate(thread, group -> group + SENDERS < GROUPS ? group + SENDERS : thread)
            .iterator();
    return orders(
        app,
        body ->
            Senders.send(
                jms, app.queue(), body, Senders.GROUP_ID, Integer.toString(groups.nextInt())));
  }

  private static Senders.Sender bulkOrders(App app, int thread) {
    JmsTemplate jms = app.jms();
    Consumer<String> send =
        body -> jms.send(app.queue(), session -> session.createTextMessage(body));
    return orders(
        app,
        first -> {
          send.accept(first);
          for (int i = 1; i < BULK_SENDS; i++) {
            send.accept(app.ledger().nextBody());
          }
        });
  }

  private static Senders.Sender joinedBatch(App app, int thread) {
    TransactionTemplate transactions = app.bean(TransactionTemplate.class);
    JmsTemplate jms = app.jms();
    return () ->
        transactions.executeWithoutResult(
            transaction -> {
              for (int i = 0; i < Senders.BATCH_SIZE; i++) {
                jms.convertAndSend(app.queue(), app.ledger().nextBody());
              }
            });
  }

  /** Starts the application on empty tables. */
  static App start(AppBuilder builder) {
    App app = builder.rows().start();
    Rows.createTables(app);
    return app;
  }

  static void checkAllShipped(App app) throws InterruptedException {
    app.stopListeners();
    app.context().getBeanProvider(Courier.class).ifAvailable(Courier::awaitEmpty);
    checkRows(app, Rows.ORDERS, app.ledger().sent());
    checkRows(app, Rows.SHIPMENTS, app.ledger().sent());
  }

  private static void checkRows(App app, String table, int expected) {
    Rows.awaitCount(app.bean(JdbcTemplate.class), table, expected);
  }
}
