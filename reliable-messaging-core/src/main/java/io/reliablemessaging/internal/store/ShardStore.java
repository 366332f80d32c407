package io.reliablemessaging.internal.store;

import java.util.List;

/** What only a shard's store does. */
public interface ShardStore {

  /**
   * One look at the store.
   *
   * @param revision changes with the catalog
   * @param work whether a duty or a consumer has something to do
   */
  record Pulse(long revision, boolean work) {}

  /**
   * Looks for work in one statement. The lists hold queue ids.
   *
   * @param consumed the queues that this node takes messages from
   * @param swept those whose delivered messages are not retained
   * @param soon whatever falls due before this time is work
   */
  Pulse pulse(List<Long> all, List<Long> consumed, List<Long> swept, long soon);

  /** Closes all connections but one. */
  void shrink();

  /** Whether a new connection through the shard's route still leads to this store. */
  boolean isAtEndOfRoute();
}
