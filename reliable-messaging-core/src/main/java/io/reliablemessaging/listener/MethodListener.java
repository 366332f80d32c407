package io.reliablemessaging.listener;

import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.jms.listener.adapter.ListenerExecutionFailedException;
import org.springframework.jms.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessagingException;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;
import org.springframework.messaging.handler.invocation.MethodArgumentResolutionException;
import org.springframework.messaging.support.MessageBuilder;

/**
 * Spring's adapter for a {@code @JmsListener} method, extended so that the reply can be sent from
 * inside the method's transaction, a list parameter can take a batch, and a message that does not
 * fit is told apart from a listener that fails.
 */
final class MethodListener extends MessagingMessageListenerAdapter implements Target {

  private final String name;
  private final InvocableHandlerMethod method;

  /** What the list holds, if the method takes batches. */
  private final @Nullable Class<?> element;

  private final Class<?> body;

  /**
   * @param batches whether a list parameter means several messages
   * @param json reads the body, unless the application has a converter
   */
  MethodListener(
      String name,
      MessagingMessageListenerAdapter original,
      boolean batches,
      @Nullable JsonMessageConverter json) {
    SpringInternals.copySettings(original, this);
    this.name = name;
    this.method = SpringInternals.handlerMethod(original);
    ResolvableType type = PayloadParameter.typeOf(method);
    if (type != null && batches && type.toClass() == List.class) {
      type = type.getGeneric();
      this.element = type.toClass();
    } else {
      this.element = null;
    }
    ResolvableType bodyType =
        type == null ? ResolvableType.forClass(Object.class) : PayloadParameter.bodyOf(type);
    this.body = bodyType.toClass();
    if (json != null) {
      setMessageConverter(json.reading(bodyType));
    }
  }

  boolean takesBatches() {
    return element != null;
  }

  @Override
  public void call(Invocation invocation) throws JMSException {
    Message<?> message = toMessagingMessage(invocation.message);
    Object result;
    try {
      Object received = element == null ? invocation.message : batch(invocation, element);
      result = method.invoke(message, received, invocation.session);
    } catch (Exception e) {
      throw new ListenerExecutionFailedException(
          "Listener method '" + method.getMethod().toGenericString() + "' threw exception",
          isMisfit(e, message) ? unconvertible(e) : e);
    }
    if (result != null && !invocation.replied) {
      reply(invocation, result);
    }
  }

  void reply(Invocation invocation, Object result) {
    handleResult(result, invocation.message, invocation.session);
    invocation.replied = true;
  }

  @Override
  protected Object extractMessage(jakarta.jms.Message message) {
    Object payload;
    try {
      payload = super.extractMessage(message);
    } catch (MessageConversionException e) {
      throw unconvertible(e);
    }
    if (payload == null) {
      throw new UnconvertibleMessageException(name, "it has no body", null);
    }
    return payload;
  }

  private List<Object> batch(Invocation invocation, Class<?> type) {
    List<Object> batch = new ArrayList<>(1 + invocation.more.size());
    batch.add(toElement(invocation.message, type));
    for (jakarta.jms.Message message : invocation.more) {
      batch.add(toElement(message, type));
    }
    return batch;
  }

  private Object toElement(jakarta.jms.Message message, Class<?> type) {
    if (jakarta.jms.Message.class.isAssignableFrom(type) && type.isInstance(message)) {
      return message;
    }
    Message<?> converted = toMessagingMessage(message);
    Object payload = toBody(converted.getPayload());
    return type == Message.class
        ? MessageBuilder.createMessage(payload, converted.getHeaders())
        : payload;
  }

  private Object toBody(Object payload) {
    Object converted;
    try {
      converted =
          body.isInstance(payload)
              ? payload
              : DefaultConversionService.getSharedInstance().convert(payload, body);
    } catch (ConversionException e) {
      throw unconvertible(e);
    }
    if (converted == null) {
      throw new UnconvertibleMessageException(name, "its body is empty", null);
    }
    return converted;
  }

  private static boolean isMisfit(Exception e, Message<?> received) {
    return (e instanceof org.springframework.messaging.converter.MessageConversionException
            || e instanceof MethodArgumentResolutionException)
        && ((MessagingException) e).getFailedMessage() == received;
  }

  private UnconvertibleMessageException unconvertible(Exception cause) {
    return new UnconvertibleMessageException(name, String.valueOf(cause.getMessage()), cause);
  }
}
