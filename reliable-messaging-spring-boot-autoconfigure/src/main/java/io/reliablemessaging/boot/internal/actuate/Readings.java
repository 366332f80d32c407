package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.QueueStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** Lets all gauges of a scrape share one look at the store. They read NaN while it fails. */
final class Readings {

  private static final long SHARED_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final QueueAdmin admin;
  private final ReentrantLock lock = new ReentrantLock();

  // Guarded by the lock.
  private @Nullable Reading reading;
  private long validUntilNanos = System.nanoTime();

  private record Reading(
      QueueOverview overview, Map<String, QueueStatus> queues, List<Diagnosis.Problem> problems) {}

  Readings(QueueAdmin admin) {
    this.admin = admin;
  }

  double store(ToDoubleFunction<QueueOverview> figure) {
    Reading now = current();
    return now == null ? Double.NaN : figure.applyAsDouble(now.overview);
  }

  double queue(String name, ToDoubleFunction<QueueStatus> figure) {
    Reading now = current();
    QueueStatus status = now == null ? null : now.queues.get(name);
    return status == null ? Double.NaN : figure.applyAsDouble(status);
  }

  double problems(String type) {
    Reading now = current();
    return now == null
        ? Double.NaN
        : now.problems.stream().filter(problem -> problem.type().equals(type)).count();
  }

  private @Nullable Reading current() {
    lock.lock();
    try {
      if (System.nanoTime() - validUntilNanos >= 0) {
        reading = read();
        validUntilNanos = System.nanoTime() + SHARED_NANOS;
      }
      return reading;
    } finally {
      lock.unlock();
    }
  }

  private @Nullable Reading read() {
    try {
      // First, because it fails without waiting once the node has lost its lease.
      List<Diagnosis.Problem> problems = admin.diagnose().problems();
      QueueOverview overview = admin.overview();
      Map<String, QueueStatus> queues = new HashMap<>();
      overview.queues().forEach(queue -> queues.put(queue.name(), queue));
      return new Reading(overview, queues, problems);
    } catch (DataAccessException e) {
      // QueueAdmin has logged it.
      return null;
    }
  }
}
