package io.reliablemessaging.internal.listener;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.jms.listener.AbstractMessageListenerContainer;

/** Sets up the listener containers that are beans, which no factory or registry sees. */
public class ContainerBeans
    implements DestructionAwareBeanPostProcessor, SmartInitializingSingleton {

  private final BeanFactory beans;

  /** Another bean may give a container its listener after the container is initialized. */
  private final Map<AbstractMessageListenerContainer, String> starting = new ConcurrentHashMap<>();

  private volatile boolean started;

  public ContainerBeans(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    AbstractMessageListenerContainer container = containerOf(bean);
    if (container != null) {
      if (new ListenerSetup(beans).apply(container, name) && !started) {
        starting.putIfAbsent(container, name);
      }
      if (container != bean) {
        // Spring Integration shuts a container down when it stops, before any bean is destroyed.
        GuardedListener.allowInterrupts(container);
      }
    }
    return bean;
  }

  /** The product of a FactoryBean gets only this callback. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    AbstractMessageListenerContainer container = containerOf(bean);
    return container == null || container.isRunning()
        ? bean
        : postProcessBeforeInitialization(bean, name);
  }

  @Override
  public void afterSingletonsInstantiated() {
    started = true;
    starting.forEach((container, name) -> new ListenerSetup(beans).apply(container, name));
    starting.clear();
  }

  @Override
  public boolean requiresDestruction(Object bean) {
    return containerOf(bean) != null;
  }

  @Override
  public void postProcessBeforeDestruction(Object bean, String name) {
    AbstractMessageListenerContainer container = containerOf(bean);
    if (container != null) {
      GuardedListener.prepareShutdown(container);
    }
  }

  private static @Nullable AbstractMessageListenerContainer containerOf(Object bean) {
    return bean instanceof AbstractMessageListenerContainer container
        ? container
        : SpringInternals.integrationContainer(bean);
  }
}
