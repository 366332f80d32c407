package io.reliablemessaging.internal.store;

import java.util.List;

/**
 * Where a message is in its life. The ordinal is stored. One index orders all messages by state,
 * queue, place and id, and the state says what the place means.
 */
public enum State {
  /** Free to claim. The place is a {@link Places rank}. */
  READY,
  /** Sent with a delay. The place is the time it is due. */
  DELAYED,
  /** Waiting for a redelivery. The place is the time it is due. */
  RETRYING,
  /** Behind another message of its group. The place is the group's key. */
  PARKED,
  /** Held by a node. The place is the node's id. */
  CLAIMED,
  /** Acknowledged and delete-pending. The place is the time of the acknowledgement. */
  DELIVERED;

  private static final List<State> BY_CODE = List.of(values());

  static State of(int code) {
    return BY_CODE.get(code);
  }

  @SuppressWarnings("EnumOrdinal")
  int code() {
    return ordinal();
  }
}
