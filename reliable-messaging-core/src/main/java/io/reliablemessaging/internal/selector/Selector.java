package io.reliablemessaging.internal.selector;

import io.reliablemessaging.internal.message.RmMessage;
import jakarta.jms.InvalidSelectorException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A parsed message selector. It is immutable, and equal to another with the same text. */
public final class Selector {
  static final int MAX_LENGTH = 65_536;

  private final String text;
  private final Expression condition;
  private final @Nullable String correlationId;

  private Selector(String text, Expression condition) {
    this.text = text;
    this.condition = condition;
    this.correlationId = requiredCorrelationId(condition);
  }

  /** Returns null for a null or blank text, which selects every message. */
  public static @Nullable Selector parse(@Nullable String text) throws InvalidSelectorException {
    if (text != null && text.length() > MAX_LENGTH) {
      throw new InvalidSelectorException(
          "The selector has " + text.length() + " characters; the limit is " + MAX_LENGTH);
    }
    return text == null || text.isBlank() ? null : new Selector(text, Parser.parse(text));
  }

  /** Whether the selector is true of the message's headers and properties. Unknown is not true. */
  public boolean matches(RmMessage message) {
    return Boolean.TRUE.equals(condition.evaluate(message));
  }

  public String text() {
    return text;
  }

  /** The {@code JMSCorrelationID} that every match has, if there is one, for an indexed search. */
  public @Nullable String correlationId() {
    return correlationId;
  }

  private static @Nullable String requiredCorrelationId(Expression condition) {
    if (condition instanceof Expression.Junction junction && !junction.decidedBy()) {
      return junction.operands().stream()
          .map(Selector::requiredCorrelationId)
          .filter(Objects::nonNull)
          .findFirst()
          .orElse(null);
    }
    if (condition instanceof Expression.Comparison c && c.relation() == Relation.EQUAL) {
      String id = correlationLiteral(c.left(), c.right());
      return id != null ? id : correlationLiteral(c.right(), c.left());
    }
    return null;
  }

  private static @Nullable String correlationLiteral(Expression name, Expression value) {
    return name.equals(new Expression.Identifier("JMSCorrelationID"))
            && value instanceof Expression.Literal literal
            && literal.value() instanceof String id
        ? id
        : null;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Selector that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
