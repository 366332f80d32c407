package io.reliablemessaging.benchmark.workload;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;

/** Threads that each send as fast as the provider lets them. */
record Traffic(int threads, Senders.Factory senders) {
  static final Traffic SINGLE = new Traffic(1, Senders::text);
  static final Traffic FANIN = fanin(Senders::text);
  static final Traffic BATCH = new Traffic(4, Senders::batch);
  static final Traffic BATCH_OF_ROWS = new Traffic(4, Senders::batchOfRows);

  static Traffic fanin(Senders.Factory senders) {
    return new Traffic(16, senders);
  }

  /**
   * Stores that many messages, rounded up to whole batches, with senders that send a batch at a
   * time.
   */
  void store(App app, int messages) throws Exception {
    AtomicInteger left = new AtomicInteger(messages);
    sendWhile(app, () -> left.getAndAdd(-Senders.BATCH_SIZE) > 0);
  }

  /** Stores that many messages, with senders that send one at a time. */
  void storeSingly(App app, int messages) throws Exception {
    AtomicInteger left = new AtomicInteger(messages);
    sendWhile(app, () -> left.getAndDecrement() > 0);
  }

  /**
   * Sends for that long, and gives the messages a second from the first send to the last delivery.
   */
  double rate(App app, Duration duration) throws Exception {
    long end = System.nanoTime() + duration.toNanos();
    return rateWhile(app, () -> System.nanoTime() < end);
  }

  double rateWhile(App app, BooleanSupplier more) throws Exception {
    int before = app.ledger().sent();
    long start = System.nanoTime();
    sendWhile(app, more);
    return app.rateOnceDelivered(app.ledger().sent() - before, start);
  }

  private void sendWhile(App app, BooleanSupplier more) throws Exception {
    LongAdder sends = new LongAdder();
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      List<Future<?>> running = new ArrayList<>();
      for (int thread = 0; thread < threads; thread++) {
        Senders.Sender sender = senders.create(app, thread);
        running.add(
            pool.submit(
                () -> {
                  try (sender) {
                    while (more.getAsBoolean() && !pool.isShutdown()) {
                      sender.send();
                      sends.increment();
                    }
                  }
                }));
      }
      for (Future<?> sender : running) {
        await(sender, sends);
      }
    } finally {
      pool.shutdownNow();
    }
  }

  private static void await(Future<?> sender, LongAdder sends)
      throws InterruptedException, ExecutionException {
    while (true) {
      long before = sends.sum();
      try {
        sender.get(App.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        return;
      } catch (TimeoutException stillSending) {
        if (sends.sum() == before) {
          throw new IllegalStateException("No send returned in " + App.PATIENCE.toSeconds() + " s");
        }
      }
    }
  }
}
