package io.reliablemessaging.boot.internal.events;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.internal.jms.Unconverted;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.lang.reflect.Modifier;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.core.ResolvableType;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The way from a publisher to one listener's queue. */
final class EventRoute {

  final ListenerMethod listener;
  final EventReader reader;
  private final EventExpressions expressions;
  private final boolean generic;

  /** The classes of which the listener could read an event back. */
  private final Set<Class<?>> readable = ConcurrentHashMap.newKeySet();

  EventRoute(ListenerMethod listener, EventJson json, ConfigurableListableBeanFactory beans) {
    this.listener = listener;
    this.expressions = new EventExpressions(listener, beans);
    this.generic = listener.eventType().hasGenerics();
    this.reader =
        new EventReader(
            listener.eventType(),
            json,
            Objects.requireNonNullElse(
                beans.getBeanClassLoader(), ClassUtils.class.getClassLoader()));
  }

  /** For an event whose class fits: whether its type arguments do too. */
  private boolean fitsArguments(Object event, ApplicationEvent published) {
    ResolvableType wanted = listener.eventType();
    ResolvableType type =
        published instanceof PayloadApplicationEvent<?> carrier
            ? carrier.getResolvableType().as(PayloadApplicationEvent.class).getGeneric()
            : ResolvableType.forInstance(event);
    if (wanted.isAssignableFrom(type)) {
      return true;
    }
    // To send it might fill one class from another's JSON, and to skip it might lose it.
    if (type.as(wanted.toClass()).hasUnresolvableGenerics()) {
      throw new IllegalArgumentException(
          "The event %s does not show its type arguments, so it may or may not be for the listener %s, which takes %s. Let the event implement ResolvableTypeProvider."
              .formatted(event.getClass().getName(), listener.name(), wanted));
    }
    return false;
  }

  /** Sends the event, if its type arguments fit and the listener's condition holds. */
  void send(
      Object event,
      ApplicationEvent published,
      Supplier<EventJson.Written> json,
      QueueClient queues) {
    if (generic && !fitsArguments(event, published)) {
      return;
    }
    QueueClient.Sending sending = expressions.address(event, queues);
    if (sending != null) {
      EventJson.Written written = json.get();
      sending.send(new Unconverted(session -> checked(written.toMessage(session), written)));
    }
  }

  /** A class that can never arrive should fail its first publisher, and not fill the DLQ. */
  private Message checked(Message message, EventJson.Written written) throws JMSException {
    Class<?> type = written.type();
    if (readable.contains(type)) {
      return message;
    }
    String cure = "Make it a record, or give it getters and a constructor that Jackson can use.";
    Object copy;
    try {
      copy = reader.fromMessage(message);
    } catch (MessageConversionException e) {
      throw new MessageConversionException(
          "The event %s cannot be read back from its JSON. %s For the listener %s, %s"
              .formatted(type.getName(), cure, listener.name(), e.getMessage()),
          e);
    }
    if (!type.isInstance(copy) || (written.text().equals("{}") && differ(written.event(), copy))) {
      throw new MessageConversionException(
          "The event %s would not arrive as it is, since its JSON does not describe it. %s"
              .formatted(type.getName(), cure));
    }
    readable.add(type);
    return message;
  }

  private static boolean differ(Object event, Object copy) {
    var differs = new AtomicBoolean();
    ReflectionUtils.doWithFields(
        event.getClass(),
        field -> {
          if (field.trySetAccessible() && !Objects.deepEquals(field.get(event), field.get(copy))) {
            differs.set(true);
          }
        },
        field -> !Modifier.isTransient(field.getModifiers()));
    return differs.get();
  }
}
