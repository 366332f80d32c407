package io.reliablemessaging.internal.policy;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.Assert;
import org.springframework.util.ConcurrentLruCache;

/** When a schedule ticks. Times are milliseconds since the epoch. Thread-safe. */
public final class Cron {

  /** There is no further tick. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final int MAX_LENGTH = 1000;

  private static final ConcurrentLruCache<String, CronExpression> PARSED =
      new ConcurrentLruCache<>(10_000, CronExpression::parse);

  private final CronExpression expression;
  private final ZoneId zone;

  private Cron(CronExpression expression, ZoneId zone) {
    this.expression = expression;
    this.zone = zone;
  }

  /** Throws an IllegalArgumentException that says what is wrong. */
  public static Cron of(String text, ZoneId zone) {
    try {
      Assert.isTrue(text.length() <= MAX_LENGTH, "It has over " + MAX_LENGTH + " characters");
      return new Cron(PARSED.get(text.strip()), zone);
    } catch (IllegalArgumentException | DateTimeException e) {
      throw new IllegalArgumentException(
          "The cron expression is not valid: %s. Give six fields, from the second to the day of the week, as in '0 0 3 * * *'."
              .formatted(e.getMessage()),
          e);
    }
  }

  /** As {@link #of}, and refuses an expression that has no tick after a time. */
  public static Cron firing(String text, ZoneId zone, long after) {
    Cron cron = of(text, zone);
    if (cron.next(after) == NEVER) {
      throw new IllegalArgumentException(
          "The cron expression '%s' never fires. Give it a day that its months have."
              .formatted(text));
    }
    return cron;
  }

  /**
   * The first tick after a time. The search runs on local times, each of which has one instant: the
   * end of the gap for one that a clock change skips, and the first of two for one that it repeats.
   */
  public long next(long after) {
    LocalDateTime local = LocalDateTime.ofInstant(Instant.ofEpochMilli(after), zone);
    for (local = expression.next(local); local != null; local = expression.next(local)) {
      ZoneOffsetTransition change = zone.getRules().getTransition(local);
      Instant tick =
          change != null && change.isGap() ? change.getInstant() : local.atZone(zone).toInstant();
      if (tick.toEpochMilli() > after) {
        return tick.toEpochMilli();
      }
    }
    return NEVER;
  }

  /** The last tick between two times or, with none, the earlier. It does not walk through all. */
  public long lastBefore(long time, long earlier) {
    long last = earlier;
    for (long span = 1000; time - span > earlier && last == earlier; span *= 2) {
      long tick = next(time - span);
      last = tick < time ? tick : earlier;
    }
    for (long tick = next(last); tick < time; tick = next(last)) {
      last = tick;
    }
    return last;
  }
}
