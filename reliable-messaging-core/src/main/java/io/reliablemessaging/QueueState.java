package io.reliablemessaging;

/** How a queue is doing. It has the first of these that holds, so the most urgent comes first. */
public enum QueueState {
  /** It forwards its messages, and none has reached the target for a minute. */
  STALLED,
  /** It has no room, so sends wait or fail. */
  FULL,
  /** Its messages all fail, so it only probes. */
  OUTAGE,
  PAUSED,
  /** Messages are pending, and no node has a consumer. */
  NO_CONSUMER,
  /**
   * In the last minute more than one delivery failed for ten that succeeded, or none succeeded and
   * failed messages wait for their retry.
   */
  FAILING,
  /** A message has been pending or in flight for 30 seconds. */
  SLOW,
  /** It holds dead letters, or has left some and nothing has succeeded in the last minute. */
  DEAD_LETTERS,
  /** It is too long to have been counted yet. */
  COUNTING,
  FLOWING,
  /** It has only messages that are not due yet. */
  DELAYED,
  IDLE
}
