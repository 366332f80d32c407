package io.reliablemessaging.listener;

import org.jspecify.annotations.Nullable;

/**
 * Thrown by a listener for a message that no retry can help. The message goes straight to its
 * dead-letter queue with the reason {@code rejected}.
 */
public class DeadLetterException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  public DeadLetterException(String message) {
    super(message);
  }

  public DeadLetterException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
