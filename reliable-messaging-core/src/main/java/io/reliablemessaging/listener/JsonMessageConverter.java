package io.reliablemessaging.listener;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.payload.JsonReading;
import io.reliablemessaging.internal.payload.JsonSubtypes;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.io.ByteArrayOutputStream;
import java.io.InvalidObjectException;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.jms.support.JmsHeaderMapper;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.util.ClassUtils;
import org.springframework.util.MimeTypeUtils;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/**
 * Sends records, and whatever else would not arrive through Spring's default converter, as JSON
 * text. Strings, bytes, flat maps and other serializable objects travel as that converter sends
 * them.
 *
 * <p>The receiver gives the type to read. The simple name in {@code JMS_RM_PayloadType} only
 * chooses among that type's permitted subtypes, so a message never causes a class to be loaded. A
 * receiver that declares one subtype refuses the others.
 *
 * <p>A nested value of a sealed type has a field such as {@code "@type":"Paid"}, or {@code
 * "Events$Paid"} for a nested class. So does a payload whose simple name two subtypes share. An
 * enum constant or a {@code @JsonValue} has no room for the field: in a list or a map it arrives as
 * the one subtype that can read it, an enum first, and does not bind if several can. A subclass of
 * a {@code non-sealed} class arrives as that class.
 */
public final class JsonMessageConverter extends SimpleMessageConverter {

  private final Map<ResolvableType, JsonReading> readings = new ConcurrentHashMap<>();
  private final SingletonSupplier<JsonSubtypes> json;
  private final SingletonSupplier<ObjectMapper> everyField;
  private final boolean readsUnlabelled;

  public JsonMessageConverter(ObjectMapper mapper) {
    this(() -> mapper, true);
  }

  /**
   * @param mapper asked once, at the first use
   * @param readsUnlabelled whether a listener also takes for JSON a body that is not labelled so,
   *     when Spring could not make the parameter from it
   */
  public JsonMessageConverter(Supplier<ObjectMapper> mapper, boolean readsUnlabelled) {
    this.json = SingletonSupplier.of(() -> new JsonSubtypes(mapper.get()));
    this.everyField =
        SingletonSupplier.of(
            () ->
                JsonMapper.builder()
                    .disable(MapperFeature.USE_ANNOTATIONS)
                    .changeDefaultVisibility(
                        rules -> rules.withFieldVisibility(JsonAutoDetect.Visibility.ANY))
                    .build());
    this.readsUnlabelled = readsUnlabelled;
  }

  @Override
  public Message toMessage(Object object, Session session) throws JMSException {
    if (object instanceof Optional<?> optional && optional.isPresent()) {
      return toMessage(optional.get(), session);
    }
    if (object instanceof String
        || object instanceof byte[]
        || object instanceof Message
        || isFlatMap(object)) {
      return super.toMessage(object, session);
    }
    if (object instanceof Map || needsJson(object)) {
      return toJson(object, session);
    }
    Message serialized;
    try {
      serialized = super.toMessage(object, session);
    } catch (MessageFormatException holdsSomethingNotSerializable) {
      return toJson(object, session);
    }
    return isUntrusted(serialized) && survivesJson(object) ? toJson(object, session) : serialized;
  }

  /**
   * Reads the body as a listener with a parameter of this type would. A body that is not JSON is
   * returned as it is, and may be of another type.
   */
  public @Nullable Object fromMessage(Message message, ResolvableType type) throws JMSException {
    Object body = fromMessage(message);
    Class<?> raw = type.toClass();
    if (raw.isAssignableFrom(String.class) || raw == byte[].class) {
      return body;
    }
    return readings
        .computeIfAbsent(type, key -> new JsonReading(json.obtain(), key, readsUnlabelled))
        .fromBody(message, body);
  }

  /**
   * Returns a converter that sends as this one does and reads every body as this type. It is for
   * code that does not say which type it wants, such as Spring Batch's {@code JmsItemReader} and
   * Spring Integration's inbound adapters. Another body is a {@link MessageConversionException}.
   */
  public MessageConverter forType(Class<?> type) {
    return forType(ResolvableType.forClass(type));
  }

