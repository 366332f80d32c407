package io.reliablemessaging.internal.store;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** What background duties do to a store's messages. No step is unbounded. */
public interface Upkeep {

  /** The owner of messages that have their position in a transfer, and so outlast their node. */
  long TRANSFER_OWNER = -1;

  /** Says that a node has claimed messages of a queue. */
  record Owner(long queueId, long node) {}

  List<Owner> owners();

  /** Makes up to so many rows of a dead node ready, and returns how many. Only 0 means all. */
  int recover(Owner dead, boolean serial, int limit);

  /**
   * Makes messages ready that a living node has lost track of, and returns how many. A message is
   * not held for a moment after each claim, so it must be found twice.
   *
   * @param held whether the node holds the message with this id
   * @param foundBefore what the last call added to {@code found}
   */
  int releaseStray(
      Owner living, boolean serial, LongPredicate held, Set<Long> foundBefore, Set<Long> found);

  /** Expires up to so many messages of the queues that are known. */
  Expired expire(LongFunction<@Nullable QueueEntry> queues, int limit);

  /** How many messages expired, and the groups that they had held up. */
  record Expired(int count, Map<QueueEntry, Set<Long>> finishedGroups) {}

  /** Removes a chunk of the messages that were acknowledged between two times, oldest first. */
  Swept sweep(long queueId, long from, long until, int chunk);

  /**
   * What one chunk of a sweep removed.
   *
   * @param chunk its size in the unit that was asked for, of which one may be many messages
   * @param heavy whether its bytes cut it short
   * @param reached when the last of its messages was acknowledged
   * @param workNanos how long it took, apart from its commit
   */
  record Swept(
      int chunk, long messages, boolean heavy, long reached, long workNanos, long commitNanos) {}

  /** Removes up to so many messages of a queue that is gone, and returns how many. */
  int discard(MessageStore.Head head, int limit);

  /**
   * Finds groups whose current message left with nobody there to let the next one go. Each call
   * looks at up to so many, and goes on from where the last one ended.
   */
  List<Long> stalledGroups(long queueId, int limit);

  /**
   * Forgets up to so many deduplication ids in each queue, and returns whether there are more.
   *
   * @param closedBefore for a queue's id, the time before which a window must have closed
   */
  boolean forgetDuplicates(LongUnaryOperator closedBefore, int limit);

  /** Removes the messages that a waiting replacement of one of these keys has superseded. */
  KeyChange.Result removeReplaced(long queueId, Collection<Keys.WideKey> keys);

  /**
   * Makes the messages of those fan-outs ready that have no part left, and returns how many.
   *
   * @param fanOuts their ids. Null looks at a bounded number, and goes on from the last such look.
   */
  int finishFanOuts(long queueId, @Nullable Collection<Long> fanOuts);

  /** Removes the counts of failed parts for which no message waits any more. */
  void forgetFailedParts();

  /** Stores the messages of up to so many schedules that tick by a time, and moves those on. */
  Ticked tick(QueueEntry queue, long until, int limit, Ticker ticker);

  /** Knows what a schedule means. */
  interface Ticker {

    /**
     * Returns null if the schedule cannot be read, which makes it a dead letter.
     *
     * @param schedule with its data
     * @param before the schedule of the same key that a new one follows, with its data
     */
    @Nullable Ticks ticks(StoredMessage schedule, @Nullable StoredMessage before);
  }

  /** The messages that a schedule makes now, and its next tick or {@link Times#NEVER}. */
  record Ticks(List<NewMessage> messages, long next) {}

  /**
   * What one commit of ticks did.
   *
   * @param schedules how many it moved on
   * @param next the queue's next tick, or {@link Times#NEVER}
   */
  record Ticked(int schedules, List<NewMessage> messages, long next) {}
}
