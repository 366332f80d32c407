package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Keys.DedupKey;
import java.util.List;
import java.util.Map;

/**
 * A queue's gate, and what only its holder may change. Claims take turns at the gate where one
 * depends on another: for groups, deduplication, serial retrieval and limits across nodes. Only the
 * provider's own transactions lock it.
 */
public interface Gates {

  /** Another node has the gate, or there is none yet. */
  long BUSY = -1;

  /** Returns false if the gate exists. Runs outside a transaction. */
  boolean create(long queueId);

  /** Takes the gate, and returns when the rate limit allows the next claim, or {@link #BUSY}. */
  long tryLock(long queueId);

  void setNextClaim(long queueId, long micros);

  /**
   * A message group. Its current message holds it until acknowledged or dead, through retries too,
   * and later ones are parked.
   *
   * @param firstParkedId 0 if none is parked
   */
  record Group(long key, boolean held, long firstParkedId) {

    boolean isBusy() {
      return held || firstParkedId != 0;
    }

    boolean isStalled() {
      return !held && firstParkedId != 0;
    }
  }

  /** Needs no gate. */
  List<Group> groups(long queueId, List<Long> keys);

  /** Makes the first parked message of each group ready, as the one that holds it. */
  void promote(long queueId, List<Group> groups);

  /** For the deduplication ids that are known by these keys, the end of their window. */
  Map<DedupKey, Long> windows(List<Long> keys);

  /** Forgets the ids with these keys, and then opens the windows. */
  void replaceWindows(long queueId, List<Long> oldKeys, Map<DedupKey, Long> windows);

  /** The next queue that has windows, or {@link Places#NONE}. */
  long nextQueueWithWindows(long afterQueueId);

  /** Forgets closed windows, but none that a waiting message was sent in. Needs no gate. */
  int forgetWindows(long queueId, long closedBefore, int limit);
}
