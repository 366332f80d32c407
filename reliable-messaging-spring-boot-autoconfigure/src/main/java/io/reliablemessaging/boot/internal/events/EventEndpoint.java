package io.reliablemessaging.boot.internal.events;

import io.reliablemessaging.ConfigurationException;
import java.lang.reflect.Method;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.jms.config.MethodJmsListenerEndpoint;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.MessageListenerContainer;
import org.springframework.jms.support.destination.DynamicDestinationResolver;
import org.springframework.messaging.handler.annotation.support.MessageHandlerMethodFactory;

/** An event listener as the {@code @JmsListener} that it would be on its queue. */
final class EventEndpoint extends MethodJmsListenerEndpoint {

  private final EventReader reader;

  EventEndpoint(
      EventRoute route,
      MessageHandlerMethodFactory methods,
      ConfigurableListableBeanFactory beans) {
    ListenerMethod listener = route.listener;
    Object bean = beans.getBean(listener.beanName());
    this.reader = route.reader;
    setId(listener.queue());
    setDestination(listener.queue());
    setBean(bean);
    setMethod(invocable(listener, bean));
    setMostSpecificMethod(listener.method());
    setMessageHandlerMethodFactory(methods);
    setBeanFactory(beans);
    String concurrency = beans.resolveEmbeddedValue(listener.annotation().concurrency());
    if (concurrency != null && !concurrency.isEmpty()) {
      setConcurrency(concurrency);
    }
  }

  private static Method invocable(ListenerMethod listener, Object bean) {
    try {
      return AopUtils.selectInvocableMethod(listener.method(), bean.getClass());
    } catch (IllegalStateException e) {
      throw new ConfigurationException(
          "The event listener " + listener.name() + " cannot be called through its bean's proxy.",
          "Do not make it private. If the proxy is by interface, declare the method there.",
          e);
    }
  }

  /** What the application has chosen for its JMS listeners must not lead away from the queue. */
  @Override
  public void setupListenerContainer(MessageListenerContainer created) {
    var container = (AbstractMessageListenerContainer) created;
    container.setPubSubDomain(false);
    container.setSubscriptionDurable(false);
    container.setSubscriptionShared(false);
    container.setDestinationResolver(new DynamicDestinationResolver());
    container.setMessageConverter(reader);
    super.setupListenerContainer(container);
  }
}
