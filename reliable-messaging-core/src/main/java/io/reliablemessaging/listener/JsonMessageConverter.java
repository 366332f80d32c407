package io.reliablemessaging.listener;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.jms.support.JmsHeaderMapper;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.util.MimeTypeUtils;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;

/**
 * Sends records, and whatever else Spring's default converter refuses, as JSON text. Strings,
 * bytes, maps and other serializable objects travel as that converter sends them.
 *
 * <p>A message never names a class. A listener reads JSON as the type of its parameter; a template
 * receives it as text.
 */
public final class JsonMessageConverter extends SimpleMessageConverter {

  private static final String CONTENT_TYPE = JmsHeaderMapper.CONTENT_TYPE_PROPERTY;
  private static final String JSON = MimeTypeUtils.APPLICATION_JSON_VALUE;

  private final SingletonSupplier<ObjectMapper> mapper;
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
    this.mapper = SingletonSupplier.of(mapper);
    this.readsUnlabelled = readsUnlabelled;
  }

  @Override
  public Message toMessage(Object object, Session session) throws JMSException {
    if (object instanceof String
        || object instanceof Message
        || object instanceof Map
        || !needsJson(object)) {
      return super.toMessage(object, session);
    }
    try {
      TextMessage message = session.createTextMessage(mapper.obtain().writeValueAsString(object));
      message.setStringProperty(CONTENT_TYPE, JSON);
      return message;
    } catch (JacksonException e) {
      throw new MessageConversionException(
          "A " + object.getClass().getName() + " cannot be written as JSON", e);
    }
  }

  private static boolean needsJson(@Nullable Object value) {
    if (value instanceof Collection<?> values) {
      // An empty one shows no element type, and only JSON fits a list of any.
      return values.isEmpty()
          || !(value instanceof Serializable)
          || values.stream().anyMatch(JsonMessageConverter::needsJson);
    }
    if (value instanceof Object[] values) {
      return needsJson(Arrays.asList(values));
    }
    return value != null && (value instanceof Record || !(value instanceof Serializable));
  }

  /** The converter for a listener whose parameter has this type. */
  MessageConverter reading(ResolvableType type) {
    Class<?> raw = type.toClass();
    if (raw.isAssignableFrom(String.class) || raw == byte[].class) {
      return this;
    }
    boolean springCannot =
        raw.isRecord()
            || Collection.class.isAssignableFrom(raw)
            || raw.isArray()
            || !DefaultConversionService.getSharedInstance().canConvert(String.class, raw);
    return new Reading(mapper.obtain().readerFor(javaType(type)), readsUnlabelled && springCannot);
  }

  private JavaType javaType(ResolvableType type) {
    var types = mapper.obtain().getTypeFactory();
    if (!type.hasGenerics() || type.hasUnresolvableGenerics()) {
      return types.constructType(type.toClass());
    }
    return types.constructParametricType(
        type.toClass(),
        Arrays.stream(type.getGenerics()).map(this::javaType).toArray(JavaType[]::new));
  }

  private final class Reading implements MessageConverter {

    private final ObjectReader reader;
    private final boolean always;

    Reading(ObjectReader reader, boolean always) {
      this.reader = reader;
      this.always = always;
    }

    @Override
    public Message toMessage(Object object, Session session) throws JMSException {
      return JsonMessageConverter.this.toMessage(object, session);
    }

    @Override
    public @Nullable Object fromMessage(Message message) throws JMSException {
      Object body = JsonMessageConverter.this.fromMessage(message);
      if (!always && !JSON.equals(message.getStringProperty(CONTENT_TYPE))) {
        return body;
      }
      try {
        if (body instanceof String text) {
          return reader.readValue(text);
        }
        return body instanceof byte[] bytes ? reader.readValue(bytes) : body;
      } catch (JacksonException e) {
        throw new MessageConversionException(
            "it is not JSON for " + reader.getValueType().toCanonical() + ": " + e.getMessage(), e);
      }
    }
  }
}
