package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Threads;
import io.reliablemessaging.internal.sending.Acknowledgement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Acknowledgements that nobody waits for. They are written in batches, and retried until done. */
final class BehindAcknowledgements {

  private static final Log log = LogFactory.getLog(BehindAcknowledgements.class);
  private static final long GATHER_NANOS = 10_000_000;
  private static final long RETRY_NANOS = 200_000_000;
  private static final int MAX_BATCH = 2000;

  /** Beyond this many unwritten ones the node stops claiming. */
  private static final int MAX_BACKLOG = 20_000;

  private final Consumer<List<? extends Acknowledgement>> store;
  private final Alarm alarm = new Alarm(log, "Writing acknowledgements");
  private final ConcurrentLinkedQueue<Delivery> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger backlog = new AtomicInteger();
  private final Thread thread;
  private volatile boolean urgent;
  private volatile boolean closed;

  BehindAcknowledgements(Consumer<List<? extends Acknowledgement>> store) {
    this.store = store;
    this.thread = Threads.start("acknowledge", this::run);
  }

  void add(Delivery delivery) {
    queue.add(delivery);
    boolean first = backlog.getAndIncrement() == 0;
    boolean hurry = delivery.holdsUpOthers() && !urgent;
    if (hurry) {
      urgent = true;
    }
    if (first || hurry) {
      LockSupport.unpark(thread);
    }
  }

  boolean isBackedUp() {
    return backlog.get() > MAX_BACKLOG;
  }

  private void run() {
    int size = MAX_BATCH;
    List<Delivery> early = List.of();
    while (!closed || backlog.get() > 0) {
      if (backlog.get() == 0) {
        LockSupport.park(this);
        continue;
      }
      if (!urgent && !closed && backlog.get() - early.size() < size) {
        LockSupport.parkNanos(this, GATHER_NANOS);
      }
      urgent = false;
      List<Delivery> batch = new ArrayList<>(early);
      for (Delivery next; batch.size() - early.size() < size && (next = queue.poll()) != null; ) {
        batch.add(next);
      }
      early = closed ? List.of() : ClaimedBundle.removeEarly(batch, System.nanoTime());
      if (batch.isEmpty()) {
        continue;
      }
      try {
        store.accept(ClaimedBundle.rows(batch));
        alarm.clear();
        size = Math.min(2 * size, MAX_BATCH);
      } catch (RuntimeException | Error e) {
        alarm.raise(e);
        if (closed) {
          return;
        }
        queue.addAll(batch);
        size = Math.max(1, size / 4);
        LockSupport.parkNanos(this, RETRY_NANOS);
        continue;
      }
      // A spill that failed has put its messages back on their heap.
      batch.forEach(Delivery::leaveHeap);
      batch.forEach(Delivery::acknowledged);
      backlog.addAndGet(-batch.size());
    }
  }

  /** Lets the thread end once it has written what is queued, or failed to. */
  void stop() {
    closed = true;
    LockSupport.unpark(thread);
  }

  void close() throws InterruptedException {
    stop();
    thread.join();
  }
}
