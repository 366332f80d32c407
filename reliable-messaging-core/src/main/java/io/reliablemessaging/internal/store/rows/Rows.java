package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The message table within one transaction. One index orders it by state, queue, {@linkplain Places
 * place} and id, and results come in that order. The keys of one call share a state and a queue.
 * {@code inline} is the largest data to read along with a row. The default ways to lock take no
 * lock, which is right for a table with one writer.
 */
public interface Rows {

  /** The largest data that an acknowledgement drops, where it keeps only the row. */
  int DROPPED_DATA_BYTES = 2000;

  /** See {@link MessageStore#heads}. A head's time is its first place. */
  List<MessageStore.Head> heads(State first, State last);

  /** The first place after the one given, or {@link Places#NONE}. */
  long firstPlace(State state, long queueId, long afterPlace);

  default boolean hasReady(long queueId) {
    return firstPlace(State.READY, queueId, Long.MIN_VALUE) != Places.NONE;
  }

  /** The id of the first ready message from a row on, or {@code Long.MAX_VALUE}. */
  long firstReadyId(long queueId, long place, long fromId);

  /** The highest id of a ready row at a place, or 0. */
  long lastReadyId(long queueId, long place);

  /** A page seldom needs a bundle's data, so it comes only if size times messages fits inline. */
  List<Row> page(State state, long queueId, Bounds.Range range, int limit, int inline);

  /** The ready rows with one correlation key, from a position on. */
  List<Row> correlated(long queueId, long key, Inspection.Position from, int limit, int inline);

  /** The first rows between two places, both included. */
  List<RowKey> range(State state, long queueId, long fromPlace, long toPlace, int limit);

  /** The first ready rows that were recovered from fewer than so many dead nodes. */
  List<RowKey> firstRecoveredLess(long queueId, int recoveries, int limit);

  /** The last ready rows, the very last one first. */
  List<RowKey> lastReady(long queueId, int limit);

  /** The first ready row of a group, which may take reading the whole queue. */
  @Nullable RowKey firstOfGroup(long queueId, long groupKey);

  /**
   * Waiting rows below an id, in any order and without data, whose key has one of these first
   * halves and whose role lies between two.
   */
  List<Row> keyed(
      long queueId, List<Long> keys, Labels.Role from, Labels.Role to, long beforeId, int limit);

  /** Rows of any queue that have expired and are not claimed. */
  List<RowKey> expired(long now, int limit);

  /** Those of the rows that are still where their keys say. */
  List<Row> read(List<RowKey> keys, int inline);

  /** As {@link #read}, and locks them. Unless it waits, it passes over those that are locked. */
  default List<Row> lock(List<RowKey> keys, int inline, boolean wait) {
    return read(keys, inline);
  }

  /** Locks a queue's first ready rows, from the place at which the bounds start. */
  @Nullable List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, OnLocked onLocked);

  /** What {@link #lockFirst} does about a row that another transaction has locked. */
  enum OnLocked {
    PASS,
    /** Returns null for a bundle, which may be split and leave most of its messages ready. */
    PASS_UNLESS_BUNDLE,
    /** Returns null. */
    GIVE_WAY,
    WAIT
  }

  /** As {@link #range}, and locks those that are free. */
  default List<RowKey> lockRange(
      State state, long queueId, long fromPlace, long toPlace, int limit) {
    return range(state, queueId, fromPlace, toPlace, limit);
  }

  /** As {@link #expired}, and locks those that are free. */
  default List<RowKey> lockExpired(long now, int limit) {
    return expired(now, limit);
  }

  /** Throws if the store has no room for new messages. It is not called for dead letters. */
  default void admit(List<NewRow> rows) {}

  /**
   * Inserts rows of this system in order. An offered row is claimed by the owner unless an older
   * one is ready in its queue. Returns, for each row, its key if it was claimed and null otherwise.
   * Where an offered row would have to wait, it may instead insert no row and return no key. For a
   * {@linkplain MixedBundles mixed bundle} it must.
   *
   * @param bounds where ready rows may be, for each queue that is to be checked for them
   */
  @Nullable RowKey[] insert(List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now);

  /** Inserts rows of any system, for whoever claims them. */
  default void insertWaiting(List<NewRow> rows, long now) {
    insert(rows, Map.of(), 0, now);
  }

  /** Gives each message of a locked bundle a row like the bundle's, and returns their keys. */
  default List<RowKey> insertSplit(RowKey bundle, List<Row> messages) {
    throw new IllegalStateException("This table has no bundles");
  }

  /**
   * Claims locked rows, and returns their new keys in the same order. None is a possible duplicate
   * any more, and those with a group join its line at this turn unless they are in it.
   */
  List<RowKey> claim(List<RowKey> keys, long owner, long turn, long now);

  /** Acknowledges those rows, of any queues, that their one owner still holds. Returns how many. */
  int acknowledge(List<RowKey> keys, Remains remains, long now);

  /**
   * As {@link #acknowledge}, where the transaction must not commit unless all are held. It may then
   * be the commit that throws {@link ClaimLostException}.
   */
  default int acknowledgeAll(QueueEntry queue, List<RowKey> keys, Remains remains, long now) {
    return acknowledge(keys, remains, now);
  }

  /** Changes locked rows. */
  void move(List<RowKey> keys, Move move);

  /**
   * Puts locked rows in another queue, where they have this key. They leave their groups' lines and
   * lose their deduplication ids, but keep their expiry, role and fan-out. Those that are parked
   * there join its lines at this turn.
   */
  default void moveToQueue(
      List<RowKey> keys, Move move, Keys.@Nullable WideKey key, boolean keepsTenant, long turn) {
    throw new IllegalStateException("This table's messages stay in their queues");
  }

  /** Parks locked rows, which join their group's line as they do in {@link #claim}. */
  void park(List<RowKey> keys, long turn);

  /** Delays locked rows of any state, and takes them out of their groups' lines. */
  void reschedule(List<RowKey> keys, long dueAt, long expiresAt);

  /** Takes their expiry off those of the rows that are still where their keys say. */
  void removeExpiry(List<RowKey> keys);

  /** Removes locked rows of any state. */
  void delete(List<RowKey> keys);

  /** Whether the catalog has the queue, where this transaction can see the catalog. */
  boolean queueExists(long queueId);

  Gates gates();

  default Parts parts() {
    throw new IllegalStateException("This table has no fan-outs");
  }

  Counts counts();

  Lookups lookups();

  /** What an acknowledgement leaves of a message. */
  enum Remains {
    NOTHING,
    /** A delete-pending row. Small data goes now, where keeping it would mean copying it. */
    ROW,
    /** A delete-pending row that can be inspected and replayed. */
    MESSAGE
  }
}
