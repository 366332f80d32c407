package io.reliablemessaging.boot.internal.listener;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import io.reliablemessaging.boot.internal.OnDefaultProviderCondition;
import io.reliablemessaging.boot.internal.client.ClientPostProcessor;
import io.reliablemessaging.boot.internal.events.QueuedEvents;
import io.reliablemessaging.internal.engine.ListenerDefaults;
import io.reliablemessaging.internal.listener.ContainerBeans;
import io.reliablemessaging.listener.JsonMessageConverter;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.jms.autoconfigure.DefaultJmsListenerContainerFactoryConfigurer;
import org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.util.ErrorHandler;
import tools.jackson.databind.json.JsonMapper;

/** The listener container factories, and the guarantees for listeners of any other factory. */
@AutoConfiguration(
    after = ReliableMessagingAutoConfiguration.class,
    before = JmsAutoConfiguration.class)
@ConditionalOnBean(ReliableMessagingConnectionFactory.class)
public final class ListenerAutoConfiguration {

  @Bean
  static RegistryReplacer rmListenerRegistryReplacer() {
    return new RegistryReplacer();
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ContainerBeans rmContainerBeans(BeanFactory beans) {
    return new ContainerBeans(beans);
  }

  @Bean
  static EagerListeners rmEagerListeners(ApplicationContext context) {
    return new EagerListeners(context);
  }

  @Bean
  static QueuedEvents rmQueuedEvents(ConfigurableApplicationContext context) {
    return new QueuedEvents(context);
  }

  @Bean
  ListenerDefaults rmListenerDefaults(
      @Qualifier(ClientPostProcessor.CONVERTER) ObjectProvider<JsonMessageConverter> json,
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
  @Conditional(OnDefaultProviderCondition.class)
  @ConditionalOnMissingBean(name = "jmsListenerContainerFactory")
  ReliableListenerContainerFactory jmsListenerContainerFactory(
      ReliableMessagingConnectionFactory connectionFactory,
      ObjectProvider<DefaultJmsListenerContainerFactoryConfigurer> configurer,
      ObjectProvider<ErrorHandler> errorHandler) {
    return rmListenerContainerFactory(connectionFactory, configurer, errorHandler);
  }

  /** Records as JSON, in an application that has no message converter of its own. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(JsonMapper.class)
  @ConditionalOnMissingBean(MessageConverter.class)
  static class JsonConfiguration {

    /** Not a default candidate, so that a broker's template and listeners do not pick it up. */
    @Bean(name = ClientPostProcessor.CONVERTER, defaultCandidate = false)
    JsonMessageConverter rmMessageConverter(ObjectProvider<JsonMapper> mapper) {
      return new JsonMessageConverter(() -> mapper.getIfUnique(JsonMapper::shared), true);
    }
  }
}
