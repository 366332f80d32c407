package io.reliablemessaging.boot.internal.events;

import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.payload.JsonReading;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.ResolvableType;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.jms.support.converter.SimpleMessageConverter;

/** Reads the messages of one listener's queue, each as the event's own class. */
final class EventReader extends SimpleMessageConverter {

  private final Class<?> declared;
  private final EventClasses classes;
  private final JsonReading asDeclared;

  /** Has only the names of subtypes that exist, so no sender can make it grow. */
  private final Map<String, JsonReading> byClassName = new ConcurrentHashMap<>();

  EventReader(ResolvableType type, EventJson json, ClassLoader loader) {
    this.declared = type.toClass();
    this.classes = new EventClasses(declared, loader);
    this.asDeclared = new JsonReading(json.json, type, true);
  }

  @Override
  public Object fromMessage(Message message) throws JMSException {
    JsonReading reading = reading(message);
    Object event = reading.fromBody(message, super.fromMessage(message));
    if (event == null) {
      throw new MessageConversionException("it holds no event");
    }
    return event;
  }

  private JsonReading reading(Message message) throws JMSException {
    String name = message.getStringProperty(EventJson.EVENT_TYPE);
    JsonReading known = name == null ? asDeclared : byClassName.get(name);
    if (known != null) {
      return known;
    }
    Class<?> own;
    try {
      own = classes.load(name);
    } catch (IllegalArgumentException e) {
      throw new MessageConversionException(String.valueOf(e.getMessage()), e);
    }
    if (own != null) {
      return byClassName.computeIfAbsent(name, key -> asDeclared.narrowedTo(own));
    }
    if (canDoWithout(message.getStringProperty(PropertyRules.PAYLOAD_TYPE))) {
      return asDeclared;
    }
    // This cause gets the message the back-off in which a node with newer code can take it.
    throw new MessageConversionException(
        "this node has no class " + name, new ClassNotFoundException(name));
  }

  /** Whether the parameter alone tells what a class has become that was renamed or moved. */
  private boolean canDoWithout(String simpleName) {
    return Modifier.isFinal(declared.getModifiers())
        || (declared.isSealed() && Modifier.isAbstract(declared.getModifiers()))
        || declared.getSimpleName().equals(simpleName);
  }
}
