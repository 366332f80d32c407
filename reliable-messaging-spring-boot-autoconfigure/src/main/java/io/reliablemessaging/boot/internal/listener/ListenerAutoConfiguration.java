package io.reliablemessaging.boot.internal.listener;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import io.reliablemessaging.boot.internal.ConditionalOnDefaultProvider;
import io.reliablemessaging.internal.engine.ListenerDefaults;
import io.reliablemessaging.listener.JsonMessageConverter;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.jms.autoconfigure.DefaultJmsListenerContainerFactoryConfigurer;
import org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.util.ErrorHandler;

/** The listener container factories, and the guarantees for listeners of any other factory. */
@AutoConfiguration(
    after = ReliableMessagingAutoConfiguration.class,
    before = JmsAutoConfiguration.class)
@ConditionalOnBean(ReliableMessagingConnectionFactory.class)
@Import(JsonConfiguration.class)
public final class ListenerAutoConfiguration {

  @Bean
  static RegistryReplacer rmListenerRegistryReplacer() {
    return new RegistryReplacer();
  }

  @Bean
  static EagerListeners rmEagerListeners(ApplicationContext context) {
    return new EagerListeners(context);
  }

  @Bean
  ListenerDefaults rmListenerDefaults(
      @Qualifier(JsonConfiguration.CONVERTER) ObjectProvider<JsonMessageConverter> json,
      Environment environment) {
    return new ListenerDefaults(json.getIfAvailable(), Threading.VIRTUAL.isActive(environment));
  }

  /** Not a default candidate, so that injection by type still finds one factory. */
  @Bean(defaultCandidate = false)
  @ConditionalOnMissingBean(name = "rmListenerContainerFactory")
  ReliableListenerContainerFactory rmListenerContainerFactory(
      ReliableMessagingConnectionFactory connectionFactory,
      ObjectProvider<DefaultJmsListenerContainerFactoryConfigurer> configurer,
      ObjectProvider<ErrorHandler> errorHandler) {
    var factory = new ReliableListenerContainerFactory();
    factory.setConnectionFactory(connectionFactory);
    configurer.ifUnique(boot -> boot.configure(factory, connectionFactory));
    errorHandler.ifUnique(factory::setErrorHandler);
    return factory;
  }

  @Bean
  @ConditionalOnDefaultProvider
  @ConditionalOnMissingBean(name = "jmsListenerContainerFactory")
  ReliableListenerContainerFactory jmsListenerContainerFactory(
      ReliableMessagingConnectionFactory connectionFactory,
      ObjectProvider<DefaultJmsListenerContainerFactoryConfigurer> configurer,
      ObjectProvider<ErrorHandler> errorHandler) {
    return rmListenerContainerFactory(connectionFactory, configurer, errorHandler);
  }
}
