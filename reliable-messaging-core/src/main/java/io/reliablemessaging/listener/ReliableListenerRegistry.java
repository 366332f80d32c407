package io.reliablemessaging.listener;

import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.jms.config.JmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpoint;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.MessageListenerContainer;

/**
 * Spring's registry of listener containers, which also sets up those that the application's own
 * factories make. It is the one place that sees a container with its endpoint before it starts.
 */
@ImportRuntimeHints(SpringInternals.class)
public class ReliableListenerRegistry extends JmsListenerEndpointRegistry {

  private final ListenerSetup setup;

  public ReliableListenerRegistry(ListenerSetup setup) {
    this.setup = setup;
  }

  @Override
  protected MessageListenerContainer createListenerContainer(
      JmsListenerEndpoint endpoint, JmsListenerContainerFactory<?> factory) {
    return super.createListenerContainer(
        endpoint,
        same -> {
          MessageListenerContainer container = factory.createListenerContainer(same);
          setup.apply(container, same, factory);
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
