package io.reliablemessaging.internal.store;

import java.util.List;

/** Where a message is in its life. The {@link #code()} is stored. */
public enum State {
  /** Waiting for the parts of its fan-out. */
  AWAITING,
  /** Never delivered itself: each tick makes a copy. */
  SCHEDULED,
  /** Free to claim. */
  READY,
  /** Sent with a delay. */
  DELAYED,
  /** Waiting for a redelivery. */
  RETRYING,
  /** Waiting for an earlier message of its group. */
  PARKED,
  /** Held by a node. */
  CLAIMED,
  /** Acknowledged and delete-pending. */
  DELIVERED;

  private static final int FIRST_CODE = -2;
  private static final List<State> BY_CODE = List.of(values());

  public static State of(int code) {
    return BY_CODE.get(code - FIRST_CODE);
  }

  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal() + FIRST_CODE;
  }

  /** Whether no node holds it, and it has not been delivered. */
  public boolean isWaiting() {
    return this != CLAIMED && this != DELIVERED;
  }
}
