package io.reliablemessaging;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The store, the sweeper and every queue, sorted by name. */
public record QueueOverview(Store store, Sweeper sweeper, List<QueueStatus> queues) {

  /**
   * The store in use.
   *
   * @param nodes how many nodes hold a lease
   */
  public record Store(String type, int nodes) {}

  /**
   * The latest sweep by any node.
   *
   * @param behind whether delivered messages pile up faster than they are removed
   */
  public record Sweeper(
      @Nullable Instant lastRun, long lastDeleted, boolean behind, @Nullable String lastError) {}
}
