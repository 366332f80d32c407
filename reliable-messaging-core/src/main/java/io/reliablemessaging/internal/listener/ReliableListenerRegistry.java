package io.reliablemessaging.internal.listener;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.jms.config.JmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpoint;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.MessageListenerContainer;

/**
 * Spring's registry of listener containers, which also sets up those that the application's own
 * factories make. It is the one place that sees a container with its endpoint before it starts.
 */
public class ReliableListenerRegistry extends JmsListenerEndpointRegistry {

  private final BeanFactory beans;

  ReliableListenerRegistry(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  protected MessageListenerContainer createListenerContainer(
      JmsListenerEndpoint endpoint, JmsListenerContainerFactory<?> factory) {
    return super.createListenerContainer(
        endpoint,
        same -> {
          MessageListenerContainer container = factory.createListenerContainer(same);
          new ListenerSetup(beans).apply(container, same, factory);
          return container;
        });
  }

  @Override
  public void destroy() {
    for (MessageListenerContainer container : getListenerContainers()) {
      if (container instanceof AbstractMessageListenerContainer standard) {
        GuardedListener.prepareShutdown(standard);
      }
    }
    super.destroy();
  }
}
