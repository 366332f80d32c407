package io.reliablemessaging;

/** What becomes of a message whose time to live has passed. */
public enum OnExpiry {
  /** It moves to the dead-letter queue. */
  DEAD_LETTER,
  /** It is dropped. */
  DISCARD
}
