package io.reliablemessaging.internal.listener;

import java.io.InvalidClassException;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.support.converter.MessageConversionException;

/**
 * The received message does not fit the listener's parameters. Its own type tells it apart from a
 * conversion that fails inside the listener, which says nothing about the received message.
 */
final class UnconvertibleMessageException extends MessageConversionException {

  private static final long serialVersionUID = 1L;

  /** Chains of causes can be circular. */
  private static final int MAX_CAUSES = 32;

  UnconvertibleMessageException(String listener, String problem, @Nullable Throwable cause) {
    super(describe(listener, problem), cause);
  }

  /**
   * A sound body that names an unknown constant or type may come from a newer release. It gets an
   * ordinary exception, and so the back-off during which a newer node can take it.
   */
  static MessageConversionException unlessNewerCodeMayRead(String listener, Exception failure) {
    String problem = String.valueOf(failure.getMessage());
    boolean sound =
        Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .anyMatch(UnconvertibleMessageException::showsOtherVersion);
    return sound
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
