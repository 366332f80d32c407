package io.reliablemessaging.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reliablemessaging.MessagePage;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.policy.Texts;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A bounded view of what a message holds. Objects are never deserialized. */
final class Previews {

  private static final int LONGEST_TEXT = 8 * 1024;
  private static final Set<String> SHOWN_TYPES = Set.of("text", "bytes", "map");

  /** A page's entries have these as fields of their own. */
  private static final Set<String> PROVIDER_PROPERTIES =
      Set.of(
          PropertyRules.DELIVERY_COUNT,
          PropertyRules.ORIGINAL_QUEUE,
          PropertyRules.DEAD_REASON,
          PropertyRules.LAST_ERROR);

  private Previews() {}

  static String type(RmMessage message) {
    if (message instanceof TextMessage) {
      return "text";
    } else if (message instanceof BytesMessage) {
      return "bytes";
    } else if (message instanceof MapMessage) {
      return "map";
    } else if (message instanceof StreamMessage) {
      return "stream";
    }
    return message instanceof ObjectMessage ? "object" : "empty";
  }

  static MessagePage.Values values(@Nullable RmMessage message, @Nullable String lastError) {
    if (message == null) {
      return new MessagePage.Values(null, false, null, Map.of(), lastError, null);
    }
    Map<String, Object> properties = new TreeMap<>();
    for (String name : Collections.list(message.getPropertyNames())) {
      Object value = message.getObjectProperty(name);
      if (value != null && !PROVIDER_PROPERTIES.contains(name)) {
        properties.put(name, value instanceof String text ? cut(text) : value);
      }
    }
    String body = body(message);

    return new MessagePage.Values(
        cut(body),
        body != null && body.length() > LONGEST_TEXT,
        cut(message.getJMSCorrelationID()),
        properties,
        lastError,
        cut(message.getJMSType()));
  }

  /** Whether what an operator is shown of a message holds a text, in any case and uncut. */
  static boolean holds(RmMessage message, @Nullable String lastError, String text) {
    String wanted = text.toLowerCase(Locale.ROOT);
    Stream<@Nullable Object> headers =
        Stream.of(
            lastError,
            message.getJMSMessageID(),
            message.getJMSCorrelationID(),
            message.getJMSType(),
            body(message));
    Stream<@Nullable Object> properties =
        Collections.list(message.getPropertyNames()).stream()
            .filter(name -> !PROVIDER_PROPERTIES.contains(name))
            .map(message::getObjectProperty);
    return Stream.concat(headers, properties)
        .anyMatch(
            value -> value != null && value.toString().toLowerCase(Locale.ROOT).contains(wanted));
  }

  private static @Nullable String body(RmMessage message) {
    try {
      Object body = SHOWN_TYPES.contains(type(message)) ? message.getBody(Object.class) : null;
      return body instanceof byte[] bytes ? new String(bytes, UTF_8) : Objects.toString(body, null);
    } catch (JMSException | UnreadableMessageException e) {
      // The headers of a message with a corrupt body are still worth showing.
      return null;
    }
  }

  private static @Nullable String cut(@Nullable String text) {
    return text == null ? null : Texts.cut(text, LONGEST_TEXT);
  }
}
