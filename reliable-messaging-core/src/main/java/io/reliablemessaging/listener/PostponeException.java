package io.reliablemessaging.listener;

import java.time.Duration;
import org.springframework.util.Assert;

/**
 * Thrown by a listener that cannot take its message yet, as under a rate limit. The message comes
 * again after the delay. Unlike a {@link RetryAfterException} it is no failure: it uses no attempt,
 * does not count towards an outage or {@code retry.give-up-after}, and logs no stack trace.
 */
public class PostponeException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final Duration delay;

  public PostponeException(Duration delay, String message) {
    super(message);
    Assert.isTrue(!delay.isNegative(), () -> "The delay must not be negative, but is " + delay);
    this.delay = delay;
  }

  public Duration getDelay() {
    return delay;
  }
}
