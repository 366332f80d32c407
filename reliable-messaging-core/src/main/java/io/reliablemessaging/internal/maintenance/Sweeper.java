package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Duty;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Threads;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.QueueCounters;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.Bundles;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.LockedRows.Locked;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.StoreHealth;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Removes delete-pending messages in chunks that each commit. A chunk is sized by the time and
 * bytes of the last one and shrinks after a time-out, so every run makes progress.
 */
public final class Sweeper implements QueueSweeper {

  private static final Log log = LogFactory.getLog(Sweeper.class);
  private static final int MAX_CHUNK = 10_000;
  private static final long MAX_CHUNK_BYTES = 32L << 20;
  private static final int MIN_CHUNK = 500;
  private static final long CHUNK_NANOS = 10_000_000;

  /** On the embedded store, every send waits for the chunk that is under way. */
  private static final long EXCLUSIVE_CHUNK_NANOS = 1_000_000;

  /** A run starts early when this node alone has acknowledged this many since the last. */
  private static final long EARLY_MESSAGES = 100_000;

  private static final long EARLY_BYTES = 128L << 20;

  /** A long run removes at least this many messages for each that the node acknowledges. */
  private static final double LEAST_GAIN = 1.2;

  /** Beyond this many, traffic has more use for the time. */
  private static final double AMPLE_GAIN = 2;

  private final Database database;
  private final Catalog catalog;
  private final long intervalNanos;
  private final long safeNanos;
  private final Alarm alarm = new Alarm(log, "Sweeping delete-pending messages");
  private final ReentrantLock running = new ReentrantLock(true);
  private final ScheduledExecutorService thread = Threads.scheduler("sweeper", 1);
  private volatile Status status = new Status(null, 0, false, null);

  // Guarded by running.
  private int chunk = 100;
  private long nextRunNanos;
  private final SweepStarts starts;
  private long acknowledgedAtLastRun;
  private long bytesAtLastRun;

  public Sweeper(Database database, Catalog catalog, ReliableMessagingSettings settings) {
    this.database = database;
    this.catalog = catalog;
    Duration interval = settings.getSweeper().getInterval();
    this.intervalNanos = interval.toNanos();
    this.safeNanos = settings.getStore().getStatementTimeout().toNanos() / 4;
    this.nextRunNanos = System.nanoTime() + intervalNanos;
    this.starts = new SweepStarts(database);
    Duration check = Duration.ofNanos(Math.min(intervalNanos / 4, 250_000_000));
    Duty.start(thread, "Sweeping", Pacing.fixed(check), this::runIfDue);
  }

  @Override
  public Status status() {
    return status;
  }

  @Override
  public long sweep() {
    return run(null, starts::exactly);
  }

  /** Sweeps one queue now. */
  public long sweep(QueueEntry queue) {
    return run(queue, starts::exactly);
  }

  private void runIfDue() {
    running.lock();
    try {
      long now = System.nanoTime();
      long messages = acknowledged();
      long bytes = sum(QueueCounters::acknowledgedBytes);
      if (now - nextRunNanos >= 0
          || messages - acknowledgedAtLastRun >= EARLY_MESSAGES
          || bytes - bytesAtLastRun >= EARLY_BYTES) {
        nextRunNanos = now + intervalNanos;
        acknowledgedAtLastRun = messages;
        bytesAtLastRun = bytes;
        run(null, starts::cheaply);
      }
    } finally {
      running.unlock();
    }
  }

  private long acknowledged() {
    return sum(QueueCounters::acknowledged);
  }

  private long sum(Function<QueueCounters, LongAdder> counter) {
    return catalog.known().stream()
        .filter(queue -> queue.policy().persistent())
        .mapToLong(queue -> counter.apply(queue.counters()).sum())
        .sum();
  }

  private long run(@Nullable QueueEntry only, Supplier<List<Heads.Head>> heads) {
    running.lock();
    var run = new Run();
    try {
      for (Heads.Head head : heads.get()) {
        if (only == null || only.id() == head.queueId()) {
          sweep(head, run);
        }
      }
      alarm.clear();
      report(run, null);
    } catch (StoreException e) {
      if (!thread.isShutdown()) {
        alarm.raise(e);
      }
      report(run, e.getMessage());
    } finally {
      running.unlock();
    }
    return run.deleted;
  }

