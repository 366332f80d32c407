package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Keys.WideKey;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * A queue's gate, and what only its holder may change. Claims take turns at the gate where one
 * depends on another: for groups, deduplication, serial retrieval, limits across nodes and turns.
 * Only the provider's own transactions lock it.
 */
public interface Gates {

  /** Another node has the gate. */
  long BUSY = -1;

  /**
   * Takes the gate, which is made if there is none. Returns when the rate limit allows the next
   * claim, or {@link #BUSY}.
   */
  long tryLock(long queueId);

  /**
   * A number above every turn that the queue has had. Only the gate's holder asks, so turns commit
   * in their order.
   */
  long nextTurn(long queueId, long now);

  /** Takes the gate and a turn, or returns 0 if the gate is busy. */
  default long tryTurn(long queueId, long now) {
    return tryLock(queueId) == BUSY ? 0 : nextTurn(queueId, now);
  }

  /**
   * As {@link #tryTurn}, and tries again for a while. The wait has an end, so it neither deadlocks
   * nor waits for a frozen node.
   */
  default long awaitTurn(long queueId, long now, long nanos) {
    long turn = tryTurn(queueId, now);
    for (long left = nanos; turn == 0 && left > 0; left -= Tuning.CLAIM_RETRY_NANOS) {
      LockSupport.parkNanos(Tuning.CLAIM_RETRY_NANOS);
      turn = tryTurn(queueId, now);
    }
    return turn;
  }

  /** Whether the queue has a gate, without which it has had no turn. */
  default boolean exists(long queueId) {
    return true;
  }

  void setNextClaim(long queueId, long micros);

  /** The {@link Paces} with the lowest keys from one on. */
  Map<Long, Long> paces(long queueId, long fromKey, int limit);

  /** Forgets the paces with these keys, and then sets the others. */
  void replacePaces(long queueId, Collection<Long> oldKeys, Map<Long, Long> paces);

  /**
   * A message group that has a line. A message joins the line when a claim first meets it, and
   * leaves when it is acknowledged or dead. The line is ordered by turn and id, and only its first
   * message may be handed out.
   *
   * @param stalled whether the first is parked, so that nothing happens until it is promoted
   */
  record Group(long key, long firstId, long firstTurn, boolean stalled, long lastId) {}

  /**
   * Those of the groups that have a line. Needs no gate.
   *
   * @param fromTurns for each group's key, a turn below which it is known to have no message
   */
  List<Group> groups(long queueId, Map<Long, Long> fromTurns);

  /** The first rows of a group's line. */
  List<RowKey> line(long queueId, Group group, int limit);

  /** For the deduplication ids that are known by these keys, the end of their window. */
  Map<WideKey, Long> windows(List<Long> keys);

  /** A waiting message with a deduplication id, which no claim has met. */
  record Copy(WideKey dedupKey, long id, long sentAt) {}

  /** The copies with these keys that were sent by then, in any order. Needs no gate. */
  List<Copy> copies(long queueId, List<Long> keys, long sentBy);

  /** Forgets the ids with these keys, and then opens the windows. */
  void replaceWindows(long queueId, List<Long> oldKeys, Map<WideKey, Long> windows);

  /** The next queue that has windows, or {@link Places#NONE}. */
  long nextQueueWithWindows(long afterQueueId);

  /** Forgets closed windows, but none that a waiting message was sent in. Needs no gate. */
  int forgetWindows(long queueId, long closedBefore, int limit);
}
