package io.reliablemessaging.internal.listener;

import io.reliablemessaging.internal.message.StrictHeaderMapper;
import io.reliablemessaging.internal.payload.JsonReading;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.jms.listener.adapter.JmsResponse;
import org.springframework.jms.listener.adapter.ListenerExecutionFailedException;
import org.springframework.jms.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.MessagingException;
import org.springframework.messaging.handler.annotation.support.MethodArgumentNotValidException;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;
import org.springframework.messaging.handler.invocation.MethodArgumentResolutionException;
import org.springframework.messaging.support.MessageBuilder;

/**
 * Spring's adapter for a {@code @JmsListener} method, extended so that a list parameter can take a
 * batch, and a message that does not fit is told apart from a listener that fails.
 */
class ConvertingAdapter extends MessagingMessageListenerAdapter {

  private static final MessageHeaders NO_HEADERS = new MessageHeaders(null);

  private final String name;
  private final InvocableHandlerMethod method;

  /** What the list holds, if the method takes batches. */
  private final @Nullable Class<?> element;

  private final ResolvableType bodyType;
  private final Class<?> body;
  private final @Nullable JsonMessageConverter json;

  /** Whether the application converts text to the parameter itself, from XML or the like. */
  private final boolean convertsText;

  private final PayloadValidation validation;

  /**
   * @param batches whether a list parameter means several messages
   * @param json reads the body, unless the application has a converter
   */
  ConvertingAdapter(
      String name,
      MessagingMessageListenerAdapter original,
      boolean batches,
      @Nullable JsonMessageConverter json) {
    SpringInternals.copySettings(original, this);
    this.name = name;
    this.method = SpringInternals.handlerMethod(original);
    MethodParameter parameter = PayloadParameter.of(method);
    ResolvableType type = parameter == null ? null : ResolvableType.forMethodParameter(parameter);
    if (type != null && batches && type.toClass() == List.class) {
      type = type.getGeneric();
      this.element = type.toClass();
    } else {
      this.element = null;
    }
    this.bodyType =
        type == null ? ResolvableType.forClass(Object.class) : PayloadParameter.bodyOf(type);
    this.body = bodyType.toClass();
    var resolvers = new ArgumentResolvers(method);
    this.validation = new PayloadValidation(name, parameter, resolvers);
    this.json = json;
    this.convertsText =
        json != null
            && parameter != null
            && element == null
            && resolvers.readInTheirOwnWay(parameter, body);
    if (json != null) {
      setMessageConverter(json);
    }
    setHeaderMapper(new StrictHeaderMapper());
  }

  boolean takesBatches() {
    return element != null;
  }

  /**
   * Calls the method. Each of {@code extras} goes to the parameter of its type, if there is one.
   */
  @Nullable Object invoke(Invocation invocation, Object... extras) throws JMSException {
    Message<?> message = toMessagingMessage(invocation.message);
    try {
      // The extras go last, or a parameter of type Object would take one.
      Object[] provided = new Object[extras.length + 2];
      provided[0] = element == null ? invocation.message : batch(invocation, element);
      provided[1] = invocation.session;
      System.arraycopy(extras, 0, provided, 2, extras.length);
      return method.invoke(message, provided);
    } catch (Exception e) {
      throw failure(isMisfit(e, message) ? unconvertible(e) : e);
    }
  }

  /** The wrapper that Spring's error handlers expect. */
  ListenerExecutionFailedException failure(Throwable cause) {
    return new ListenerExecutionFailedException(
        "Listener method '" + method.getMethod().toGenericString() + "' threw exception", cause);
  }

  @Override
  protected Object extractMessage(jakarta.jms.Message message) {
    Object payload;
    try {
      payload =
          json == null || isLeftToApplication(message)
              ? super.extractMessage(message)
              : json.fromMessage(message, bodyType);
    } catch (JMSException e) {
      throw unconvertible(e);
    } catch (MessageConversionException e) {
      throw unconvertible(e);
    }
    if (payload == null) {
      throw new UnconvertibleMessageException(name, "it has no body", null);
    }
    return payload;
  }

  private boolean isLeftToApplication(jakarta.jms.Message message) throws JMSException {
    return convertsText
        && !JsonReading.isLabelled(message)
        && !(message instanceof MapMessage && Map.class.isAssignableFrom(body));
  }

  /**
   * Spring's error for a failed reply prints the whole result, which may not fit the heap twice.
   */
  @Override
  protected void handleResult(
      Object result, jakarta.jms.Message request, @Nullable Session session) {
    super.handleResult(
        result instanceof JmsResponse ? result : new Reply(result), request, session);
  }

  private record Reply(Object result) implements Message<Object> {

    @Override
    public Object getPayload() {
      return result instanceof Message<?> message ? message.getPayload() : result;
    }

    @Override
    public MessageHeaders getHeaders() {
      return result instanceof Message<?> message ? message.getHeaders() : NO_HEADERS;
    }

    @Override
    public String toString() {
      return getPayload().getClass().getTypeName();
    }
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
    validation.check(payload);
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

  private MessageConversionException unconvertible(Exception cause) {
    if (cause instanceof MethodArgumentNotValidException invalid
        && invalid.getBindingResult() != null) {
      return validation.refusal(invalid.getBindingResult());
    }
    return UnconvertibleMessageException.unlessNewerCodeMayRead(name, cause);
  }
}
