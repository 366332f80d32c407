package io.reliablemessaging.internal.background;

import java.time.Duration;

/**
 * How long repeated work rests, so that it takes a small share of the time however costly it is.
 */
public final class Pacing {

  private final long intervalNanos;
  private final long usualLimitNanos;
  private final long limitNanos;
  private volatile long restNanos;

  private Pacing(Duration interval, Duration usualLimit, Duration stretch) {
    this.intervalNanos = interval.toNanos();
    this.usualLimitNanos = usualLimit.toNanos();
    this.limitNanos = Math.max(usualLimitNanos, stretch.toNanos());
    this.restNanos = intervalNanos;
  }

  /** Always the interval, for work that limits its own share of the time. */
  public static Pacing fixed(Duration interval) {
    return new Pacing(interval, interval, Duration.ZERO);
  }

  /** The limit keeps one stall, of the process or the store, from suspending the work for long. */
  public static Pacing limited(Duration interval) {
    return new Pacing(interval, interval.multipliedBy(Tuning.DUTY_REST), Duration.ZERO);
  }

  /**
   * For a scan that gets slow while a long transaction keeps the database from removing deleted
   * rows. As long as it stays costly, each rest may be twice the last.
   */
  public static Pacing stretching(Duration interval) {
    return new Pacing(interval, interval.multipliedBy(Tuning.DUTY_REST), Tuning.LONGEST_REST);
  }

  /** Notes what the work has just cost. One thread at a time calls this. */
  public void took(long nanos) {
    long limit = Math.min(Math.max(usualLimitNanos, 2 * restNanos), limitNanos);
    restNanos = Math.max(intervalNanos, Math.min(Tuning.DUTY_REST * nanos, limit));
  }

  public long restNanos() {
    return restNanos;
  }

  /** A failure is tried again soon, unless it may be a costly scan that has now timed out. */
  long restAfterFailureNanos() {
    return isStretched() ? restNanos : intervalNanos;
  }

  /** The longest rest after a single stall. */
  public Duration usualLimit() {
    return Duration.ofNanos(usualLimitNanos);
  }

  public boolean isStretched() {
    return restNanos > usualLimitNanos;
  }
}
