package io.reliablemessaging.internal.listener;

import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.StrictHeaderMapper;
import io.reliablemessaging.internal.payload.JsonReading;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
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
import org.springframework.util.ReflectionUtils;

/**
 * Calls a {@code @JmsListener} method. Unlike Spring's adapter, it passes batches, waits for an
 * asynchronous result, can send the reply from inside the method's transaction, and tells a message
 * that does not fit from a listener that fails.
 */
final class MethodListener extends MessagingMessageListenerAdapter implements ListenerCall {

  private static final MessageHeaders NO_HEADERS = new MessageHeaders(null);

  private final String name;
  private final InvocableHandlerMethod method;
  private final boolean suspends;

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
  MethodListener(
      String name,
      MessagingMessageListenerAdapter original,
      boolean batches,
      @Nullable JsonMessageConverter json) {
    ReflectionUtils.shallowCopyFieldState(original, this);
    this.name = name;
    this.method = SpringInternals.handlerMethod(original);
    this.suspends = KotlinDetector.isSuspendingFunction(method.getMethod());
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
            && resolvers.hasOwnConversion(parameter, body);
    if (json != null) {
      setMessageConverter(json);
    }
    setHeaderMapper(new StrictHeaderMapper());
  }

  boolean takesBatches() {
    return element != null;
  }

  @Override
  public void call(Invocation invocation) {
    Coroutine coroutine = suspends ? new Coroutine() : null;
    invocation.coroutine = coroutine;
    try {
      List<Object> replies = await(invoke(invocation), invocation);
      if (!invocation.replied) {
        reply(invocation, replies);
      }
    } finally {
      if (coroutine != null) {
        coroutine.release();
      }
    }
  }

  void reply(Invocation invocation, List<Object> replies) {
    for (Object reply : replies) {
      handleResult(
          reply instanceof JmsResponse ? reply : new Reply(reply),
          invocation.message,
          invocation.session);
      invocation.replied = true;
    }
  }

  @Override
  protected void postProcessResponse(jakarta.jms.Message request, jakarta.jms.Message response)
      throws JMSException {
    super.postProcessResponse(request, response);
    String key = request.getStringProperty(PropertyRules.KEY);
    if (key != null && !response.propertyExists(PropertyRules.KEY)) {
      if (response instanceof RmMessage own) {
        own.markPropertiesWritable();
      }
      response.setStringProperty(PropertyRules.KEY, key);
    }
  }

  private List<Object> await(@Nullable Object result, Invocation invocation) {
    try {
      // A second subscription to a publisher would do its work again.
      return invocation.awaited != null
          ? invocation.awaited
          : AsyncResult.await(result, invocation.coroutine);
    } catch (Throwable thrown) {
      throw failure(thrown);
    }
  }

  private @Nullable Object invoke(Invocation invocation) {
    Message<?> message = toMessagingMessage(invocation.message);
    try {
      Object received = element == null ? invocation.message : batch(invocation, element);
      // The order matters: a parameter of type Object gets the first of these that fits.
      return method.invoke(message, received, invocation.session, invocation.coroutine);
    } catch (Exception e) {
      throw failure(isMisfit(e, message) ? unconvertible(e) : e);
    }
  }

  /** The wrapper that Spring's error handlers expect. */
  private ListenerExecutionFailedException failure(Throwable cause) {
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
    } catch (JMSException | MessageConversionException e) {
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

  /** Prints only its type: Spring's error for a failed reply would copy a huge result as text. */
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
