package io.reliablemessaging.internal.store;

import io.reliablemessaging.internal.policy.Words;
import java.util.Arrays;

/** Why a message is a dead letter. Stored and shown in lower case, with hyphens. */
public enum DeadReason {
  MAX_DELIVERIES,
  GAVE_UP,
  EXPIRED,
  REJECTED,
  UNREADABLE,
  CRASHED_CONSUMER,
  TRANSFER_REFUSED,
  RELAY_REFUSED;

  /** A reason that only a later release knows reads as a rejection. */
  public static DeadReason of(String word) {
    return Arrays.stream(values())
        .filter(one -> one.word().equals(word))
        .findAny()
        .orElse(REJECTED);
  }

  public String word() {
    return Words.of(this);
  }
}
