package io.reliablemessaging;

import org.jspecify.annotations.Nullable;

/**
 * Chooses messages for {@link QueueAdmin}. A message must meet every part that is not null.
 *
 * @param state null for the states that the operation works on by default
 * @param selector a JMS message selector
 * @param messageId a {@code JMSMessageID}
 * @param error the {@link ErrorGroup#error()} of dead letters
 */
public record MessageFilter(
    @Nullable MessageState state,
    @Nullable String selector,
    @Nullable String messageId,
    @Nullable String error) {

  /** Refuses a blank selector, which JMS would read as "every message". */
  public MessageFilter {
    if (selector != null && selector.isBlank()) {
      throw new IllegalArgumentException("The selector is blank. Write one, or leave it out.");
    }
  }

  /** Returns the filter that every message meets. */
  public static MessageFilter all() {
    return new MessageFilter(null, null, null, null);
  }

  /** Returns a filter by JMS message selector. */
  public static MessageFilter bySelector(String selector) {
    return new MessageFilter(null, selector, null, null);
  }

  /** Returns a filter by {@code JMSMessageID}. */
  public static MessageFilter byMessageId(String messageId) {
    return new MessageFilter(null, null, messageId, null);
  }

  /** Returns this filter for messages in the given state. */
  public MessageFilter in(MessageState newState) {
    return new MessageFilter(newState, selector, messageId, error);
  }
}
