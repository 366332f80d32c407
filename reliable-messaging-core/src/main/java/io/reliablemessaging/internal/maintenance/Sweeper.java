package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.QueueCounters;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.Upkeep.Swept;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Removes delete-pending messages in chunks that each commit. A chunk is sized by the time and
 * bytes of the last one and shrinks after a time-out, so every run makes progress.
 */
public final class Sweeper implements QueueSweeper {

  private static final Log log = LogFactory.getLog(Sweeper.class);

  private final MessageStore store;
  private final Clock clock;
  private final Catalog catalog;
  private final long intervalNanos;
  private final long safeNanos;
  private final Alarm alarm = new Alarm(log, "Sweeping delete-pending messages");
  private final ReentrantLock running = new ReentrantLock(true);
  private final Workers thread;
  private volatile Status status = new Status(null, 0, false, null);

  // Guarded by running.
  private int chunk = 100;
  private long nextRunNanos;

  private long leftAtLastRun;
  private long bytesAtLastRun;
  private final Pacing looks = Pacing.stretching(Duration.ofSeconds(3));
  private long nextLookNanos;

  /** By queue, when its oldest delete-pending message was acknowledged. */
  private final Map<Long, Long> starts = new HashMap<>();

  public Sweeper(
      MessageStore store,
      Catalog catalog,
      ReliableMessagingSettings settings,
      Scheduler scheduler) {
    this.store = store;
    this.clock = scheduler.clock();
    this.thread = scheduler.workers("sweeper", 1);
    this.catalog = catalog;
    Duration interval = settings.getSweeper().getInterval();
    this.intervalNanos = interval.toNanos();
    this.safeNanos = settings.getStore().getStatementTimeout().toNanos() / 4;
    this.nextRunNanos = clock.nanos() + intervalNanos;
    this.nextLookNanos = clock.nanos();
    Duration check = Duration.ofNanos(Math.min(intervalNanos / 4, 250_000_000));
    thread.repeat("Sweeping", Pacing.fixed(check), this::runIfDue);
  }

  @Override
  public Status status() {
    return status;
  }

  @Override
  public long sweep() {
    return run(null, true);
  }

  /** Sweeps one queue now. */
  public long sweep(QueueEntry queue) {
    return run(queue, true);
  }

  private void runIfDue() {
    running.lock();
    try {
      long now = clock.nanos();
      long messages = leftToSweep();
      long bytes = sum(QueueCounters::leftToSweepBytes);
      if (now - nextRunNanos >= 0
          || messages - leftAtLastRun >= Tuning.SWEEP_EARLY_MESSAGES
          || bytes - bytesAtLastRun >= Tuning.SWEEP_EARLY_BYTES) {
        nextRunNanos = now + intervalNanos;
        leftAtLastRun = messages;
        bytesAtLastRun = bytes;
        run(null, now - nextLookNanos >= 0);
      }
    } finally {
      running.unlock();
    }
  }

  private long leftToSweep() {
    return sum(QueueCounters::leftToSweep);
  }

  private long sum(Function<QueueCounters, LongAdder> counter) {
    return catalog.known().stream().mapToLong(queue -> counter.apply(queue.counters()).sum()).sum();
  }

  private long run(@Nullable QueueEntry only, boolean look) {
    running.lock();
    var run = new Run();
    try {
      if (look) {
        findStarts();
      }
      for (long queueId : starts.keySet()) {
        if (only == null || only.id() == queueId) {
          sweep(queueId, run);
        }
      }
      alarm.clear();
      report(run, null);
    } catch (StoreException e) {
      if (!thread.isStopped()) {
        alarm.raise(e);
      }
      report(run, e.getMessage());
    } finally {
      running.unlock();
    }
    return run.deleted;
  }

  /**
   * This may walk over deleted messages that an old snapshot keeps. While that makes it costly,
   * scheduled runs mostly skip it, and go on from where the last one ended.
   */
  private void findStarts() {
    long start = clock.nanos();
    if (looks.isStretched()) {
      // For the case that this look times out.
      nextLookNanos = start + looks.restNanos();
    }
    List<Head> heads = store.heads(State.DELIVERED, State.DELIVERED);
    long end = clock.nanos();
    looks.took(end - start);
    nextLookNanos = end - start < Tuning.SWEEP_COSTLY_LOOK_NANOS ? end : end + looks.restNanos();
    starts.clear();
    heads.forEach(head -> starts.put(head.queueId(), head.time()));
  }

