package io.reliablemessaging.listener;

import org.jspecify.annotations.Nullable;
import org.springframework.jms.support.converter.MessageConversionException;

/**
 * The received message does not fit the listener's parameters. Its own type tells it apart from a
 * conversion that fails inside the listener, which says nothing about the received message.
 */
final class UnconvertibleMessageException extends MessageConversionException {

  private static final long serialVersionUID = 1L;

  UnconvertibleMessageException(String listener, String problem, @Nullable Throwable cause) {
    super("The message does not fit " + listener + ": " + problem, cause);
  }
}
