package io.reliablemessaging.listener;

import io.reliablemessaging.internal.listener.ListenerSetup;
import io.reliablemessaging.internal.listener.ReliableListenerContainer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpoint;
import org.springframework.jms.listener.DefaultMessageListenerContainer;

/**
 * Spring's container factory, with containers that spend less time on each message and stop at
 * once. Its listeners have their guarantees with or without Spring Boot.
 */
public class ReliableListenerContainerFactory extends DefaultJmsListenerContainerFactory
    implements BeanFactoryAware {

  private @Nullable BeanFactory beans;

  @Override
  public void setBeanFactory(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  protected DefaultMessageListenerContainer createContainerInstance() {
    return new ReliableListenerContainer();
  }

  @Override
  public DefaultMessageListenerContainer createListenerContainer(JmsListenerEndpoint endpoint) {
    DefaultMessageListenerContainer container = super.createListenerContainer(endpoint);
    new ListenerSetup(beans).apply(container, endpoint, this);
    return container;
  }
}
