package io.reliablemessaging.internal.message;

import jakarta.jms.Message;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Converts a message before it is acknowledged, so that a failed conversion keeps it. Spring's
 * templates convert only after they have closed the session, and pools and wrappers stand between
 * them and the consumer, so the conversion gets there by way of the thread.
 */
public final class ConvertingReceive<T> {

  private static final ThreadLocal<ConvertingReceive<?>> CURRENT = new ThreadLocal<>();

  private final Function<Message, @Nullable T> conversion;
  private @Nullable T converted;

  private ConvertingReceive(Function<Message, @Nullable T> conversion) {
    this.conversion = conversion;
  }

  /** Returns the conversion of what {@code receive} gets, or null if it gets nothing. */
  public static <T> @Nullable T run(
      Supplier<@Nullable Message> receive, Function<Message, @Nullable T> conversion) {
    ConvertingReceive<T> current = new ConvertingReceive<>(conversion);
    CURRENT.set(current);
    Message message;
    try {
      message = receive.get();
    } finally {
      CURRENT.remove();
    }
    if (message == null) {
      return null;
    }
    return current.converted != null ? current.converted : conversion.apply(message);
  }

  /** The consumer calls this before it acknowledges. Returns true, or throws as the conversion. */
  public static boolean accept(Message message) {
    ConvertingReceive<?> current = CURRENT.get();
    if (current != null) {
      current.convert(message);
    }
    return true;
  }

  private void convert(Message message) {
    // A converter may itself receive, and that message is not for this conversion.
    CURRENT.remove();
    converted = conversion.apply(message);
    CURRENT.set(this);
  }
}
