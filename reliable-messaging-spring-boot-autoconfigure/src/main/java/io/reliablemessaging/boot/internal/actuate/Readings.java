package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.background.Clock;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** Lets all gauges of a scrape share one look at the store. They read NaN while it fails. */
final class Readings {

  private static final long SHARED_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final QueueAdmin admin;
  private final Clock clock;
  private final ReentrantLock lock = new ReentrantLock();

  // Guarded by the lock.
  private @Nullable Reading reading;
  private long validUntilNanos;

  private record Reading(
      QueueOverview overview, Map<String, QueueStatus> queues, List<String> problems) {}

  Readings(QueueAdmin admin, Clock clock) {
    this.admin = admin;
    this.clock = clock;
    this.validUntilNanos = clock.nanos();
  }

  Supplier<Number> store(ToDoubleFunction<QueueOverview> figure) {
    return () -> current().map(now -> figure.applyAsDouble(now.overview)).orElse(Double.NaN);
  }

  Supplier<Number> queue(String name, ToDoubleFunction<QueueStatus> figure) {
    return () ->
        current().map(now -> now.queues.get(name)).map(figure::applyAsDouble).orElse(Double.NaN);
  }

  /** NaN while it is only a lower bound, which would look like a backlog that has shrunk. */
  Supplier<Number> count(String name, ToDoubleFunction<QueueStatus> count) {
    return queue(name, one -> one.countedAt() == null ? Double.NaN : count.applyAsDouble(one));
  }

  Supplier<Number> problems(String type) {
    return () ->
        current().map(now -> (double) Collections.frequency(now.problems, type)).orElse(Double.NaN);
  }

  private Optional<Reading> current() {
    lock.lock();
    try {
      if (clock.nanos() - validUntilNanos >= 0) {
        reading = read();
        validUntilNanos = clock.nanos() + SHARED_NANOS;
      }
      return Optional.ofNullable(reading);
    } finally {
      lock.unlock();
    }
  }

  private @Nullable Reading read() {
    try {
      // First, because it fails without waiting once the node has lost its lease.
      var problems = admin.diagnose().problems().stream().map(Diagnosis.Problem::type).toList();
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
