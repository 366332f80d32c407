package io.reliablemessaging.boot.internal.events;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.payload.JsonSubtypes;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.EventObject;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.core.ResolvableTypeProvider;
import org.springframework.jms.support.JmsHeaderMapper;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.util.ClassUtils;
import org.springframework.util.MimeTypeUtils;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.json.JsonMapper;

/** Writes events as JSON, whatever converter the application has for its other messages. */
final class EventJson {

  /** The property that has the full name of the event's class. */
  static final String EVENT_TYPE = "JMS_RM_EventType";

  final JsonSubtypes json;

  EventJson(BeanFactory beans) {
    JsonMapper own = beans.getBeanProvider(JsonMapper.class).getIfUnique(JsonMapper::shared);
    this.json =
        new JsonSubtypes(
            own.rebuild()
                .addMixIn(EventObject.class, Sourced.class)
                .addMixIn(ResolvableTypeProvider.class, Typed.class)
                .build());
  }

  /** One event, written once for all of its listeners. */
  record Written(Object event, Class<?> type, String text) {

    Message toMessage(Session session) throws JMSException {
      Message message = session.createTextMessage(text);
      if (type != String.class) {
        message.setStringProperty(
            JmsHeaderMapper.CONTENT_TYPE_PROPERTY, MimeTypeUtils.APPLICATION_JSON_VALUE);
      }
      message.setStringProperty(PropertyRules.PAYLOAD_TYPE, type.getSimpleName());
      message.setStringProperty(EVENT_TYPE, type.getName());
      return message;
    }
  }

  Written write(Object event) {
    Class<?> type = event instanceof Enum<?> one ? one.getDeclaringClass() : event.getClass();
    if (event instanceof String text) {
      // A listener's String is always the body itself.
      return new Written(event, type, text);
    }
    var out = new ByteArrayOutputStream(256);
    try {
      json.write(event, out);
    } catch (RuntimeException e) {
      throw new MessageConversionException(
          "The event " + type.getName() + " cannot be written as JSON: " + e.getMessage(), e);
    }
    return new Written(event, type, out.toString(StandardCharsets.UTF_8));
  }

  /** An ApplicationEvent's source is mostly the publishing bean, whose state must not be stored. */
  private abstract static class Sourced {

    @JsonSerialize(using = ClassName.class)
    abstract Object getSource();
  }

  /** The listener's parameter gives the type arguments. */
  private interface Typed {

    @JsonIgnore
    ResolvableType getResolvableType();
  }

  /** Writes an object as the name of its class. */
  static final class ClassName extends ValueSerializer<Object> {

    @Override
    public void serialize(Object value, JsonGenerator out, SerializationContext context) {
      out.writeString(ClassUtils.getUserClass(value).getName());
    }
  }
}
