package io.reliablemessaging.listener;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Sets up the listener containers that are beans, which no factory or registry sees. The
 * auto-configuration registers it by name.
 */
class ContainerBeans implements DestructionAwareBeanPostProcessor, SmartInitializingSingleton {

  /** It holds a container that need not be a bean. Spring Integration is not a dependency. */
  private static final String INTEGRATION_PACKAGE = "org.springframework.integration.jms.";

  private final BeanFactory beans;

  /** Another bean may give a container its listener after the container is initialized. */
  private final Map<AbstractMessageListenerContainer, String> starting = new ConcurrentHashMap<>();

  private volatile boolean started;

  ContainerBeans(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    AbstractMessageListenerContainer container = containerOf(bean);
    if (container != null && new ListenerSetup(beans).apply(container, name) && !started) {
      starting.putIfAbsent(container, name);
    }
    return bean;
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
    Method getter =
        bean.getClass().getName().startsWith(INTEGRATION_PACKAGE)
            ? ClassUtils.getMethodIfAvailable(bean.getClass(), "getListenerContainer")
            : null;
    Object candidate = getter == null ? bean : ReflectionUtils.invokeMethod(getter, bean);
    return candidate instanceof AbstractMessageListenerContainer container ? container : null;
  }
}
