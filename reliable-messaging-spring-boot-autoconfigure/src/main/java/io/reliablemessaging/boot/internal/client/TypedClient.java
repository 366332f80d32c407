package io.reliablemessaging.boot.internal.client;

import jakarta.jms.Destination;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsMessagingTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.messaging.Message;
import org.springframework.messaging.converter.MessageConverter;
import org.springframework.messaging.core.MessagePostProcessor;

/** Spring's JmsClient over a {@link TypedMessagingTemplate}, which Spring's own cannot be given. */
class TypedClient implements JmsClient {

  private final JmsTemplate template;
  private final @Nullable MessageConverter converter;
  private final @Nullable MessagePostProcessor processor;

  TypedClient(
      JmsTemplate template,
      @Nullable MessageConverter converter,
      @Nullable MessagePostProcessor processor) {
    this.template = template;
    this.converter = converter;
    this.processor = processor;
  }

  @Override
  public OperationSpec destination(Destination destination) {
    Operation operation = new Operation();
    operation.messaging.setDefaultDestination(destination);
    return operation;
  }

  @Override
  public OperationSpec destination(String name) {
    Operation operation = new Operation();
    operation.messaging.setDefaultDestinationName(name);
    return operation;
  }

  private final class Operation implements OperationSpec {

    final JmsMessagingTemplate messaging = new TypedMessagingTemplate();
    private @Nullable JmsTemplate own;

    Operation() {
      messaging.setJmsTemplate(template);
      messaging.setJmsMessageConverter(
          new TypedMessagingTemplate.Converter(template.getMessageConverter()));
      if (converter != null) {
        messaging.setMessageConverter(converter);
      }
    }

    private OperationSpec with(boolean qualityOfService, Consumer<JmsTemplate> setting) {
      if (own == null) {
        own = new JmsTemplate(template);
        messaging.setJmsTemplate(own);
      }
      if (qualityOfService) {
        own.setExplicitQosEnabled(true);
      }
      setting.accept(own);
      return this;
    }

    private Message<?> processed(Message<?> message) {
      return processor == null ? message : processor.postProcessMessage(message);
    }

    @Override
    public OperationSpec withReceiveTimeout(long millis) {
      return with(false, copy -> copy.setReceiveTimeout(millis));
    }

    @Override
    public OperationSpec withDeliveryDelay(long millis) {
      return with(false, copy -> copy.setDeliveryDelay(millis));
    }

    @Override
    public OperationSpec withDeliveryPersistent(boolean persistent) {
      return with(true, copy -> copy.setDeliveryPersistent(persistent));
    }

    @Override
    public OperationSpec withPriority(int priority) {
      return with(true, copy -> copy.setPriority(priority));
    }

    @Override
    public OperationSpec withTimeToLive(long millis) {
      return with(true, copy -> copy.setTimeToLive(millis));
    }

    @Override
    public void send(Message<?> message) {
      messaging.send(processed(message));
    }

    @Override
    public void send(Object payload) {
      messaging.convertAndSend(payload, processor);
    }

    @Override
    public void send(Object payload, Map<String, Object> headers) {
      messaging.convertAndSend(payload, headers, processor);
    }

    @Override
    public Optional<Message<?>> receive() {
      return Optional.ofNullable(messaging.receive());
    }

    @Override
    public <T> Optional<T> receive(Class<T> type) {
      return Optional.ofNullable(messaging.receiveAndConvert(type));
    }

    @Override
    public Optional<Message<?>> receive(String selector) {
      return Optional.ofNullable(messaging.receiveSelected(selector));
    }

    @Override
    public <T> Optional<T> receive(String selector, Class<T> type) {
      return Optional.ofNullable(messaging.receiveSelectedAndConvert(selector, type));
    }

    @Override
    public Optional<Message<?>> sendAndReceive(Message<?> request) {
      return Optional.ofNullable(messaging.sendAndReceive(processed(request)));
    }

    @Override
    public <T> Optional<T> sendAndReceive(Object request, Class<T> type) {
      return Optional.ofNullable(messaging.convertSendAndReceive(request, type, processor));
    }

    @Override
    public <T> Optional<T> sendAndReceive(
        Object request, Map<String, Object> headers, Class<T> type) {
      return Optional.ofNullable(
          messaging.convertSendAndReceive(request, headers, type, processor));
    }
  }
}
