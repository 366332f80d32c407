package io.reliablemessaging;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Some messages of a queue.
 *
 * @param next where the next page starts, or null at the end. A filter that few messages meet can
 *     give a short page before the end, but never an empty one.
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
   * @param queue where it is now
   * @param attempts how many of its deliveries have failed, also before a redrive
   * @param failures the first and the latest of those, ten at most and oldest first
   * @param acknowledgedBy the host, which is known where the queue has a retention
   * @param fanOut null unless it awaits parts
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
      Values values,
      String queue,
      @Nullable String replyTo,
      int attempts,
      List<Failure> failures,
      @Nullable Instant acknowledgedAt,
      @Nullable String acknowledgedBy,
      @Nullable FanOut fanOut) {}

  /**
   * A delivery that failed.
   *
   * @param attempt its number among the message's failures, from 1
   * @param queue null if that has been deleted
   * @param error its first 500 characters, which may be confidential; null for a plain rollback
   */
  public record Failure(
      int attempt, Instant at, @Nullable String queue, String host, @Nullable String error) {}

  /**
   * How far the parts of a fan-out are.
   *
   * @param left those that have not ended
   * @param failed those that ended unacknowledged
   */
  public record FanOut(long parts, long left, long failed) {}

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
      @Nullable String lastError,
      @Nullable String jmsType) {}
}
