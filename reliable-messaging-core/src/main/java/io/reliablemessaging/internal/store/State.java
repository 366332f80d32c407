package io.reliablemessaging.internal.store;

import java.util.List;

/** Where a message is in its life. The ordinal is stored. */
public enum State {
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

  private static final List<State> BY_CODE = List.of(values());

  public static State of(int code) {
    return BY_CODE.get(code);
  }

  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }
}