  private void sweep(long queueId, Run run) {
    QueueEntry queue = catalog.find(queueId);
    long retention = queue == null || queue.isDeleted() ? 0 : queue.policy().retention().toMillis();
    long until = store.now() - retention;
    long from = starts.getOrDefault(queueId, Times.NEVER);
    while (from <= until && !thread.isStopped()) {
      int asked = chunk;
      Swept done;
      try {
        done = store.upkeep().sweep(queueId, from, until, asked);
      } catch (StoreException e) {
        chunk = Math.max(1, asked / 4);
        if (!(e.isTimeout() || e.isFull()) || asked == 1) {
          throw e;
        }
        continue;
      }
      if (done.chunk() == 0) {
        return;
      }
      run.deleted += done.messages();
      from = done.reached();
      starts.put(queueId, from);
      long fitting = Math.max(1, fitting(done, run));
      if (done.chunk() < asked && !done.heavy()) {
        // A short chunk can show that chunks are too long, but not that they may grow.
        chunk = fitting < done.chunk() ? (int) fitting : asked;
        return;
      }
      chunk = (int) Math.min(fitting, Math.min(2L * asked, Tuning.SWEEP_MAX_CHUNK));
      if (run.isLate()) {
        report(run, null);
      }
      // Traffic gets most of the store's time, unless the sweeper cannot keep up that way.
      LockSupport.parkNanos(run.restAfter(done.workNanos() + done.commitNanos()));
    }
  }

  /**
   * The chunk that would have taken the time aimed at. That time leaves out the commit, since
   * smaller chunks would not help on a slow disk.
   */
  private long fitting(Swept last, Run run) {
    long size = last.chunk();
    // With one writer every send waits for the chunk, so it is short unless the sweep falls behind.
    long aim =
        store.isExclusive() && !run.gainsTooLittle()
            ? Math.min(
                Math.max(Tuning.SWEEP_EXCLUSIVE_CHUNK_NANOS, last.commitNanos() / 2),
                Tuning.SWEEP_CHUNK_NANOS)
            : Tuning.SWEEP_CHUNK_NANOS;
    long least = store.isExclusive() ? 1 : Tuning.SWEEP_MIN_CHUNK * size / last.messages();
    return Math.min(
        Math.max(size * aim / last.workNanos(), least), size * safeNanos / last.workNanos());
  }

  private void report(Run run, @Nullable String error) {
    boolean behind = error != null || run.isLate();
    if (error == null && behind != status.behind()) {
      log.info(behind ? "The sweeper is behind" : "The sweeper has caught up");
    }
    status = new Status(Instant.ofEpochMilli(store.now()), run.deleted, behind, error);
  }

  public void stop() {
    thread.stop();
  }

  private final class Run {

    final long start = clock.nanos();
    final long acknowledgedBefore = sum(QueueCounters::acknowledged);
    final long leftBefore = leftToSweep();
    long deleted;

    boolean isLate() {
      return clock.nanos() - start > lateNanos();
    }

    /** If each node removes more than it leaves, the backlog shrinks, however large it is. */
    boolean gainsTooLittle() {
      return clock.nanos() - start > lateNanos() / 2
          && deleted < Tuning.SWEEP_LEAST_GAIN * (leftToSweep() - leftBefore);
    }

    long restAfter(long chunkNanos) {
      if (gainsTooLittle()) {
        return chunkNanos / 2;
      }
      boolean traffic = sum(QueueCounters::acknowledged) > acknowledgedBefore;
      boolean ample = deleted > Tuning.SWEEP_AMPLE_GAIN * (leftToSweep() - leftBefore);
      return (traffic && ample ? 6 : 3) * chunkNanos;
    }

    private long lateNanos() {
      return Math.max(intervalNanos, 10_000_000_000L);
    }
  }
}
