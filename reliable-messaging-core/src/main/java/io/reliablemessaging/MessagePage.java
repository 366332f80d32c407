package io.reliablemessaging;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Some messages of a queue.
 *
 * @param next where the next page starts, or null at the end. A filter that few messages meet can
 *     give a short or empty page before the end, because each call reads a bounded number of rows.
 */
public record MessagePage(List<Entry> messages, @Nullable String next) {

  /**
   * One message.
   *
   * @param messageId null if the stored bytes cannot be read
   * @param state {@code pending}, {@code delayed}, {@code in-flight}, {@code delete-pending} or
   *     {@code scheduled}
   * @param type {@code text}, {@code bytes}, {@code map}, {@code stream}, {@code object}, {@code
   *     empty}, {@code unreadable} or, for a delivered message whose bytes are gone, {@code
   *     not-retained}
   * @param size the stored bytes
   * @param dueAt when a delay ends or a schedule ticks next; null for a message that awaits parts
   * @param originalQueue where a dead letter came from
   */
  public record Entry(
      @Nullable String messageId,
      String state,
      String type,
      int size,
      int priority,
      int deliveryCount,
      @Nullable Instant sentAt,
      @Nullable Instant dueAt,
      @Nullable Instant expiresAt,
      @Nullable String originalQueue,
      @Nullable String deadReason,
      Values values) {}

  /**
   * What the application put in a message, which may be confidential.
   *
   * @param body the start of the body as text; an object is never deserialized for it
   * @param truncated whether the body goes on
   */
  public record Values(
      @Nullable String body,
      boolean truncated,
      @Nullable String correlationId,
      Map<String, Object> properties,
      @Nullable String lastError) {}
}