  /** As {@link #forType(Class)}, for a generic type. */
  public MessageConverter forType(ResolvableType type) {
    return new MessageConverter() {
      @Override
      public Message toMessage(Object object, Session session) throws JMSException {
        return JsonMessageConverter.this.toMessage(object, session);
      }

      @Override
      public Object fromMessage(Message message) throws JMSException {
        Object payload = JsonMessageConverter.this.fromMessage(message, type);
        // A reader would take null for the end of the queue.
        if (payload == null || !ClassUtils.isAssignableValue(type.toClass(), payload)) {
          throw new MessageConversionException(
              "The body is %s, and not a %s"
                  .formatted(payload == null ? "null" : "a " + payload.getClass().getName(), type));
        }
        return payload;
      }
    };
  }

  private Message toJson(Object object, Session session) throws JMSException {
    TextMessage message = session.createTextMessage();
    try {
      if (message instanceof RmTextMessage own) {
        own.writeText(out -> json.obtain().write(object, out));
      } else {
        var out = new ByteArrayOutputStream();
        json.obtain().write(object, out);
        message.setText(out.toString(StandardCharsets.UTF_8));
      }
    } catch (JacksonException e) {
      throw new MessageConversionException(
          "A " + object.getClass().getName() + " cannot be written as JSON", e);
    }
    message.setStringProperty(
        JmsHeaderMapper.CONTENT_TYPE_PROPERTY, MimeTypeUtils.APPLICATION_JSON_VALUE);
    message.setStringProperty(PropertyRules.PAYLOAD_TYPE, simpleName(object));
    return message;
  }

  private static String simpleName(Object object) {
    Class<?> type =
        object instanceof Enum<?> constant ? constant.getDeclaringClass() : object.getClass();
    return Stream.<Class<?>>of(List.class, Set.class, Map.class)
        .filter(container -> container.isInstance(object) && type.getName().startsWith("java."))
        .findFirst()
        .orElse(type)
        .getSimpleName();
  }

  /** Whether a MapMessage can hold it. */
  private static boolean isFlatMap(Object object) {
    return object instanceof Map<?, ?> map
        && map.keySet().stream().allMatch(key -> key instanceof String name && !name.isEmpty())
        && map.values().stream()
            .allMatch(
                value ->
                    value == null
                        || value instanceof String
                        || value instanceof byte[]
                        || ClassUtils.isPrimitiveWrapper(value.getClass()));
  }

  private static boolean needsJson(@Nullable Object value) {
    if (value instanceof Collection<?> values) {
      // An empty one shows no element type, and only JSON fits a list of any.
      return values.isEmpty()
          || !(value instanceof Serializable)
          || values.stream().anyMatch(JsonMessageConverter::needsJson);
    }
    if (value instanceof Map<?, ?> map) {
      return Stream.concat(map.keySet().stream(), map.values().stream())
          .anyMatch(JsonMessageConverter::needsJson);
    }
    if (value instanceof Object[] values) {
      return needsJson(Arrays.asList(values));
    }
    return value != null
        && (value instanceof Record
            || value instanceof JsonNode
            || !(value instanceof Serializable));
  }

  /** Whether this application would refuse to deserialize what it is about to send. */
  private static boolean isUntrusted(Message serialized) throws JMSException {
    try {
      ((ObjectMessage) serialized).getObject();
      return false;
    } catch (MessageFormatException e) {
      return e.getCause() instanceof InvalidObjectException;
    }
  }

  /** A class that was written for Java serialization may keep state that Jackson does not see. */
  private boolean survivesJson(Object object) {
    if (object instanceof Collection<?> elements) {
      return elements.stream().allMatch(element -> element == null || survivesJson(element));
    }
    try {
      ObjectMapper mapper = json.obtain().mapper;
      Object copy = mapper.readValue(mapper.writeValueAsBytes(object), object.getClass());
      return everyField.obtain().valueToTree(object).equals(everyField.obtain().valueToTree(copy));
    } catch (RuntimeException e) {
      return false;
    }
  }
}
