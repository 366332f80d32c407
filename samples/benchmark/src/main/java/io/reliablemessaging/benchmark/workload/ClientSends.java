package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * A workload with a key, a tenant or a fan-out on every message, against the same without. The
 * variants take turns in one application, so that none has the better compiled code.
 */
final class ClientSends {
  private static final int TENANT_COUNT = 100;
  private static final int PARTS = 100;
  private static final int PASSES = 3;
  private static final double TARGET = 80;
  private static final Duration WARM_UP_SLICE = Duration.ofMillis(200);

  /** Senders of a hundred at a time would otherwise leave a backlog that outlasts their turn. */
  private static final int MOST_UNDELIVERED = 4_000;

  private enum Variant {
    PLAIN,
    KEYS,
    TENANTS,
    ONE_PART,
    /** As many messages in one call as {@link #MANY_PARTS}, with no fan-out. */
    SEND_ALL,
    MANY_PARTS
  }

  private ClientSends() {}

  static void fanin(Run run) throws Exception {
    try (App app = run.app().start()) {
      compare(
          run,
          app,
          variant -> Traffic.fanin((same, thread) -> sender(app, variant, app.ledger()::nextBody)));
    }
  }

  static void business(Run run) throws Exception {
    try (App app = Business.start(run.app().listeners(JmsCourier.class))) {
      compare(
          run,
          app,
          variant -> new Traffic(Business.SENDERS, (same, thread) -> orders(app, variant)));
      Business.checkAllShipped(app);
    }
  }

  /** Each send has a transaction, which also inserts an order for each of its messages. */
  private static Senders.Sender orders(App app, Variant variant) {
    TransactionTemplate transactions = app.bean(TransactionTemplate.class);
    Rows rows = app.bean(Rows.class);
    Senders.Sender sender =
        sender(
            app,
            variant,
            () -> {
              String body = app.ledger().nextBody();
              rows.addOrder(Ledger.number(body));
              return body;
            });
    return () -> transactions.executeWithoutResult(transaction -> sender.send());
  }

  private static Senders.Sender sender(App app, Variant variant, Supplier<String> bodies) {
    QueueClient queues = app.bean(QueueClient.class);
    JmsTemplate jms = app.jms();
    String queue = app.queue();
    return switch (variant) {
      case PLAIN -> () -> jms.convertAndSend(queue, bodies.get());
      case KEYS ->
          () -> {
            String body = bodies.get();
            queues.to(queue).key("order-" + Ledger.number(body)).send(body);
          };
      case TENANTS ->
          () -> {
            String body = bodies.get();
            queues.to(queue).tenant("tenant-" + Ledger.number(body) % TENANT_COUNT).send(body);
          };
      case ONE_PART ->
          () ->
              queues
                  .to(queue)
                  .afterAll(parts -> parts.to(queue).send(bodies.get()))
                  .send(bodies.get());
      case SEND_ALL -> () -> queues.to(queue).sendAll(take(bodies, PARTS + 1));
      case MANY_PARTS ->
          () ->
              queues
                  .to(queue)
                  .afterAll(parts -> parts.to(queue).sendAll(take(bodies, PARTS)))
                  .send(bodies.get());
    };
  }

  private static List<String> take(Supplier<String> bodies, int count) {
    return Stream.generate(bodies).limit(count).toList();
  }

  private static void compare(Run run, App app, Function<Variant, Traffic> traffic)
      throws Exception {
    List<Variant> order = new ArrayList<>(List.of(Variant.values()));
    app.startListeners();
    run.warmUpWith(
        () -> {
          for (Variant variant : order) {
            rate(app, traffic.apply(variant), WARM_UP_SLICE);
          }
        });
    Duration slice = run.options().seconds().dividedBy(PASSES);
    Map<Variant, double[]> rates = new EnumMap<>(Variant.class);
    for (int pass = 0; pass < PASSES; pass++) {
      for (Variant variant : order) {
        rates.computeIfAbsent(variant, any -> new double[PASSES])[pass] =
            rate(app, traffic.apply(variant), slice);
      }
      Collections.reverse(order);
    }
    report(run, variant -> Measures.median(Objects.requireNonNull(rates.get(variant))));
  }

  private static double rate(App app, Traffic traffic, Duration duration) throws Exception {
    Ledger ledger = app.ledger();
    long end = System.nanoTime() + duration.toNanos();
    return traffic.rateWhile(
        app,
        () -> {
          while (ledger.sent() - ledger.delivered() > MOST_UNDELIVERED && System.nanoTime() < end) {
            LockSupport.parkNanos(2_000_000);
          }
          return System.nanoTime() < end;
        });
  }

  private static void report(Run run, ToDoubleFunction<Variant> rates) {
    double plain = rates.applyAsDouble(Variant.PLAIN);
    double sendAll = rates.applyAsDouble(Variant.SEND_ALL);
    double manyParts = rates.applyAsDouble(Variant.MANY_PARTS);
    run.report("plain", Unit.RATE, plain);
    run.reportShare("keys", rates.applyAsDouble(Variant.KEYS), plain, TARGET);
    run.reportShare("tenants", rates.applyAsDouble(Variant.TENANTS), plain, TARGET);
    run.reportShare("fan-out of 1", rates.applyAsDouble(Variant.ONE_PART), plain, TARGET);
    run.reportShare("fan-out of " + PARTS, manyParts, plain, TARGET);
    // Part of that share is the gain from sending many messages in one commit.
    run.report("sendAll", Unit.RATE, sendAll);
    run.report(
        "fan-out of " + PARTS + ", share of sendAll",
        Unit.PERCENT,
        100 * manyParts / sendAll,
        TARGET);
  }
}
