package io.reliablemessaging.internal.store;

import org.jspecify.annotations.Nullable;

/** A message as it stood when it was read. Numbers that may be absent are 0 then. */
public interface StoredMessage {

  /** The first byte of data that the store has found to be damaged. No encoding starts with it. */
  byte DAMAGED = 0;

  /** The {@link #time()} of a schedule whose first tick has not been worked out yet. */
  long NEW_SCHEDULE = 1;

  /** Unique within its store. */
  long id();

  State state();

  long queueId();

  /**
   * When it is due, ticks next or was acknowledged, or else the id of the fan-out that it awaits.
   */
  long time();

  /** Where {@link Inspection#page} begins with this message. */
  Inspection.Position position();

  int priority();

  int size();

  long sentAt();

  long expiresAt();

  long groupKey();

  /** When it joined its group's line, which is ordered by turn and id. */
  long turn();

  Labels labels();

  /** Whether later messages of its group wait for it. */
  boolean holdsUpGroup();

  History history();

  /** Null when it was too large to be read along with others, or is not retained. */
  byte @Nullable [] data();

  default boolean isExpired(long now) {
    return expiresAt() != 0 && expiresAt() <= now;
  }
}
