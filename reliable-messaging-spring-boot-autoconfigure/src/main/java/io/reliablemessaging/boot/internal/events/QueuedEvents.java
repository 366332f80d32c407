package io.reliablemessaging.boot.internal.events;

import java.util.List;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.annotation.JmsListenerConfigurer;
import org.springframework.jms.config.JmsListenerContainerFactory;
import org.springframework.jms.config.JmsListenerEndpointRegistrar;
import org.springframework.messaging.handler.annotation.support.DefaultMessageHandlerMethodFactory;

/** Connects a context's events to their queues, and gives the listeners their containers. */
public final class QueuedEvents implements BeanFactoryPostProcessor, JmsListenerConfigurer {

  private final ConfigurableApplicationContext context;
  private final EventSends sends;

  public QueuedEvents(ConfigurableApplicationContext context) {
    this.context = context;
    this.sends = new EventSends(context.getBeanFactory());
  }

  /** The queues of the event listeners, found without creating a bean. */
  public static List<String> queueNames(ConfigurableListableBeanFactory beans) {
    return ListenerMethod.findAll(beans).stream().map(ListenerMethod::queue).toList();
  }

  /** As a bean, the listener would miss what is published after its turn to be destroyed. */
  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    context.addApplicationListener(sends);
  }

  @Override
  public void configureJmsListeners(JmsListenerEndpointRegistrar registrar) {
    List<EventRoute> routes = sends.start();
    if (routes.isEmpty()) {
      return;
    }
    ConfigurableListableBeanFactory beans = context.getBeanFactory();
    var methods = new DefaultMessageHandlerMethodFactory();
    methods.setBeanFactory(beans);
    methods.afterPropertiesSet();
    JmsListenerContainerFactory<?> containers =
        beans.getBean("rmListenerContainerFactory", JmsListenerContainerFactory.class);
    for (EventRoute route : routes) {
      registrar.registerEndpoint(new EventEndpoint(route, methods, beans), containers);
    }
  }
}
