package io.reliablemessaging.boot.internal;

import static org.springframework.aot.hint.MemberCategory.ACCESS_DECLARED_FIELDS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import com.zaxxer.hikari.HikariConfig;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.boot.internal.client.ClientPostProcessor;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.listener.SpringInternals;
import io.reliablemessaging.internal.policy.QueuePolicy;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jms.config.AbstractJmsListenerContainerFactory;
import org.springframework.jms.core.JmsMessagingTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.AbstractPollingMessageListenerContainer;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import org.springframework.jms.listener.adapter.MessageListenerAdapter;
import org.springframework.jms.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.jms.support.SimpleJmsHeaderMapper;
import org.springframework.jms.support.converter.MessagingMessageConverter;
import org.springframework.messaging.converter.GenericMessageConverter;
import org.springframework.messaging.handler.annotation.support.HeaderMethodArgumentResolver;
import org.springframework.messaging.handler.annotation.support.MessageMethodArgumentResolver;
import org.springframework.messaging.handler.annotation.support.PayloadMethodArgumentResolver;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;

/** Tells a native image what the provider reads by reflection or as a resource. */
public final class ReliableMessagingHints implements RuntimeHintsRegistrar {

  /** Their private fields are read or copied, and so are their superclasses'. */
  private static final List<Class<?>> OPENED =
      List.of(
          HikariConfig.class,
          AbstractJmsListenerContainerFactory.class,
          AbstractPollingMessageListenerContainer.class,
          SimpleMessageListenerContainer.class,
          MessagingMessageListenerAdapter.class,
          MessageListenerAdapter.class,
          JmsTemplate.class,
          JmsMessagingTemplate.class,
          MessagingMessageConverter.class,
          SimpleJmsHeaderMapper.class,
          InvocableHandlerMethod.class,
          PayloadMethodArgumentResolver.class,
          MessageMethodArgumentResolver.class,
          HeaderMethodArgumentResolver.class,
          GenericMessageConverter.class);

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    hints.resources().registerPattern("io/reliablemessaging/store/**/*.sql");
    hints.resources().registerPattern("io/reliablemessaging/internal/store/**/statements.sql");
    BindableRuntimeHintsRegistrar.forTypes(ReliableMessagingSettings.class).registerHints(hints);
    ReflectionHints reflection = hints.reflection();
    reflection.registerType(QueuePolicy.class, INVOKE_PUBLIC_METHODS);
    reflection.registerType(QueuePolicy.Retry.class, INVOKE_PUBLIC_METHODS);
    reflection.registerType(QueuePolicy.PerTenant.class, INVOKE_PUBLIC_METHODS);
    reflection.registerType(
        ConnectionHolder.class,
        type -> type.withMethod("isTransactionActive", List.of(), ExecutableMode.INVOKE));
    reflection.registerTypeIfPresent(classLoader, Engines.POOL, INVOKE_PUBLIC_METHODS);
    reflection.registerTypeIfPresent(
        classLoader, ClientPostProcessor.STOCK_CLIENT, ACCESS_DECLARED_FIELDS);
    for (String type : SpringInternals.INTEGRATION.keySet()) {
      reflection.registerTypeIfPresent(classLoader, type, ACCESS_DECLARED_FIELDS);
    }
    for (Class<?> leaf : OPENED) {
      for (Class<?> type = leaf; type != null; type = type.getSuperclass()) {
        reflection.registerType(type, ACCESS_DECLARED_FIELDS);
      }
    }
  }
}
