package io.reliablemessaging;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an operator can see and do, for queues and durable subscriptions on all nodes.
 *
 * <p>Actions never join the caller's transaction. Those on many messages commit chunk by chunk, so
 * one that fails half-way keeps what it did and can be repeated. They end even while messages keep
 * arriving.
 *
 * <p>Every method that takes a queue throws {@link UnknownQueueException} if there is none of that
 * name, and {@link IllegalArgumentException} for a filter that is malformed or does not suit the
 * action. A store that fails gives Spring's {@code DataAccessException}.
 */
public interface QueueAdmin {

  /** The most messages that one page holds. */
  int MAX_PAGE_SIZE = 200;

  /** Returns the store, the sweeper and the counts of every queue. */
  QueueOverview overview();

  /** Returns one queue's counts, settings, listeners and holders. */
  QueueDetail describe(String queue);

  /** Asks the store now, and returns the nodes, their traffic and what needs attention. */
  Diagnosis diagnose();

  /**
   * Returns messages state by state, each in the order of delivery, without claiming them. A filter
   * with no state finds the pending, delayed and in-flight ones and, if it has a selector, a
   * message id or a text, the retained ones too.
   *
   * @param after the previous page's {@link MessagePage#next()}, or null for the first page
   * @param limit from 1 to {@link #MAX_PAGE_SIZE}
   */
  MessagePage messages(String queue, MessageFilter filter, @Nullable String after, int limit);

  /**
   * Finds the messages with a key, correlation id or {@code JMSMessageID} in all queues and states,
   * oldest first. An acknowledged message is found for as long as its queue's retention keeps it.
   */
  Matches find(String text);

  /** Lists the schedules of a queue or, with null, of all, by their next tick. */
  Matches schedules(@Nullable String queue);

  /** Lists the messages that await parts in a queue or, with null, in any, oldest first. */
  Matches fanOuts(@Nullable String queue);

  /** Counts a queue's backlog by tenant, which reads all of it. */
  Tenants tenants(String queue);

  /** Groups the dead letters that came from a queue, or lie in it, by error: largest first. */
  List<ErrorGroup> errors(String queue);

  /** Stops one flow of a queue on all nodes, until it is resumed. Restarts do not undo it. */
  void pause(String queue, QueueFlow what);

  /** Stops one flow of a queue on all nodes for a time, or until it is resumed. */
  void pause(String queue, QueueFlow what, Duration time);

  /** Undoes {@link #pause}. Resuming {@code RECEIVE} also ends an outage. */
  void resume(String queue, QueueFlow what);

  /**
   * Returns dead letters to the queue they came from, with the same {@code JMSMessageID} and all
   * their attempts restored. Name either that queue or the dead-letter queue.
   *
   * @return how many were returned
   */
  long redrive(String queue, MessageFilter filter);

  /**
   * Delivers retained, delivered messages again.
   *
   * @return how many wait again
   */
  long replay(String queue, MessageFilter filter);

  /**
   * Takes in-flight messages from their holders. Only one acknowledgement of each can commit. With
   * the state {@link MessageState#DELAYED} it ends delays instead; a message id with no state does
   * either.
   *
   * @return how many are now pending
   */
  long release(String queue, MessageFilter filter);

  /**
   * Deletes pending and delayed messages, or the messages or schedules in the filter's state.
   * Messages that consumers hold stay.
   *
   * @return how many were deleted
   */
  long purge(String queue, MessageFilter filter);

  /**
   * Puts pending and delayed messages, or the dead letters that the filter names, in another queue
   * that exists. They keep their {@code JMSMessageID}, key, delay and expiry, and get all their
   * attempts back.
   *
   * @return how many were moved
   */
  long move(String queue, MessageFilter filter, String to);

  /** Counts what an action would touch, and changes no message. */
  DryRun dryRun(BulkAction action, String queue, MessageFilter filter);

  /** As {@link #dryRun} of a move, and leaves out what the queue {@code to} would not take. */
  DryRun dryRunMove(String queue, MessageFilter filter, String to);

  /**
   * Removes now the delivered messages whose retention has ended.
   *
   * @return how many were removed
   */
  long sweep(String queue);

  /**
   * Removes a queue or a durable subscription.
   *
   * @param force whether to delete undelivered messages with it
   * @return how many undelivered messages were deleted
   * @throws IllegalStateException if it is in use, or holds messages and {@code force} is false
   */
  long delete(String queue, boolean force);

  /**
   * Returns the shards by name, or none if the application has no {@link QueueShards}. With shards,
   * every other read adds up those that are up, and every action goes to all.
   */
  default List<ShardStatus> shards() {
    return List.of();
  }

  /**
   * Returns the view of one shard, which lasts until that shard leaves or moves.
   *
   * @throws IllegalArgumentException if there is no such shard
   */
  default QueueAdmin shard(String name) {
    throw new IllegalArgumentException("There are no shards here. Leave out 'shard'.");
  }
}
