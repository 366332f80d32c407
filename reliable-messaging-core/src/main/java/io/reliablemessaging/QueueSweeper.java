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

  Status status();

  /**
   * The sweeper's last run on this node.
   *
   * @param lastRun null before the first
   * @param behind whether delete-pending messages are left for longer than they should be
   */
  record Status(
      @Nullable Instant lastRun, long lastDeleted, boolean behind, @Nullable String lastError) {}
}
