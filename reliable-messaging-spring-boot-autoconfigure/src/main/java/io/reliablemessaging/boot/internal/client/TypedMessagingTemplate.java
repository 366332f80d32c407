package io.reliablemessaging.boot.internal.client;

import io.reliablemessaging.internal.message.ConvertingReceive;
import io.reliablemessaging.internal.message.StrictHeaderMapper;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.BytesMessage;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.jms.JmsException;
import org.springframework.jms.core.JmsMessagingTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.core.MessageCreator;
import org.springframework.jms.support.JmsUtils;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.MessagingMessageConverter;
import org.springframework.messaging.converter.MessageConversionException;
import org.springframework.messaging.core.MessagePostProcessor;

/**
 * Reads JSON as the class that the caller asks for, and converts a message before acknowledging it.
 * Not final, so it can be proxied.
 */
class TypedMessagingTemplate extends JmsMessagingTemplate {

  /** Spring's converter, with strict headers and a payload converter that can be read back. */
  static final class Converter extends MessagingMessageConverter {

    private static final StrictHeaderMapper HEADERS = new StrictHeaderMapper();

    private final MessageConverter payloads;

    Converter(MessageConverter payloads) {
      super(payloads, HEADERS);
      this.payloads = payloads;
    }
  }

  @Override
  protected org.springframework.messaging.@Nullable Message<?> doReceive(Destination destination) {
    return receiving(() -> template().receive(destination), this::convertJmsMessage);
  }

  @Override
  protected org.springframework.messaging.@Nullable Message<?> doReceiveSelected(
      Destination destination, @Nullable String selector) {
    return receiving(
        () -> template().receiveSelected(destination, selector), this::convertJmsMessage);
  }

  @Override
  public <T> @Nullable T receiveAndConvert(Destination destination, Class<T> type) {
    return receiving(() -> template().receive(destination), message -> read(message, type));
  }

  @Override
  public <T> @Nullable T receiveSelectedAndConvert(
      Destination destination, @Nullable String selector, Class<T> type) {
    return receiving(
        () -> template().receiveSelected(destination, selector), message -> read(message, type));
  }

  @Override
  public <T> @Nullable T convertSendAndReceive(
      Destination destination,
      Object request,
      @Nullable Map<String, Object> headers,
      Class<T> type,
      @Nullable MessagePostProcessor processor) {
    return requesting(
        creator -> template().sendAndReceive(destination, creator),
        doConvert(request, headers, processor),
        type);
  }

  @Override
  protected org.springframework.messaging.@Nullable Message<?> doReceive(String destination) {
    return receiving(() -> template().receive(destination), this::convertJmsMessage);
  }

  @Override
  protected org.springframework.messaging.@Nullable Message<?> doReceiveSelected(
      String destination, @Nullable String selector) {
    return receiving(
        () -> template().receiveSelected(destination, selector), this::convertJmsMessage);
  }

  @Override
  public <T> @Nullable T receiveAndConvert(String destination, Class<T> type) {
    return receiving(() -> template().receive(destination), message -> read(message, type));
  }

  @Override
  public <T> @Nullable T receiveSelectedAndConvert(
      String destination, @Nullable String selector, Class<T> type) {
    return receiving(
        () -> template().receiveSelected(destination, selector), message -> read(message, type));
  }

  @Override
  public <T> @Nullable T convertSendAndReceive(
      String destination,
      Object request,
      @Nullable Map<String, Object> headers,
      Class<T> type,
      @Nullable MessagePostProcessor processor) {
    return requesting(
        creator -> template().sendAndReceive(destination, creator),
        doConvert(request, headers, processor),
        type);
  }

  private <T> @Nullable T receiving(
      Supplier<@Nullable Message> receive, Function<Message, @Nullable T> conversion) {
    try {
      return ConvertingReceive.run(receive, conversion);
    } catch (JmsException e) {
      throw convertJmsException(e);
    }
  }

  /** The reply's temporary queue ends with the call, so only the exception can keep the reply. */
  private <T> @Nullable T requesting(
      Function<MessageCreator, @Nullable Message> exchange, Object request, Class<T> type) {
    try {
      Message reply =
          exchange.apply(session -> getJmsMessageConverter().toMessage(request, session));
      return reply == null ? null : read(reply, type);
    } catch (JmsException e) {
      throw convertJmsException(e);
    }
  }

  private <T> @Nullable T read(Message message, Class<T> type) {
    if (!(getJmsMessageConverter() instanceof Converter converter
        && converter.payloads instanceof JsonMessageConverter json
        && getMessageConverter().getClass()
            == org.springframework.messaging.converter.SimpleMessageConverter.class)) {
      return doConvert(Objects.requireNonNull(convertJmsMessage(message)), type);
    }
    try {
      Object body = json.fromMessage(message, ResolvableType.forClass(type));
      Object payload =
          body instanceof org.springframework.messaging.Message<?> whole
              ? whole.getPayload()
              : body;
      return Objects.requireNonNull(
          DefaultConversionService.getSharedInstance().convert(payload, type), "it has no body");
    } catch (JMSException | RuntimeException e) {
      rewind(message);
      throw new MessageConversionException(
          Objects.requireNonNull(convertJmsMessage(message)),
          message + " cannot be read as a " + type.getTypeName() + ": " + e.getMessage(),
          e);
    }
  }

  private static void rewind(Message message) {
    try {
      if (message instanceof BytesMessage bytes) {
        bytes.reset();
      }
    } catch (JMSException e) {
      throw JmsUtils.convertJmsAccessException(e);
    }
  }

  private JmsTemplate template() {
    return Objects.requireNonNull(getJmsTemplate());
  }
}
