package io.reliablemessaging;

/** Where a message is in its life. */
public enum MessageState {
  /** Due, and waiting for a consumer or for its turn in a group. */
  PENDING,
  /** Waiting for a delivery delay or a retry delay to end, or for the parts of its fan-out. */
  DELAYED,
  /** Claimed by a node: prefetched, or with a consumer. */
  IN_FLIGHT,
  /** Acknowledged, and kept until the sweeper removes it. */
  DELETE_PENDING,
  /** Came from this queue, and now waits in a dead-letter queue. */
  DEAD_LETTER,
  /** A schedule, which is not delivered itself but makes a message for each tick. */
  SCHEDULED
}
