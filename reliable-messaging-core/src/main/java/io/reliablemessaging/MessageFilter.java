package io.reliablemessaging;

import org.jspecify.annotations.Nullable;

/**
 * Chooses messages for {@link QueueAdmin}. A message must meet every part that is not null.
 *
 * @param state null for the states that the operation works on by default
 * @param selector a JMS message selector
 * @param messageId a {@code JMSMessageID}
 * @param error the {@link ErrorGroup#error()} of dead letters
 * @param reason the {@link ErrorGroup#reason()} of dead letters
 * @param text a part of the body, the last error, an id, the type or a property's value, in any
 *     case
 * @param upTo the {@link DryRun#upTo()} that names the messages which may be chosen
 */
public record MessageFilter(
    @Nullable MessageState state,
    @Nullable String selector,
    @Nullable String messageId,
    @Nullable String error,
    @Nullable String reason,
    @Nullable String text,
    @Nullable String upTo) {

  /** Refuses a blank selector or text, which every message would meet. */
  public MessageFilter {
    if (selector != null && selector.isBlank()) {
      throw new IllegalArgumentException("The selector is blank. Write one, or leave it out.");
    }
    if (text != null && text.isBlank()) {
      throw new IllegalArgumentException("The text is blank. Write one, or leave it out.");
    }
  }

  /** A filter with no reason, text or dry run. */
  public MessageFilter(
      @Nullable MessageState state,
      @Nullable String selector,
      @Nullable String messageId,
      @Nullable String error) {
    this(state, selector, messageId, error, null, null, null);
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

  /** Returns a filter for the messages that hold a text. */
  public static MessageFilter byText(String text) {
    return new MessageFilter(null, null, null, null, null, text, null);
  }

  /** Returns a filter for one group of dead letters. */
  public static MessageFilter byError(ErrorGroup group) {
    return new MessageFilter(
        MessageState.DEAD_LETTER, null, null, group.error(), group.reason(), null, null);
  }

  /** Returns this filter for messages in the given state. */
  public MessageFilter in(MessageState newState) {
    return new MessageFilter(newState, selector, messageId, error, reason, text, upTo);
  }

  /** Returns this filter for only those messages that a dry run has counted. */
  public MessageFilter upTo(String counted) {
    return new MessageFilter(state, selector, messageId, error, reason, text, counted);
  }
}
