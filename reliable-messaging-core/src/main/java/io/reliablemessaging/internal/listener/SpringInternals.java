package io.reliablemessaging.internal.listener;

import jakarta.jms.Session;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jms.config.AbstractJmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerContainerFactory;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.AbstractPollingMessageListenerContainer;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import org.springframework.jms.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.util.ReflectionUtils;

/**
 * The settings for which Spring has a setter and no getter. They are read at start-up, from private
 * fields, so a Spring upgrade must be checked against the callers of {@link #field}.
 */
public final class SpringInternals {

  /** The classes of Spring Integration that hold a container, and the field that leads to it. */
  public static final Map<String, String> INTEGRATION =
      Map.of(
          "org.springframework.integration.jms.inbound.JmsMessageDrivenEndpoint",
              "listenerContainer",
          "org.springframework.integration.jms.inbound.JmsInboundGateway", "endpoint",
          "org.springframework.integration.jms.channel.SubscribableJmsChannel", "container");

  private SpringInternals() {}

  /** The container inside one of Spring Integration's beans, which need not be a bean itself. */
  static @Nullable AbstractMessageListenerContainer integrationContainer(Object bean) {
    for (Class<?> type = bean.getClass(); type != null; type = type.getSuperclass()) {
      String name = INTEGRATION.get(type.getName());
      Object held =
          name == null || ReflectionUtils.findField(type, name) == null ? null : field(bean, name);
      if (held != null) {
        return held instanceof AbstractMessageListenerContainer container
            ? container
            : integrationContainer(held);
      }
    }
    return null;
  }

  /** A container looks the same whether its factory chose Spring's default mode or none. */
  static boolean isSet(JmsListenerContainerFactory<?> factory, String setting) {
    return factory instanceof AbstractJmsListenerContainerFactory
        && field(factory, setting) != null;
  }

  /** On a container, AUTO_ACKNOWLEDGE cannot be told from no choice. */
  static boolean choseSessionMode(AbstractMessageListenerContainer container) {
    return container.getSessionAcknowledgeMode() != Session.AUTO_ACKNOWLEDGE
        || (container instanceof AbstractPollingMessageListenerContainer
            && Boolean.TRUE.equals(field(container, "sessionTransactedCalled")));
  }

  static boolean hasSeveralConsumers(AbstractMessageListenerContainer container) {
    return container instanceof DefaultMessageListenerContainer polling
        ? polling.getMaxConcurrentConsumers() > 1
        : container instanceof SimpleMessageListenerContainer
            && !Integer.valueOf(1).equals(field(container, "concurrentConsumers"));
  }

  /** Returns whether the container had an executor. */
  static boolean removeExecutor(SimpleMessageListenerContainer container) {
    boolean had = field(container, "taskExecutor") != null;
    new DirectFieldAccessor(container).setPropertyValue("taskExecutor", null);
    return had;
  }

  static TransactionDefinition transactionDefinition(AbstractMessageListenerContainer container) {
    return (TransactionDefinition)
        Objects.requireNonNull(field(container, "transactionDefinition"));
  }

  static long receiveTimeout(AbstractPollingMessageListenerContainer container) {
    return (Long) Objects.requireNonNull(field(container, "receiveTimeout"));
  }

  static @Nullable PlatformTransactionManager transactionManager(
      AbstractMessageListenerContainer container) {
    return container instanceof AbstractPollingMessageListenerContainer
        ? (PlatformTransactionManager) field(container, "transactionManager")
        : null;
  }

  static InvocableHandlerMethod handlerMethod(MessagingMessageListenerAdapter adapter) {
    return (InvocableHandlerMethod) Objects.requireNonNull(field(adapter, "handlerMethod"));
  }

  public static @Nullable Object field(Object target, String name) {
    return new DirectFieldAccessor(target).getPropertyValue(name);
  }
}
