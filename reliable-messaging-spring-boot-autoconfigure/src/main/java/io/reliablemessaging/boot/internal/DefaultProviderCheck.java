package io.reliablemessaging.boot.internal;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.listener.Provider;
import jakarta.jms.ConnectionFactory;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Stops start-up beside another JMS provider unless rm.primary says which is the default. A bean's
 * definition does not tell a wrapper of our factory from a wrapper of a broker's, so each factory
 * is looked at as it is made, before anything can send through it.
 */
final class DefaultProviderCheck implements BeanPostProcessor, SmartInitializingSingleton {

  private static final Log log = LogFactory.getLog(DefaultProviderCheck.class);

  private final String primary;
  private final ConfigurableListableBeanFactory beans;
  private final Set<String> seen = new ConcurrentSkipListSet<>();
  private final Set<String> others = new ConcurrentSkipListSet<>();

  /** {@code primary} is true, false or empty: what it was when the beans were defined. */
  DefaultProviderCheck(String primary, BeanFactory beans) {
    this.primary = primary;
    this.beans = (ConfigurableListableBeanFactory) beans;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof ConnectionFactory factory
        && beans.containsBeanDefinition(name)
        && DefaultBeans.isCandidate(beans.getBeanDefinition(name))
        && !name.equals(DefaultBeans.FACTORY)) {
      check(name, factory);
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    // Lazy beans, and those that were registered ready-made.
    for (String name : DefaultBeans.rivals(beans, ConnectionFactory.class, DefaultBeans.FACTORY)) {
      if (beans.isSingleton(name) && beans.getBean(name) instanceof ConnectionFactory factory) {
        check(name, factory);
      }
    }
    if (!others.isEmpty()) {
      log.info(
          primary.equals("true")
              ? "The default JMS provider is Reliable Messaging, and not that of %s (rm.primary=true)"
                  .formatted(others)
              : "The default JMS provider is that of %s, and not Reliable Messaging (rm.primary=false)"
                  .formatted(others));
    }
  }

  private void check(String name, ConnectionFactory factory) {
    if (!seen.add(name) || Provider.of(factory).ours()) {
      return;
    }
    String other = "'%s' (%s)".formatted(name, Engines.unwrapped(factory).getClass().getName());
    if (primary.isEmpty()) {
      seen.remove(name);
      throw new ConfigurationException(
          "The ConnectionFactory %s is another JMS provider's, and rm.primary does not say which provider templates and listeners use by default."
              .formatted(other),
          "Set rm.primary=true for Reliable Messaging, or rm.primary=false for the other, whose"
              + " sends do not join database transactions. With ahead-of-time processing, set it"
              + " at build time.");
    }
    others.add(other);
  }
}
