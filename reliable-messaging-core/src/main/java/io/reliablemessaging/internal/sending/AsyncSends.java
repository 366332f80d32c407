package io.reliablemessaging.internal.sending;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Sends that return before they are stored. One thread writes them all in order, and a sender waits
 * while the window is full.
 */
final class AsyncSends {

  private static final Log log = LogFactory.getLog(AsyncSends.class);

  /** What a pending send costs in memory beside its data, so that tiny ones are bounded too. */
  private static final int OVERHEAD = 200;

  private record Pending(List<Send> sends, long bytes, CompletableFuture<Void> stored) {}

  private final Consumer<List<Send>> store;
  private final long window;
  private final long timeoutNanos;
  private final long retryNanos;
  private final Workers thread;
  private final Clock clock;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition progress = lock.newCondition();
  private List<Pending> queue = new ArrayList<>();
  private boolean running;
  private boolean closed;
  private long unstoredBytes;
  private volatile long accepted;
  private volatile long finished;

  AsyncSends(Consumer<List<Send>> store, ReliableMessagingSettings settings, Scheduler scheduler) {
    this.thread = scheduler.workers("async", 1);
    this.clock = scheduler.clock();
    this.store = store;
    this.window = settings.getProducer().getWindowSize().toBytes();
    this.retryNanos = settings.getStore().getStatementTimeout().toNanos();
    this.timeoutNanos = settings.getStore().getStatementTimeout().plusSeconds(10).toNanos();
  }

  CompletableFuture<Void> submit(List<Send> sends) throws JMSException {
    long bytes = 0;
    for (Send send : sends) {
      bytes += send.size() + OVERHEAD;
    }
    var pending = new Pending(sends, bytes, new CompletableFuture<>());
    lock.lock();
    try {
      if (!await(() -> unstoredBytes == 0 || unstoredBytes + pending.bytes <= window) || closed) {
        sends.forEach(Send::release);
        throw new ResourceAllocationException(
            closed
                ? "The provider is closed."
                : "rm.producer.window-size stayed full, because the store is not taking sends.");
      }
      unstoredBytes += bytes;
      accepted = accepted + 1;
      queue.add(pending);
      if (!running) {
        running = true;
        thread.execute(this::drain);
      }
    } finally {
      lock.unlock();
    }
    return pending.stored;
  }

  /** Waits for every send so far to be stored or to fail, and returns whether that happened. */
  boolean flush() {
    long target = accepted;
    if (finished >= target) {
      return true;
    }
    lock.lock();
    try {
      return await(() -> finished >= target);
    } finally {
      lock.unlock();
    }
  }

  private boolean await(BooleanSupplier condition) {
    boolean interrupted = false;
    long deadline = clock.nanos() + timeoutNanos;
    while (!condition.getAsBoolean() && deadline - clock.nanos() > 0) {
      try {
        progress.await(deadline - clock.nanos(), TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return condition.getAsBoolean();
  }

  private void drain() {
    List<Pending> batch = List.of();
    while (true) {
      lock.lock();
      try {
        for (Pending done : batch) {
          unstoredBytes -= done.bytes;
        }
        finished = finished + batch.size();
        progress.signalAll();
        batch = queue;
        queue = new ArrayList<>();
        if (batch.isEmpty()) {
          running = false;
          return;
        }
      } finally {
        lock.unlock();
      }
      write(batch);
    }
  }

  private void write(List<Pending> batch) {
    List<Send> sends = new ArrayList<>(batch.size());
    batch.forEach(pending -> sends.addAll(pending.sends));
    try {
      storeThroughOutage(sends);
    } catch (RuntimeException | Error e) {
      if (batch.size() > 1 && e instanceof StoreException s && !s.isUnavailable()) {
        // Halving finds a bad message, or a size that the store takes, and keeps the order.
        write(batch.subList(0, batch.size() / 2));
        write(batch.subList(batch.size() / 2, batch.size()));
        return;
      }
      log.error(sends.size() + " asynchronous send(s) failed: " + e.getMessage());
      sends.forEach(send -> send.queue().counters().failedAsyncSends().increment());
      sends.forEach(Send::release);
      batch.forEach(pending -> pending.stored.completeExceptionally(Sender.failure(e)));
      return;
    }
    sends.forEach(Send::release);
    batch.forEach(pending -> pending.stored.complete(null));
  }

  /** No caller is there to try again, so an outage that surely wrote nothing is sat out. */
  private void storeThroughOutage(List<Send> sends) {
    long deadline = clock.nanos() + retryNanos;
    while (true) {
      try {
        store.accept(sends);
        return;
      } catch (StoreException e) {
        if (!e.isUnavailable() || e.isOutcomeUnknown() || clock.nanos() - deadline > 0) {
          throw e;
        }
        LockSupport.parkNanos(Tuning.STORE_RETRY_NANOS);
      }
    }
  }

  /** Refuses further sends, and stores those that were accepted. */
  void close() {
    lock.lock();
    try {
      closed = true;
    } finally {
      lock.unlock();
    }
    if (!flush()) {
      log.error((accepted - finished) + " asynchronous send(s) were not stored before shutdown");
    }
  }
}
