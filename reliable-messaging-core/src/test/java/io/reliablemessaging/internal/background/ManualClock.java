package io.reliablemessaging.internal.background;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.PriorityQueue;

/** A clock that stands still until a test moves it. Thread-safe. */
public final class ManualClock implements Clock {

  private static final long START_MILLIS = Instant.parse("2030-01-01T00:00:00Z").toEpochMilli();

  private record Task(long due, long order, Runnable work) {}

  private final PriorityQueue<Task> tasks =
      new PriorityQueue<>(Comparator.comparingLong(Task::due).thenComparingLong(Task::order));
  private volatile long nanos;
  private long added;

  @Override
  public long nanos() {
    return nanos;
  }

  @Override
  public long millis() {
    return START_MILLIS + nanos / 1_000_000;
  }

  @Override
  public synchronized void after(long delay, Runnable task) {
    tasks.add(new Task(nanos + Math.min(Math.max(delay, 0), Long.MAX_VALUE / 2), added++, task));
  }

  /** Runs the tasks that fall due, on this thread, each with the clock at its own time. */
  public void advance(Duration time) {
    long end = nanos + time.toNanos();
    for (Task task = nextBy(end); task != null; task = nextBy(end)) {
      task.work().run();
    }
  }

  /** As {@link #advance}, but a thread that a task starts finds the clock at the end already. */
  public void jump(Duration time) {
    synchronized (this) {
      nanos += time.toNanos();
    }
    advance(Duration.ZERO);
  }

  /** Lets a test see that another thread has set its timer. */
  public synchronized int waitingTasks() {
    return tasks.size();
  }

  private synchronized Task nextBy(long end) {
    Task next = tasks.isEmpty() || tasks.peek().due() > end ? null : tasks.poll();
    nanos = Math.max(nanos, next == null ? end : next.due());
    return next;
  }

  @Override
  public synchronized void close() {
    tasks.clear();
  }
}
