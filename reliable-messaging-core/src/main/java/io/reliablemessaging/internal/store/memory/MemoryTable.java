package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Rows in sorted maps. One transaction runs at a time, and is undone if it fails. */
public final class MemoryTable implements Table {

  private static final int YIELDS = 20;

  private final ReentrantLock lock = new ReentrantLock();
  private final Clock clock;
  private final MemoryRows rows;
  private boolean closed;
  private volatile boolean full;

  /**
   * Once the rows take {@code heapBytes} of the Java heap, new ones keep their data in native
   * memory. At twice that, sends are refused. Tables with the same counter {@code used} share the
   * limit.
   */
  public MemoryTable(Clock clock, long heapBytes, AtomicLong used) {
    this.clock = clock;
    this.rows = new MemoryRows(heapBytes, used);
  }

  @Override
  public <T extends @Nullable Object> T use(Mode mode, Function<Rows, T> work) {
    acquire();
    try {
      return run(work);
    } finally {
      lock.unlock();
    }
  }

  /** The work is short, and a thread that parks costs the holder a system call to wake it. */
  private void acquire() {
    for (int i = 0; i < YIELDS; i++) {
      if (lock.tryLock()) {
        return;
      }
      Thread.yield();
    }
    lock.lock();
  }

  private <T extends @Nullable Object> T run(Function<Rows, T> work) {
    if (closed) {
      throw StoreException.unavailable("it is closed");
    }
    boolean committed = false;
    try {
      T result = work.apply(rows);
      committed = true;
      return result;
    } finally {
      rows.end(committed);
      if (full != rows.isFull()) {
        full = rows.isFull();
      }
    }
  }

  @Override
  public @Nullable String refusal() {
    // Another table may have made room since.
    return full && rows.isFull()
        ? "Non-persistent queues fill half of the Java heap. Give them a max-messages, or raise -Xmx."
        : null;
  }

  @Override
  public boolean has(Trait trait) {
    return trait == Trait.EXCLUSIVE;
  }

  @Override
  public long now() {
    return clock.millis();
  }

  public void close() {
    lock.lock();
    try {
      closed = true;
      rows.close();
    } finally {
      lock.unlock();
    }
  }
}
