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
 */
public record History(
    int deliveries,
    int attempts,
    int recoveries,
    long originQueueId,
    @Nullable DeadReason deadReason,
    @Nullable String lastError) {

  public static final History NONE = new History(0, 0, 0, 0, null, null);

  /** Whether so many nodes died with the message that it may be what killed them. */
  public boolean isSuspect() {
    return recoveries >= Tuning.SUSPECT_RECOVERIES;
  }

  /** A dead letter keeps the error that killed it. */
  public History failed(boolean attempt, @Nullable String error) {
    String last = originQueueId == 0 && error != null ? error : lastError;
    return new History(
        deliveries + 1, attempts + (attempt ? 1 : 0), recoveries, originQueueId, deadReason, last);
  }

  /** Its node died while holding it. It may have been seen, but loses no attempt. */
  public History recovered() {
    return new History(
        deliveries + 1, attempts, recoveries + 1, originQueueId, deadReason, lastError);
  }

  public History dead(long queueId, DeadReason reason) {
    return new History(0, 0, 0, originQueueId == 0 ? queueId : originQueueId, reason, lastError);
  }

  /** It counts as redelivered in the queue that it returns to, unless it died by expiry. */
  public History redriven() {
    return new History(deadReason == DeadReason.EXPIRED ? 0 : 1, 0, 0, 0, null, null);
  }

  public History replayed() {
    return new History(deliveries + 1, 0, 0, originQueueId, deadReason, lastError);
  }
}
