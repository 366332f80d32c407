package io.reliablemessaging.internal.store.rows;

/**
 * What a row's place is. A delayed or retrying row has the time when it is due, a parked one its
 * group's key, a claimed one its owner's id, and a delivered one the time of its acknowledgement.
 *
 * <p>Ready rows are claimed from the lowest place up. Each priority has three ranks of places:
 *
 * <ol>
 *   <li>one place for messages that were given back or recovered, which keep the order of their
 *       ids;
 *   <li>a place for each {@linkplain Gates#nextTurn turn}, for messages that became ready in it;
 *   <li>one place for fresh messages.
 * </ol>
 *
 * New rows always come at the end of the last two ranks, so a reader can pass what it has read.
 */
public final class Places {

  /** The distance between two priorities. The statements and the migrations repeat it. */
  private static final long SPAN = 1L << 57;

  /** The current message of a serial queue returns here, ahead of every priority. */
  public static final long RESUMED = fresh(10);

  /** No such row. */
  public static final long NONE = Long.MAX_VALUE;

  static final int DEFAULT_PRIORITY = 4;

  static final long LAST = fresh(0);

  private Places() {}

  /**
   * The default priority has the place that it had in format 1, whose backlogs need no rewriting.
   */
  public static long fresh(int priority) {
    return 12 + (DEFAULT_PRIORITY - priority) * SPAN;
  }

  /** Turn 0 is for messages that are given back. */
  public static long returned(int priority, long turn) {
    return returnedBefore(fresh(priority), turn);
  }

  /** The place of a turn in the priority that has this place for its fresh messages. */
  static long returnedBefore(long fresh, long turn) {
    return fresh - SPAN + 1 + turn;
  }

  static boolean isFresh(long place) {
    return place != RESUMED && offset(place) == 0;
  }

  static boolean hasTurn(long place) {
    return offset(place) > 1;
  }

  /** The first place of the rank that a ready row's place is in. */
  static long rank(long place) {
    return hasTurn(place) ? place - offset(place) + 2 : place;
  }

  private static long offset(long place) {
    return (place - RESUMED) & (SPAN - 1);
  }
}
