package io.reliablemessaging.internal.background;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Runs a few tasks at a time on threads that others use too, and holds none while it has none. */
final class ThreadShare implements Workers.Threads {

  private final Executor shared;
  private final int limit;
  private volatile boolean stopped;

  // Guarded by this.
  private final Queue<Runnable> waiting = new ArrayDeque<>(2);
  private int running;

  ThreadShare(Executor shared, int limit) {
    this.shared = shared;
    this.limit = limit;
  }

  @Override
  public void execute(Runnable task) {
    synchronized (this) {
      if (stopped) {
        return;
      }
      waiting.add(task);
      if (running == limit) {
        return;
      }
      running++;
    }
    shared.execute(this::drain);
  }

  private void drain() {
    for (Runnable task = next(); task != null; task = next()) {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
      }
    }
  }

  private synchronized @Nullable Runnable next() {
    Runnable task = waiting.poll();
    running -= task == null ? 1 : 0;
    return task;
  }

  @Override
  public void stop() {
    stopped = true;
  }

  @Override
  public boolean isStopped() {
    return stopped;
  }
}
