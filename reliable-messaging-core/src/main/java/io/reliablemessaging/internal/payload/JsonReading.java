package io.reliablemessaging.internal.payload;

import io.reliablemessaging.internal.message.PropertyRules;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.jms.support.JmsHeaderMapper;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.util.MimeTypeUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;

/** Reads JSON bodies as one type. Other bodies are left for Spring to convert. */
public final class JsonReading {

  private final JsonSubtypes json;
  private final boolean optional;
  private final JavaType type;
  private final ObjectReader reader;
  private final boolean readsUnlabelled;
  private final boolean springCanRead;

  public JsonReading(JsonSubtypes json, ResolvableType declared, boolean readsUnlabelled) {
    this(
        json,
        javaType(json, declared.toClass() == Optional.class ? declared.getGeneric() : declared, 0),
        declared.toClass() == Optional.class,
        readsUnlabelled);
  }

  private JsonReading(JsonSubtypes json, JavaType type, boolean optional, boolean readsUnlabelled) {
    this.json = json;
    this.optional = optional;
    this.type = type;
    this.reader = json.mapper.readerFor(type);
    this.readsUnlabelled = readsUnlabelled;
    this.springCanRead =
        type.hasRawClass(byte[].class)
            || (!type.isRecordType()
                && !type.isContainerType()
                && DefaultConversionService.getSharedInstance()
                    .canConvert(String.class, type.getRawClass()));
  }

  /** Reads a subtype, with the type arguments that follow from this type's. */
  public JsonReading narrowedTo(Class<?> subtype) {
    JavaType narrowed = json.mapper.getTypeFactory().constructSpecializedType(type, subtype);
    return new JsonReading(json, narrowed, optional, readsUnlabelled);
  }

  /** The depth ends a type that is its own bound, such as a raw {@code Comparable}. */
  private static JavaType javaType(JsonSubtypes json, ResolvableType declared, int depth) {
    var types = json.mapper.getTypeFactory();
    if (declared.isArray()) {
      return types.constructArrayType(javaType(json, declared.getComponentType(), depth + 1));
    }
    if (!declared.hasGenerics() || depth > 16) {
      return types.constructType(declared.toClass());
    }
    return types.constructParametricType(
        declared.toClass(),
        Arrays.stream(declared.getGenerics())
            .map(generic -> javaType(json, generic, depth + 1))
            .toArray(JavaType[]::new));
  }

  /** Whether the message's content type says that its body is JSON. */
  public static boolean isLabelled(Message message) throws JMSException {
    String label = message.getStringProperty(JmsHeaderMapper.CONTENT_TYPE_PROPERTY);
    return label != null
        && (label.startsWith(MimeTypeUtils.APPLICATION_JSON_VALUE) || label.contains("+json"));
  }

  /** Converts the body that Spring's default converter took from the message. */
  public @Nullable Object fromBody(Message message, @Nullable Object body) throws JMSException {
    Object value = read(message, body);
    return optional
            && !(value instanceof Optional)
            && (value == null || type.getRawClass().isInstance(value))
        ? Optional.ofNullable(value)
        : value;
  }

  private @Nullable Object read(Message message, @Nullable Object body) throws JMSException {
    if (message instanceof MapMessage && body instanceof Map<?, ?> map && mustBeFitted(map)) {
      body = json.mapper.writeValueAsString(map);
    } else if (!(body instanceof String || body instanceof byte[]) || !isJson(message, body)) {
      return body;
    } else if (type.getRawClass().isAssignableFrom(String.class)) {
      // An Optional of text, which is either empty or the JSON itself.
      return "null".equals(body) ? null : body;
    }
    JavaType chosen = type;
    try {
      chosen = json.choose(type, message.getStringProperty(PropertyRules.PAYLOAD_TYPE));
      return parse(chosen.equals(type) ? reader : reader.forType(chosen), body);
    } catch (JacksonException e) {
      throw misfit(body, chosen, e);
    }
  }

  private boolean isJson(Message message, Object body) throws JMSException {
    if (isLabelled(message)) {
      return true;
    }
    // Spring would hand a whole JSON object to a constructor that takes one string.
    return readsUnlabelled
        && (!springCanRead
            || (body instanceof String text
                && text.startsWith("{")
                && !type.getRawClass().getName().startsWith("java.")));
  }

  /** Whether a MapMessage's entries must pass through JSON to become the wanted type. */
  private boolean mustBeFitted(Map<?, ?> map) {
    if (!type.isMapLikeType()) {
      return readsUnlabelled && !springCanRead;
    }
    Class<?> values = type.getContentType().getRawClass();
    return !type.getRawClass().isInstance(map)
        || !type.getKeyType().getRawClass().isAssignableFrom(String.class)
        || !map.values().stream().allMatch(value -> value == null || values.isInstance(value));
  }

  private static @Nullable Object parse(ObjectReader reader, Object body) {
    return body instanceof String text ? reader.readValue(text) : reader.readValue((byte[]) body);
  }

  /** The cause is a DatabindException exactly if the JSON is well formed. */
  private MessageConversionException misfit(
      Object body, JavaType wanted, JacksonException failure) {
    try (JsonParser in =
        body instanceof String text
            ? reader.createParser(text)
            : reader.createParser((byte[]) body)) {
      if (in.nextToken() == null || in.skipChildren().nextToken() != null) {
        return new MessageConversionException("it is not one JSON value");
      }
    } catch (JacksonException malformed) {
      return new MessageConversionException("it is not JSON: " + malformed.getMessage(), malformed);
    }
    String problem = "its JSON is not a " + wanted.toCanonical() + ": " + failure.getMessage();
    return new MessageConversionException(
        problem,
        failure instanceof DatabindException
            ? failure
            : DatabindException.from((JsonParser) null, problem, failure));
  }
}
