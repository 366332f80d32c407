package io.reliablemessaging;

/** What a send to a full queue does. */
public enum WhenFull {
  /** Waits for room until the full-timeout, then fails. */
  BLOCK,
  /** Fails at once. */
  FAIL
}
