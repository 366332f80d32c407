package io.reliablemessaging;

/** The actions of {@link QueueAdmin} that take a {@link MessageFilter}. */
public enum BulkAction {
  REDRIVE,
  REPLAY,
  RELEASE,
  PURGE,
  MOVE
}
