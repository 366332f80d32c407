package io.reliablemessaging;

/** When an acknowledged message is removed from the store. */
public enum Deletion {
  /** Later, by the sweeper. Under heavy traffic and with no retention, it may be at once. */
  DEFERRED,
  /** In the acknowledging commit. */
  IMMEDIATE
}
