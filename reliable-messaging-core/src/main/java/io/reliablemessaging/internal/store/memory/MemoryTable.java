package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Rows in sorted maps. One transaction runs at a time, and is undone if it fails. */
public final class MemoryTable implements Table {

  private final Clock clock;
  private final ReentrantLock lock = new ReentrantLock();
  private final MemoryRows rows;
  private volatile boolean closed;

  /** Once the rows take {@code heapBytes} of the Java heap, their data goes to native memory. */
  public MemoryTable(Clock clock, long heapBytes) {
    this.clock = clock;
    this.rows = new MemoryRows(new Indexes(heapBytes));
  }

  @Override
  public <T extends @Nullable Object> T use(Mode mode, Function<Rows, T> work) {
    if (closed) {
      throw StoreException.unavailable("it is closed");
    }
    boolean committed = false;
    lock.lock();
    try {
      T result = work.apply(rows);
      committed = true;
      return result;
    } finally {
      rows.indexes().end(committed);
      lock.unlock();
    }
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
    closed = true;
  }
}
