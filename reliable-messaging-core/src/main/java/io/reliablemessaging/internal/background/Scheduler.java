package io.reliablemessaging.internal.background;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Runs all of a node's background work by one clock. Work that can wait on a dead store must not
 * hold up other kinds, so each kind has its own {@link Workers}.
 */
public final class Scheduler implements AutoCloseable {

  private final Clock clock;
  private final List<Workers> all = new CopyOnWriteArrayList<>();

  public Scheduler(Clock clock) {
    this.clock = clock;
  }

  public Clock clock() {
    return clock;
  }

  /** Threads start when they are first needed. */
  public Workers workers(String name, int threads) {
    var pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(threads, threads(name));
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    var workers = new Workers(clock, pool);
    all.add(workers);
    return workers;
  }

  /** For a loop that waits on something other than the clock, or for a step of shutting down. */
  public static Thread start(String name, Runnable task) {
    Thread thread = threads(name).newThread(task);
    thread.start();
    return thread;
  }

  static ThreadFactory threads(String name) {
    var factory = new CustomizableThreadFactory("rm-" + name + "-");
    factory.setDaemon(true);
    return factory;
  }

  @Override
  public void close() {
    all.forEach(Workers::stop);
    clock.close();
  }
}
