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
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Sends that return before they are stored. One thread writes them all in order, and a sender waits
 * while the window is full.
 */
final class AsyncSends {

  private static final Log log = LogFactory.getLog(AsyncSends.class);

  private record Pending(List<Send> sends, int bytes, CompletableFuture<Void> stored) {}

  private final Consumer<List<Send>> store;
  private final int window;
  private final long timeoutNanos;
  private final long retryNanos;
  private final Workers thread;
  private final Clock clock;

  /** One permit for each free byte of the window. */
  private final Semaphore room;

  // Guarded by this.
  private List<Pending> queue = new ArrayList<>();
  private boolean closed;

  /** Opens once the latest batch, and so every earlier one, is stored or has failed. */
  private volatile CountDownLatch written = new CountDownLatch(0);

  AsyncSends(Consumer<List<Send>> store, ReliableMessagingSettings settings, Scheduler scheduler) {
    this.thread = scheduler.workers("async", 1);
    this.clock = scheduler.clock();
    this.store = store;
    this.window =
        (int)
            Math.max(
                1, Math.min(settings.getProducer().getWindowSize().toBytes(), Integer.MAX_VALUE));
    this.room = new Semaphore(window);
    this.retryNanos = settings.getStore().getStatementTimeout().toNanos();
    this.timeoutNanos =
        settings.getStore().getStatementTimeout().plus(Tuning.ASYNC_GRACE).toNanos();
  }

  CompletableFuture<Void> submit(List<Send> sends) throws JMSException {
    long bytes = 0;
    for (Send send : sends) {
      bytes += send.size() + Tuning.SEND_OVERHEAD_BYTES;
    }
    // A send that is larger than the window takes all of it.
    var pending = new Pending(sends, (int) Math.min(bytes, window), new CompletableFuture<>());
    boolean fits =
        room.tryAcquire(pending.bytes)
            || await(nanos -> room.tryAcquire(pending.bytes, nanos, TimeUnit.NANOSECONDS));
    if (!fits || !enqueue(pending)) {
      room.release(fits ? pending.bytes : 0);
      sends.forEach(Send::release);
      throw new ResourceAllocationException(
          fits
              ? "The provider is closed."
              : "rm.producer.window-size stayed full, because the store is not taking sends.");
    }
    return pending.stored;
  }

  private synchronized boolean enqueue(Pending pending) {
    if (!closed && queue.isEmpty()) {
      var done = new CountDownLatch(1);
      thread.execute(() -> drain(done));
      written = done;
    }
    return !closed && queue.add(pending);
  }

  /** Waits for every send so far to be stored or to fail, and returns whether that happened. */
  boolean flush() {
    CountDownLatch latest = written;
    return latest.getCount() == 0 || await(nanos -> latest.await(nanos, TimeUnit.NANOSECONDS));
  }

  private interface Wait {
    boolean upTo(long nanos) throws InterruptedException;
  }

  /** An interrupt does not end the wait, and is kept for the caller. */
  private boolean await(Wait wait) {
    long deadline = clock.nanos() + timeoutNanos;
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return wait.upTo(deadline - clock.nanos());
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void drain(CountDownLatch done) {
    List<Pending> batch;
    synchronized (this) {
      batch = queue;
      queue = new ArrayList<>();
    }
    try {
      write(batch);
    } finally {
      room.release(batch.stream().mapToInt(Pending::bytes).sum());
      done.countDown();
    }
  }

  private void write(List<Pending> batch) {
    List<Send> sends = new ArrayList<>(batch.size());
    batch.forEach(pending -> sends.addAll(pending.sends));
    try {
      storeOrRetry(sends);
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

  /** No caller is there to try again, so this does, as long as surely nothing was written. */
  private void storeOrRetry(List<Send> sends) {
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
    synchronized (this) {
      closed = true;
    }
    if (!flush()) {
      log.error("Some asynchronous sends were not stored before shutdown");
    }
  }
}
