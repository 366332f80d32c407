package io.reliablemessaging.internal.store;

/**
 * The ranks of ready messages; lower ones are claimed first. Each priority has one rank for fresh
 * messages, whose ids only rise, and one just before it for those that return with an old id.
 */
public final class Places {

  /** The current message of a serial queue returns here, ahead of every priority. */
  public static final long RESUMED = 0;

  /**
   * Stands for the node in a claimed row that has its position in a transfer. Such a row outlasts
   * the node that claimed it: only the target's answer moves it on.
   */
  public static final long NUMBERED = -1;

  static final long LAST = fresh(0);

  /** The rank of a returning row, as SQL. */
  static final String RETURNED = "(19 - 2 * priority)";

  private Places() {}

  public static long fresh(int priority) {
    return 20 - 2L * priority;
  }

  static boolean isFresh(long place) {
    return place != RESUMED && place % 2 == 0;
  }
}
