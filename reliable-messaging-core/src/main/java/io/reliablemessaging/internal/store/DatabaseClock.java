package io.reliablemessaging.internal.store;

import java.sql.SQLException;

/**
 * The database's time without a round trip: its last reading plus the monotonic time since. It runs
 * slightly behind the database, and the node's wall clock plays no part.
 */
public final class DatabaseClock {

  /** Covers the rounding of both clocks, so that nothing happens early. */
  private static final long MARGIN_MILLIS = 2;

  private static final long NEVER = Long.MAX_VALUE / 2;

  private volatile long offsetMillis;

  long now() {
    return offsetMillis + System.nanoTime() / 1_000_000;
  }

  /** The time at which a span that starts now has surely passed. */
  public static long after(long now, long millis) {
    return now + Math.min(millis, NEVER) + MARGIN_MILLIS;
  }

  /** Reads the database's time, and returns it. */
  long synchronize(Sql sql) throws SQLException {
    long asked = System.nanoTime() / 1_000_000;
    long time = sql.dialect().now(sql);
    long answered = System.nanoTime() / 1_000_000;
    // The true offset lies between these. A slow answer must not drag a good estimate back.
    long least = time - answered;
    long most = time - asked + 1;
    if (offsetMillis < least || offsetMillis > most) {
      offsetMillis = least;
    }
    return time;
  }
}
