package io.reliablemessaging.internal.store.rows;

/**
 * What a row's place is. A delayed or retrying row has the time when it is due, a parked one its
 * group's key, a claimed one its owner's id, and a delivered one the time of its acknowledgement.
 *
 * <p>A ready row has a rank, and lower ones are claimed first. Each priority has one rank for fresh
 * messages, whose ids only rise, and one just before it for those that return with an old id.
 */
public final class Places {

  /** The current message of a serial queue returns here, ahead of every priority. */
  public static final long RESUMED = 0;

  /** No such row. */
  public static final long NONE = Long.MAX_VALUE;

  static final long LAST = fresh(0);

  private Places() {}

  public static long fresh(int priority) {
    return 20 - 2L * priority;
  }

  public static long returned(int priority) {
    return fresh(priority) - 1;
  }

  static boolean isFresh(long place) {
    return place != RESUMED && place % 2 == 0;
  }
}
