package io.reliablemessaging.internal.listener;

import static io.reliablemessaging.internal.listener.SpringInternals.field;

import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.ResolvableType;
import org.springframework.jms.listener.adapter.MessageListenerAdapter;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.util.ReflectionUtils;

/** A copy of a {@link MessageListenerAdapter} that reads JSON as its delegate's parameter type. */
final class DelegateAdapter extends MessageListenerAdapter {

  private final String name;
  private final JsonMessageConverter json;
  private final List<ResolvableType> types;

  private DelegateAdapter(
      String name,
      MessageListenerAdapter original,
      List<Method> methods,
      JsonMessageConverter json) {
    ReflectionUtils.shallowCopyFieldState(original, this);
    setMessageConverter(json);
    this.name = name;
    this.json = json;
    Class<?> owner = AopProxyUtils.ultimateTargetClass(getDelegate());
    this.types =
        methods.stream()
            .filter(method -> method.getParameterCount() == 1)
            .map(method -> ResolvableType.forMethodParameter(method, 0, owner))
            .toList();
  }

  /** Returns the original if JSON is off, or the application has chosen another converter. */
  static MessageListenerAdapter of(
      String name,
      MessageListenerAdapter original,
      List<Method> methods,
      @Nullable JsonMessageConverter byDefault) {
    Object own = field(original, "messageConverter");
    Object converter =
        own != null && own.getClass() == SimpleMessageConverter.class ? byDefault : own;
    return converter instanceof JsonMessageConverter json
        ? new DelegateAdapter(name, original, methods, json)
        : original;
  }

  /** Among overloads, the payload's simple type name chooses. */
  @Override
  protected @Nullable Object extractMessage(Message message) {
    try {
      String sent = message.getStringProperty(PropertyRules.PAYLOAD_TYPE);
      for (ResolvableType type : types) {
        if (types.size() == 1 || type.toClass().getSimpleName().equals(sent)) {
          return json.fromMessage(message, type);
        }
      }
      return json.fromMessage(message);
    } catch (JMSException | MessageConversionException e) {
      throw UnconvertibleMessageException.unlessNewerCodeMayRead(name, e);
    }
  }
}