  private void sweep(Heads.Head head, Run run) {
    QueueEntry queue = catalog.find(head.queueId());
    long retention = queue == null || queue.isDeleted() ? 0 : queue.policy().retention().toMillis();
    long until = database.now() - retention;
    long from = head.place();
    while (from <= until && !thread.isShutdown()) {
      int asked = chunk;
      long fromPlace = from;
      Chunk done;
      try {
        done =
            database.transaction(sql -> deleteChunk(sql, head.queueId(), fromPlace, until, asked));
      } catch (StoreException e) {
        chunk = Math.max(1, asked / 4);
        if (!(e.isTimeout() || StoreHealth.lackedRoom(e)) || asked == 1) {
          throw e;
        }
        continue;
      }
      long took = System.nanoTime() - done.startNanos;
      List<Locked> deleted = done.rows;
      if (deleted.isEmpty()) {
        return;
      }
      run.deleted += Bundles.count(deleted);
      from = deleted.get(deleted.size() - 1).place();
      starts.reached(head.queueId(), from);
      long fitting = Math.max(1, fitting(done, took - done.workNanos, run));
      if (deleted.size() < asked && !isHeavy(deleted)) {
        // A short chunk can show that chunks are too long, but not that they may grow.
        chunk = fitting < deleted.size() ? (int) fitting : asked;
        return;
      }
      chunk = (int) Math.min(fitting, Math.min(2L * asked, MAX_CHUNK));
      if (run.isLate()) {
        report(run, null);
      }
      // Traffic gets most of the store's time, unless the sweeper cannot keep up that way.
      LockSupport.parkNanos(run.restAfter(took));
    }
  }

  /** The commit is left out of a chunk's time: on a slow disk, smaller chunks would not help. */
  private long fitting(Chunk last, long commitNanos, Run run) {
    long rows = last.rows.size();
    // With one writer, a short chunk for each large commit of the others cannot keep up.
    long aim =
        database.isExclusive() && !run.gainsTooLittle()
            ? Math.min(Math.max(EXCLUSIVE_CHUNK_NANOS, commitNanos / 2), CHUNK_NANOS)
            : CHUNK_NANOS;
    // Smaller chunks would not help on a slow network.
    long least = database.isExclusive() ? 1 : MIN_CHUNK * rows / Bundles.count(last.rows);
    return Math.min(
        Math.max(rows * aim / last.workNanos, least), rows * safeNanos / last.workNanos);
  }

  private record Chunk(List<Locked> rows, long startNanos, long workNanos) {}

  private static Chunk deleteChunk(Sql sql, long queueId, long from, long until, int limit)
      throws SQLException {
    long start = System.nanoTime();
    List<Locked> rows = LockedRows.lock(sql, State.DELIVERED, queueId, from, until, limit);
    int count = 0;
    for (long bytes = 0; count < rows.size() && bytes < MAX_CHUNK_BYTES; count++) {
      bytes += rows.get(count).size();
    }
    LockedRows.delete(sql, rows.subList(0, count));
    return new Chunk(rows.subList(0, count), start, Math.max(1, System.nanoTime() - start));
  }

  private static boolean isHeavy(List<Locked> rows) {
    return rows.stream().mapToLong(Locked::size).sum() >= MAX_CHUNK_BYTES;
  }

  private void report(Run run, @Nullable String error) {
    boolean behind = error != null || run.isLate();
    if (error == null && behind != status.behind()) {
      log.info(behind ? "The sweeper is behind" : "The sweeper has caught up");
    }
    status = new Status(Instant.ofEpochMilli(database.now()), run.deleted, behind, error);
  }

  public void stop() {
    thread.shutdown();
  }

  private final class Run {

    final long start = System.nanoTime();
    final long acknowledgedBefore = acknowledged();
    long deleted;

    boolean isLate() {
      return System.nanoTime() - start > lateNanos();
    }

    /** If each node removes more than it acknowledges, the backlog shrinks, however large it is. */
    boolean gainsTooLittle() {
      return System.nanoTime() - start > lateNanos() / 2
          && deleted < LEAST_GAIN * (acknowledged() - acknowledgedBefore);
    }

    long restAfter(long chunkNanos) {
      if (gainsTooLittle()) {
        return chunkNanos / 2;
      }
      long acknowledged = acknowledged() - acknowledgedBefore;
      return (acknowledged > 0 && deleted > AMPLE_GAIN * acknowledged ? 6 : 3) * chunkNanos;
    }

    private long lateNanos() {
      return Math.max(intervalNanos, 10_000_000_000L);
    }
  }
}
