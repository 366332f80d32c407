package io.reliablemessaging;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Removes delete-pending messages. It runs on its own schedule and commits chunk by chunk, so no
 * backlog is too large for it.
 */
public interface QueueSweeper {

  /** Sweeps all queues now, and returns how many messages it removed. */
  long sweep();

  /** Returns the last run on this node. */
  Status status();

  /**
   * A run of the sweeper.
   *
   * @param lastRun null before the first
   * @param behind whether delete-pending messages are left for longer than they should be
   */
  record Status(
      @Nullable Instant lastRun, long lastDeleted, boolean behind, @Nullable String lastError) {}
}
