package io.reliablemessaging.internal.policy;

import jakarta.jms.InvalidDestinationException;
import org.jspecify.annotations.Nullable;

/** The rules for the names that users give to queues and topics. */
public final class QueueNames {

  /** The dead-letter queue that always exists. */
  public static final String DLQ = "DLQ";

  private static final int MAX_LENGTH = 200;
  private static final int SHOWN_LENGTH = 60;

  private QueueNames() {}

  /** Refuses a name that cannot be stored, or that a broker would read as more than a name. */
  public static void check(@Nullable String name) throws InvalidDestinationException {
    if (name == null || name.isBlank()) {
      throw new InvalidDestinationException("A queue or topic name must not be empty.");
    }
    String fault = fault(name);
    if (fault != null) {
      throw new InvalidDestinationException("The name '" + printable(name) + "' " + fault);
    }
  }

  private static @Nullable String fault(String name) {
    if (name.length() > MAX_LENGTH && name.codePointCount(0, name.length()) > MAX_LENGTH) {
      return "is too long. Use at most " + MAX_LENGTH + " characters.";
    }
    if (name.startsWith("temporary:") || name.startsWith("subscription:")) {
      return "has a prefix that the provider keeps for itself. Start it with something else.";
    }
    if (name.startsWith("queue://") || name.startsWith("topic://")) {
      return "starts with a broker's destination type. Give the bare name, and choose a topic with createTopic or spring.jms.pub-sub-domain.";
    }
    if (name.contains("::")) {
      return "is a broker's address::queue pair. Give the queue's name alone.";
    }
    if (name.strip().length() != name.length()) {
      return "starts or ends with white space. Remove it.";
    }
    for (int i = 0; i < name.length(); ) {
      int c = name.codePointAt(i);
      String fault = fault(c);
      if (fault != null) {
        return fault;
      }
      i += Character.charCount(c);
    }
    return null;
  }

  private static @Nullable String fault(int c) {
    return switch (c) {
      case '?' -> "has options after '?'. Give the bare name and put its settings under rm.queues.";
      case '*', '>', '#' ->
          "has the wildcard '"
              + (char) c
              + "', and names are not patterns. Name each destination, or use one topic with a selector.";
      case ',' ->
          "has a comma, and a name is not a list. Send to each queue in one transaction, or use a topic.";
      default ->
          unprintable(c) ? "has a control character or half a surrogate pair. Remove it." : null;
    };
  }

  private static boolean unprintable(int c) {
    return Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE;
  }

  private static String printable(String name) {
    StringBuilder text = new StringBuilder();
    name.codePoints()
        .limit(SHOWN_LENGTH)
        .forEach(c -> text.append(unprintable(c) ? "\\u%04x".formatted(c) : Character.toString(c)));
    return name.codePointCount(0, name.length()) > SHOWN_LENGTH ? text + "..." : text.toString();
  }
}
