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
  Failure judge(Delivery delivery, Failure failure, long now) {
    QueueEntry queue = delivery.queue();
    if (queue.policy().onOutage() != OnOutage.WAIT
        || failure.kind() != Failure.Kind.COUNTED
        || failure.deadReason() != null) {
      return failure;
    }
    Run run = run(queue);
    History history = delivery.history();
    // Asked first: an outage that another thread begins now must not pass for one that has ended.
    boolean inDoubt = RetryRule.isLastAttempt(queue, history) && !run.hasWorkedSince(history, now);
    if (queue.outageSince() != 0) {
      waitOut(queue, run, failure, now);
      return failure.spared();
    }
    boolean again = history.firstFailedAt() != 0;
    if (run.failed(delivery.id(), history.attempts() == 0, inDoubt && again, now)) {
      begin(queue, run, failure, now);
      return failure.spared();
    }
    // With few attempts, the first messages of an outage would be dead before it shows.
    int free = again ? history.deliveries() - history.attempts() : 0;
    return inDoubt && free < Tuning.SPARED_ATTEMPTS ? failure.spared() : failure;
  }

  private void begin(QueueEntry queue, Run run, Failure failure, long now) {
    try {
      catalog.setOutage(queue, 0, now);
      waitOut(queue, run, failure, now);
    } catch (RuntimeException e) {
      log.debug("The outage begins with a later failure", e);
    }
  }

  private static void waitOut(QueueEntry queue, Run run, Failure failure, long now) {
    if (run.sawOutage(now)) {
      log.warn(
          "Queue %s waits out an outage, since its messages all fail. It probes with one at a time. The last error: %s"
              .formatted(queue, String.valueOf(failure.error()).replaceAll("\\p{Cntrl}", " ")));
    }
  }

  /** Heeds only the first call for a delivery, and does no I/O on the caller's thread. */
  void succeeded(Delivery delivery) {
    if (delivery.handedOutAt == 0) {
      return;
    }
    QueueEntry queue = delivery.queue();
    run(queue).succeeded(delivery.handedOutAt);
    delivery.handedOutAt = 0;
    // A message that was under way when the outage began proves nothing.
    long since = queue.outageSince();
    if (since != 0 && delivery.claim.isProbe()) {
      run(queue).sawOutage(consumers.store().now());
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

  /** What this node has seen of one queue. A success or an outage ends a run of failures. */
  private static final class Run {

    /** The run's first message, or 0 between runs. */
    private long firstId;

    private boolean hasSeveral;

    /** How many of the run's messages had used no attempt before. */
    private int fresh;

    private int needed = Tuning.OUTAGE_RUN;

    /** Whether the run is long enough for an outage. */
    private boolean complete;

    /** When the latest message to succeed was handed out. Its work may have been done at once. */
    private long lastSuccess;

    private long lastOutage;

    synchronized void succeeded(long handedOutAt) {
      reset();
      lastSuccess = Math.max(lastSuccess, handedOutAt);
    }

    /** Returns whether this run has led to it. */
    synchronized boolean sawOutage(long now) {
      boolean own = complete;
      if (own) {
        needed = (int) Math.min((long) needed * Tuning.OUTAGE_RUN_GROWTH, Integer.MAX_VALUE);
      }
      reset();
      lastOutage = now;
      return own;
    }

    private void reset() {
      firstId = 0;
      hasSeveral = false;
      fresh = 0;
      complete = false;
    }

    /**
     * Outside an outage, an earlier one stands for the success that ended it on some node. A
     * service that came back only briefly, and has long failed again since, proves nothing of a
     * message.
     */
    synchronized boolean hasWorkedSince(History history, long now) {
      long worked = Math.max(lastSuccess, lastOutage);
      long calm = Tuning.OUTAGE_CALM_MILLIS;
      boolean relapsed = worked - lastOutage < calm && now - worked > calm;
      return history.firstFailedAt() != 0 && worked > history.firstFailedAt() && !relapsed;
    }

    /**
     * Returns whether an outage begins. A message counts until it has used an attempt, or a few bad
     * ones would keep a queue waiting. Any two are enough if one would otherwise die in doubt.
     */
    synchronized boolean failed(long id, boolean usedNoAttempt, boolean diesInDoubt, long now) {
      if (firstId == 0) {
        firstId = id;
        needed = now - lastOutage > Tuning.OUTAGE_CALM_MILLIS ? Tuning.OUTAGE_RUN : needed;
      }
      hasSeveral |= id != firstId;
      fresh += usedNoAttempt && !diesInDoubt ? 1 : 0;
      complete |= diesInDoubt ? hasSeveral : fresh >= needed;
      return complete;
    }
  }
}
