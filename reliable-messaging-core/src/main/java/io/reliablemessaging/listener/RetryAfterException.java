package io.reliablemessaging.listener;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Thrown by a listener that wants its message again after a time of its choice, in place of the
 * queue's back-off.
 */
public class RetryAfterException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final Duration delay;

  public RetryAfterException(Duration delay, String message) {
    this(delay, message, null);
  }

  public RetryAfterException(Duration delay, String message, @Nullable Throwable cause) {
    super(message, cause);
    Assert.isTrue(!delay.isNegative(), () -> "The delay must not be negative, but is " + delay);
    this.delay = delay;
  }

  public Duration getDelay() {
    return delay;
  }
}
