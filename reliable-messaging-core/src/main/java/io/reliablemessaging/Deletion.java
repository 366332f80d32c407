package io.reliablemessaging;

/** When an acknowledged message is removed from the store. */
public enum Deletion {
  /** Later, by the sweeper. */
  DEFERRED,
  /** In the acknowledging commit. */
  IMMEDIATE
}
