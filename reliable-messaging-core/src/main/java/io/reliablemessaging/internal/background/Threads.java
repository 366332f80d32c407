package io.reliablemessaging.internal.background;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The provider's threads: daemons whose names start with "rm-". */
public final class Threads {

  private Threads() {}

  public static Thread start(String name, Runnable task) {
    Thread thread = factory(name).newThread(task);
    thread.start();
    return thread;
  }

  /** A scheduler that quietly drops what is submitted after its shutdown. */
  public static ScheduledThreadPoolExecutor scheduler(String name, int threads) {
    var scheduler =
        new ScheduledThreadPoolExecutor(
            threads, factory(name), new ScheduledThreadPoolExecutor.DiscardPolicy());
    scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return scheduler;
  }

  /** Runs a task later. The task reports its own failures. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public static void later(ScheduledExecutorService scheduler, long nanos, Runnable task) {
    scheduler.schedule(task, nanos, TimeUnit.NANOSECONDS);
  }

  private static CustomizableThreadFactory factory(String name) {
    var factory = new CustomizableThreadFactory("rm-" + name + "-");
    factory.setDaemon(true);
    return factory;
  }
}
