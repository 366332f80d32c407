package io.reliablemessaging;

import java.util.List;

/** The store, the latest sweep by any node, and every queue, sorted by name. */
public record QueueOverview(Store store, QueueSweeper.Status sweeper, List<QueueStatus> queues) {

  /**
   * The store in use.
   *
   * @param nodes how many nodes hold a lease
   */
  public record Store(String type, int nodes) {}
}
