package io.reliablemessaging.internal.store;

import io.reliablemessaging.internal.background.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * What has happened to a message since it was sent, or last changed its queue.
 *
 * @param deliveries how often it may have been seen
 * @param attempts the deliveries that count towards {@code max-deliveries}
 * @param recoveries how often a node died while holding it
 * @param originQueueId the queue that a dead letter came from, or 0
 * @param firstFailedAt when a listener first failed on it, or 0
 * @param failedParts the parts of its fan-out that were not acknowledged
 */
public record History(
    int deliveries,
    int attempts,
    int recoveries,
    long originQueueId,
    @Nullable DeadReason deadReason,
    @Nullable String lastError,
    long firstFailedAt,
    int failedParts,
    Trail trail) {

  public static final History NONE = new History(0, 0, 0, 0, null, null, 0, 0, Trail.NONE);

  /** With no trail, the stored failures stay, and many messages can share one statement. */
  private History afresh(
      int seen, long origin, @Nullable DeadReason reason, @Nullable String error) {
    return new History(seen, 0, 0, origin, reason, error, 0, failedParts, Trail.NONE);
  }

  /** That of a message whose fan-out has just finished. */
  public static History afterParts(int failedParts) {
    return new History(0, 0, 0, 0, null, null, 0, failedParts, Trail.NONE);
  }

  /** Whether so many nodes died with the message that it may be what killed them. */
  public boolean isSuspect() {
    return recoveries >= Tuning.SUSPECT_RECOVERIES;
  }

  /** It may have been seen, and comes back through no fault of its own. */
  public History seen() {
    return failed(false, null, 0, trail);
  }

  /** A dead letter keeps the error that killed it. */
  History failed(boolean attempt, @Nullable String error, long failedAt, Trail newTrail) {
    String last = originQueueId == 0 && error != null ? error : lastError;
    return new History(
        deliveries + 1,
        attempts + (attempt ? 1 : 0),
        recoveries,
        originQueueId,
        deadReason,
        last,
        firstFailedAt == 0 ? failedAt : firstFailedAt,
        failedParts,
        newTrail);
  }

  /** Its node died while holding it. It may have been seen, but loses no attempt. */
  public History recovered() {
    return new History(
        deliveries + 1,
        attempts,
        recoveries + 1,
        originQueueId,
        deadReason,
        lastError,
        firstFailedAt,
        failedParts,
        trail);
  }

  public History dead(long queueId, DeadReason reason) {
    long origin = originQueueId == 0 ? queueId : originQueueId;
    return new History(0, 0, 0, origin, reason, lastError, 0, failedParts, trail);
  }

  /** It counts as redelivered in the queue that it returns to, unless it expired unseen. */
  public History redriven() {
    boolean unseen = deadReason == DeadReason.EXPIRED && trail.failures().isEmpty();
    return afresh(unseen ? 0 : 1, 0, null, null);
  }

  /** An operator has moved it to another queue, where it has all its attempts. */
  public History moved() {
    return originQueueId != 0 ? redriven() : afresh(deliveries, 0, null, null);
  }

  public History replayed() {
    return afresh(deliveries + 1, originQueueId, deadReason, lastError);
  }
}
