package io.reliablemessaging.internal.background;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Runs all of a node's background work by one clock. Work that can wait on a dead store must not
 * hold up other kinds, so each kind has its own {@link Workers}.
 */
public final class Scheduler implements AutoCloseable {

  private final Clock clock;
  private final List<Workers> all = new CopyOnWriteArrayList<>();

  private final Doze doze = new Doze();
  private final @Nullable Executor shared;
  private final String place;

  public Scheduler(Clock clock) {
    this(clock, null, null);
  }

  /** For one shard, or for work on all, with the clock and the threads that they share. */
  public Scheduler(Clock clock, @Nullable Executor shared, @Nullable String shard) {
    this.place = shard == null ? "" : " in shard '" + shard + "'";
    this.clock = clock;
    this.shared = shared;
  }

  /** As many threads as have work. Each ends soon after its last task, so it needs no shutdown. */
  public static Executor sharedThreads() {
    return new ThreadPoolExecutor(
        0,
        Integer.MAX_VALUE,
        Tuning.SHARED_THREAD_MILLIS,
        TimeUnit.MILLISECONDS,
        new SynchronousQueue<>(),
        threads("shards"));
  }

  /** Names the shard, if there is one, at the end of a duty's name. */
  public String place() {
    return place;
  }

  public Doze doze() {
    return doze;
  }

  public Clock clock() {
    return clock;
  }

  /** Threads start when they are first needed. */
  public Workers workers(String name, int threads) {
    Workers workers =
        shared == null
            ? new Workers(clock, pool(name, threads))
            : new Workers(clock, new ThreadShare(shared, threads), doze, place);
    all.add(workers);
    return workers;
  }

  private static ExecutorService pool(String name, int threads) {
    var pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(threads, threads(name));
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    return pool;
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
    if (shared == null) {
      clock.close();
    }
  }
}
