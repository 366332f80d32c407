package io.reliablemessaging.internal.listener;

import java.io.InvalidClassException;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.support.converter.MessageConversionException;

/**
 * The received message does not fit the listener's parameters. Its own type tells it apart from a
 * conversion that fails inside the listener, which says nothing about the received message.
 */
final class UnconvertibleMessageException extends MessageConversionException {

  private static final long serialVersionUID = 1L;

  UnconvertibleMessageException(String listener, String problem, @Nullable Throwable cause) {
    super(describe(listener, problem), cause);
  }

  /**
   * A well-formed body that names an unknown constant or type may come from a newer release. It
   * gets an ordinary exception, and so the back-off during which a newer node can take it.
   */
  static MessageConversionException unlessNewerCodeMayRead(String listener, Exception failure) {
    String problem = String.valueOf(failure.getMessage());
    return Failures.has(failure, UnconvertibleMessageException::showsOtherVersion)
        ? new MessageConversionException(describe(listener, problem), failure)
        : new UnconvertibleMessageException(listener, problem, failure);
  }

  private static boolean showsOtherVersion(Throwable cause) {
    // By name, since Jackson is optional and an application's converter may use Jackson 2.
    for (Class<?> type = cause.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().endsWith(".jackson.databind.DatabindException")) {
        return true;
      }
    }
    String text = String.valueOf(cause.getMessage());
    return cause instanceof ClassNotFoundException
        || (cause instanceof IllegalArgumentException && text.startsWith("No enum constant"))
        || (cause instanceof InvalidClassException && text.contains("local class incompatible"));
  }

  private static String describe(String listener, String problem) {
    return "The message does not fit " + listener + ": " + problem;
  }
}
