package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.benchmark.Unit;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Cancels, reschedules and replaces among few waiting messages, and then among many. */
final class KeyChanges {
  private static final int FEW = 1_000;
  private static final int THREADS = 8;
  private static final Duration DELAY = Duration.ofDays(1);
  private static final Duration WARM_UP_SLICE = Duration.ofMillis(300);

  /** So many keys are changed at a time. Cancelled ones are sent again while the clock stands. */
  private static final int ROUND = 250;

  /** A prime, so that its multiples reach every key once, all over the queue. */
  private static final long STRIDE = Integer.MAX_VALUE;

  private record Rates(double cancel, double reschedule, double replace) {}

  private final App app;
  private final QueueClient queues;
  private final AtomicInteger waiting = new AtomicInteger();
  private long position;

  private KeyChanges(App app) {
    this.app = app;
    this.queues = app.bean(QueueClient.class);
  }

  static void run(Run run) throws Exception {
    try (App app = run.app().web().start()) {
      KeyChanges changes = new KeyChanges(app);
      app.startListeners();
      changes.fillTo(FEW);
      run.warmUpWith(() -> changes.rates(WARM_UP_SLICE));
      Rates few = changes.rates(run.options().seconds());
      changes.fillTo(run.scaleMessages(1_000_000));
      Rates many = changes.rates(run.options().seconds());
      new Endpoint(app).awaitCount(changes.waiting.get(), app.queue(), "delayed");
      report(run, "cancel", few.cancel, many.cancel);
      report(run, "reschedule", few.reschedule, many.reschedule);
      report(run, "replace", few.replace, many.replace);
    }
  }

  private static void report(Run run, String call, double few, double many) {
    run.report(call + ", usual", Unit.RATE, few);
    run.reportShare(call, many, few, 80);
  }

  private void fillTo(int messages) throws Exception {
    Supplier<Map<String, Object>> properties =
        () -> Map.of("JMS_RM_Key", key(waiting.getAndIncrement()), Senders.DELAY, DELAY.toMillis());
    new Traffic(
            4,
            (same, thread) ->
                Senders.batches(app, app.queue(), app.ledger()::parkedBody, properties))
        .store(app, messages - waiting.get());
  }

  private Rates rates(Duration each) throws Exception {
    return new Rates(
        rate(each, key -> expectOne(queues.cancel(app.queue(), key)), key -> send(to(key))),
        rate(
            each,
            key -> expectOne(queues.reschedule(app.queue(), key, Instant.now().plus(DELAY))),
            null),
        rate(each, key -> send(to(key).replace()), null));
  }

  private double rate(Duration duration, Consumer<String> change, @Nullable Consumer<String> undo)
      throws Exception {
    long nanos = 0;
    long changes = 0;
    for (long end = System.nanoTime() + duration.toNanos(); System.nanoTime() < end; ) {
      long start = System.nanoTime();
      applyToRound(change);
      nanos += System.nanoTime() - start;
      if (undo != null) {
        applyToRound(undo);
      }
      changes += ROUND;
      position += ROUND;
    }
    return changes * 1e9 / nanos;
  }

  private void applyToRound(Consumer<String> call) throws Exception {
    AtomicLong next = new AtomicLong(position);
    Senders.Sender sender = () -> call.accept(key(next.getAndIncrement() * STRIDE % waiting.get()));
    new Traffic(THREADS, (same, thread) -> sender).storeSingly(app, ROUND);
  }

  private QueueClient.Sending to(String key) {
    return queues.to(app.queue()).key(key).after(DELAY);
  }

  private void send(QueueClient.Sending sending) {
    sending.send(app.ledger().parkedBody());
  }

  private static String key(long number) {
    return "order-" + number;
  }

  private static void expectOne(long changed) {
    if (changed != 1) {
      throw new IllegalStateException("A call changed " + changed + " messages, and not one");
    }
  }
}
