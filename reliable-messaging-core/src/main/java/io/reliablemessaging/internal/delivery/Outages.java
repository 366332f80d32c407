package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.OnOutage;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Tells an outage from bad messages, for the queues that wait one out. Any node may begin it, by
 * what its own listeners report. It is kept in the catalog, and ends when a probe succeeds.
 */
final class Outages {

  private static final Log log = LogFactory.getLog(Outages.class);

  private final Consumers consumers;
  private final Catalog catalog;
  private final Map<Long, Run> runs = new ConcurrentHashMap<>();

  Outages(Consumers consumers, Catalog catalog) {
    this.consumers = consumers;
    this.catalog = catalog;
  }

  /** What a failure counts as. This may begin an outage, and so write to the store. */
  Failure judge(QueueEntry queue, History history, Failure failure, long now) {
    if (queue.policy().onOutage() != OnOutage.WAIT
        || failure.kind() != Failure.Kind.COUNTED
        || failure.deadReason() != null) {
      return failure;
    }
    Run run = run(queue);
    if (queue.outageSince() != 0) {
      run.sawOutage(now);
      return failure.spared();
    }
    boolean inDoubt = RetryRule.isLastAttempt(queue, history) && run.lacksSuccessSince(history);
    if (run.failed(history.firstFailedAt() == 0, inDoubt, now)) {
      begin(queue, failure, now);
      return failure.spared();
    }
    // With few attempts, the first messages of an outage would be dead before it shows.
    return inDoubt && history.deliveries() - history.attempts() < Tuning.SPARED_ATTEMPTS
        ? failure.spared()
        : failure;
  }

  private void begin(QueueEntry queue, Failure failure, long now) {
    try {
      catalog.setOutage(queue, 0, now);
      log.warn(
          "Queue %s waits out an outage, since its messages all fail. It probes with one at a time. The last error: %s"
              .formatted(queue, String.valueOf(failure.error()).replaceAll("\\p{Cntrl}", " ")));
    } catch (RuntimeException e) {
      log.debug("The outage begins with a later failure", e);
    }
  }

  /** Does no I/O on the caller's thread. */
  void succeeded(Delivery delivery) {
    QueueEntry queue = delivery.queue();
    if (queue.policy().onOutage() != OnOutage.WAIT) {
      return;
    }
    long now = consumers.store().now();
    run(queue).succeeded(now);
    // A message that was under way when the outage began proves nothing.
    long since = queue.outageSince();
    if (since != 0 && delivery.claim.isProbe()) {
      run(queue).sawOutage(now);
      consumers.claiming.execute(() -> end(queue, since));
    }
  }

  private void end(QueueEntry queue, long since) {
    try {
      catalog.setOutage(queue, since, 0);
      consumers.stored(queue, 0);
      log.info("The outage of queue " + queue + " is over");
    } catch (RuntimeException e) {
      log.debug("The outage ends with a later probe", e);
    }
  }

  private Run run(QueueEntry queue) {
    Run run = runs.get(queue.id());
    if (run == null) {
      runs.keySet().removeIf(id -> !catalog.exists(id));
      run = runs.computeIfAbsent(queue.id(), id -> new Run());
    }
    return run;
  }

  /** What this node has seen of one queue. */
  private static final class Run {

    /** The messages that have failed for the first time since the last success or outage. */
    private int failed;

    private int needed = Tuning.OUTAGE_RUN;
    private long lastSuccess;
    private long lastOutage;

    synchronized void succeeded(long now) {
      failed = 0;
      lastSuccess = now;
    }

    synchronized void sawOutage(long now) {
      failed = 0;
      lastOutage = now;
    }

    synchronized boolean lacksSuccessSince(History history) {
      return history.firstFailedAt() == 0 || lastSuccess < history.firstFailedAt();
    }

    /**
     * Returns whether an outage begins. Only first failures count, or a few bad messages would keep
     * a queue waiting. Two are enough once one has failed for all its attempts.
     */
    synchronized boolean failed(boolean first, boolean inDoubt, long now) {
      if (failed == 0 && now - lastOutage > Tuning.OUTAGE_CALM_MILLIS) {
        needed = Tuning.OUTAGE_RUN;
      }
      failed += first ? 1 : 0;
      if (failed < (inDoubt && !first ? 2 : needed)) {
        return false;
      }
      needed = (int) Math.min((long) needed * Tuning.OUTAGE_RUN_GROWTH, Integer.MAX_VALUE);
      sawOutage(now);
      return true;
    }
  }
}
