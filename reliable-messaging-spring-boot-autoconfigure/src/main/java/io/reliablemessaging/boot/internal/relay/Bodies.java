package io.reliablemessaging.boot.internal.relay;

import io.reliablemessaging.internal.transfer.Publication;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.StreamMessage;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.jms.support.JmsHeaderMapper;
import org.springframework.util.MimeTypeUtils;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/** Turns messages into bytes and headers, for brokers that know no Jakarta Messaging. */
final class Bodies {

  /** The content is a String, a byte array or null. */
  record Body(@Nullable Object content, String type) {}

  private final @Nullable Function<Object, String> json;

  Bodies(BeanFactory beans) {
    json = Lookup.isPresent("tools.jackson.databind.ObjectMapper") ? Json.writer(beans) : null;
  }

  /** Is loaded only if Jackson is there. */
  private static final class Json {

    static Function<Object, String> writer(BeanFactory beans) {
      return beans.getBeanProvider(ObjectMapper.class).getIfUnique(JsonMapper::shared)
          ::writeValueAsString;
    }
  }

  /** Maps and objects become JSON. Refuses the message and returns null if it has no such form. */
  @Nullable Body of(Publication one) {
    Message message = one.message();
    String label = one.text(JmsHeaderMapper.CONTENT_TYPE_PROPERTY);
    if (message instanceof StreamMessage) {
      one.refuse("a StreamMessage has no form outside Jakarta Messaging. Send text or bytes.");
      return null;
    }
    try {
      Object body = message.getBody(Object.class);
      if (body == null || body instanceof byte[] || body instanceof String) {
        String usual =
            body instanceof String
                ? MimeTypeUtils.TEXT_PLAIN_VALUE
                : MimeTypeUtils.APPLICATION_OCTET_STREAM_VALUE;
        return new Body(body == null ? empty(message) : body, label != null ? label : usual);
      }
      if (json != null) {
        return new Body(json.apply(body), MimeTypeUtils.APPLICATION_JSON_VALUE);
      }
      one.refuse("a map or an object goes as JSON. Add Jackson, or send text or bytes.");
    } catch (JMSException | RuntimeException e) {
      one.refuse("its body cannot be written as JSON: " + e);
    }
    return null;
  }

  /** Empty bytes or an empty map read as no body, which Kafka would take for a deletion. */
  private static @Nullable Object empty(Message message) {
    if (message instanceof MapMessage) {
      return "{}";
    }
    return message instanceof BytesMessage ? new byte[0] : null;
  }

  static byte @Nullable [] bytes(@Nullable Object content) {
    return content instanceof String text
        ? text.getBytes(StandardCharsets.UTF_8)
        : (byte[]) content;
  }

  static Map<String, Object> headers(Publication one) {
    Map<String, Object> headers = one.properties();
    headers.put("rm-message-id", one.id());
    return headers;
  }
}
