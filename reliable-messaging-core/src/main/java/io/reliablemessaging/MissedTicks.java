package io.reliablemessaging;

/** What a schedule does about the ticks that fell while no node ran. */
public enum MissedTicks {
  /** Makes one message, for the last of them. */
  ONE,
  /** Makes a message for each. */
  ALL,
  /** Goes on with the next tick. */
  NONE
}
