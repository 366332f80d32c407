package io.reliablemessaging;

/** How many messages of a queue may be in flight. */
public enum Retrieval {
  /** Any number. */
  PARALLEL,
  /** One at a time across all nodes. */
  SERIAL
}
