package io.reliablemessaging.boot.internal.listener;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.internal.listener.ReliableListenerRegistry;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.jms.config.JmsListenerConfigUtils;

/** Puts our listener registry in place of the one that {@code @EnableJms} always declares. */
final class RegistryReplacer implements BeanDefinitionRegistryPostProcessor {

  @Override
  public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry beans) {

    String name = JmsListenerConfigUtils.JMS_LISTENER_ENDPOINT_REGISTRY_BEAN_NAME;
    // Code generated ahead of time has registered ours already, with the way to construct it.
    if (beans.containsBeanDefinition(name)
        && !ReliableListenerRegistry.class
            .getName()
            .equals(beans.getBeanDefinition(name).getBeanClassName())) {
      beans.removeBeanDefinition(name);
      var registry = new RootBeanDefinition(ReliableListenerRegistry.class);
      // Listeners must end before the store closes, even if some bean asks for the registry first.
      registry.setDependsOn(
          BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
              (ListableBeanFactory) beans, ReliableMessagingConnectionFactory.class, true, false));
      beans.registerBeanDefinition(name, registry);
    }
  }
}
