package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What operators and browsers do with a store's messages. */
public interface Inspection {

  /** Reads messages in their order, without locks. {@code inline} is the largest data to read. */
  List<? extends StoredMessage> page(
      long queueId, State state, Position from, int limit, int inline);

  /** A message's data, read now if it did not come with it. Null if it has moved on or has none. */
  byte @Nullable [] data(StoredMessage message);

  /**
   * Acts on messages of one page, passes over those that have moved or are being changed, and
   * returns how many it changed.
   */
  int apply(Action action, QueueEntry queue, List<? extends StoredMessage> messages);

  /**
   * As {@link #apply}, and puts waiting messages of one queue in another, in one commit. Those that
   * are replaced or duplicates are dropped instead.
   *
   * @param keys by message, the key that it has in that queue
   */
  int move(
      QueueEntry from,
      QueueEntry to,
      List<? extends StoredMessage> messages,
      Map<Long, Keys.WideKey> keys);

  /** Finds the messages that have one of these keys, or this correlation key. */
  Matches labelled(Set<Keys.WideKey> keys, long correlationKey, int limit);

  /** Finds a message by its JMSMessageID, the store's time at its send, and its delay. */
  Matches withId(String messageId, long sentAt, long delay);

  /** When a queue that waits out an outage may next hand out a message. */
  long nextProbeAt(QueueEntry queue, long outageSince);

  /** Messages of any queues and states. If not complete, the search stopped at a limit. */
  record Matches(List<? extends StoredMessage> messages, boolean complete) {}

  /** What an operator can do to a message. */
  enum Action {
    PURGE,
    /** Makes a claimed, delayed or retrying message ready. */
    RELEASE,
    /** Makes a delivered message ready, unless its data was not kept. */
    REPLAY,
    /** Returns a dead letter to the queue that is given, which is not the one that holds it. */
    REDRIVE,
    /** Also reaches the message's neighbours, if they were committed with it and expire alike. */
    REMOVE_EXPIRY
  }

  /** A point in the order of a queue's messages in one state. The numbers mean nothing else. */
  record Position(long major, long minor) {

    public static final Position FIRST = new Position(Long.MIN_VALUE, 0);

    /** Where a group's parked messages begin. */
    public static Position ofGroup(long groupKey) {
      return new Position(groupKey, 0);
    }

    public Position next() {
      return new Position(major, minor + 1);
    }
  }
}
