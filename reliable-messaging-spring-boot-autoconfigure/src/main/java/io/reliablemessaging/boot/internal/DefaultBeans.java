package io.reliablemessaging.boot.internal;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.boot.internal.settings.SettingsReader;
import jakarta.jms.ConnectionFactory;
import java.util.Arrays;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionBuilder;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.jms.core.JmsOperations;

/**
 * Decides whose connection factory and template an application gets when it names none. Runs after
 * the brokers' auto-configurations and before Boot's JMS one, whose conditions see the result.
 */
public final class DefaultBeans implements ImportBeanDefinitionRegistrar {

  public static final String FACTORY = "rmConnectionFactory";
  public static final String TEMPLATE = "rmJmsTemplate";

  private static final String USUAL_FACTORY = "jmsConnectionFactory";
  private static final String USUAL_TEMPLATE = "jmsTemplate";
  private static final String BROKER_FACTORY = "brokerConnectionFactory";

  private final ConfigurableListableBeanFactory beans;
  private final Environment environment;

  DefaultBeans(BeanFactory beans, Environment environment) {
    this.beans = (ConfigurableListableBeanFactory) beans;
    this.environment = environment;
  }

  static boolean isDefaultProvider(ConfigurableListableBeanFactory beans, Environment environment) {
    return SettingsReader.flag(environment, "rm.primary", false)
        || rivals(beans, ConnectionFactory.class, FACTORY).isEmpty();
  }

  @Override
  public void registerBeanDefinitions(
      AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
    if (!registry.containsBeanDefinition(FACTORY)) {
      // A parent context has the provider, and has decided.
      return;
    }
    boolean isDefault = isDefaultProvider(beans, environment);
    registerCheck(registry);
    nameBroker(registry, isDefault);
    if (isDefault) {
      makeFactoryPrimary(registry);
    } else {
      registry.getBeanDefinition(FACTORY).setFallback(true);
    }
    if (isDefault && rivals(beans, JmsOperations.class, TEMPLATE).isEmpty()) {
      aliasIfFree(registry, TEMPLATE, USUAL_TEMPLATE);
    } else {
      // A fallback would still stop Boot from making the broker's template.
      ((AbstractBeanDefinition) registry.getBeanDefinition(TEMPLATE)).setDefaultCandidate(false);
    }
  }

  /** The check gets the value that rm.primary has now: ahead-of-time processing freezes it here. */
  private void registerCheck(BeanDefinitionRegistry registry) {
    String primary =
        SettingsReader.isSet(environment, "rm.primary")
            ? String.valueOf(SettingsReader.flag(environment, "rm.primary", false))
            : "";
    registry.registerBeanDefinition(
        "rmDefaultProviderCheck",
        BeanDefinitionBuilder.rootBeanDefinition(DefaultProviderCheck.class)
            .addConstructorArgValue(primary)
            .setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR)
            .setRole(BeanDefinition.ROLE_INFRASTRUCTURE)
            .setLazyInit(false)
            .getBeanDefinition());
  }

  /** Gives the factory of a broker's starter a name that it keeps whatever rm.primary says. */
  private static void nameBroker(BeanDefinitionRegistry registry, boolean giveUpUsualName) {
    if (!registry.containsBeanDefinition(USUAL_FACTORY)
        || registry.isBeanNameInUse(BROKER_FACTORY)) {
      return;
    }
    BeanDefinition broker = registry.getBeanDefinition(USUAL_FACTORY);
    String configuration = broker.getFactoryBeanName();
    if (giveUpUsualName
        && configuration != null
        && configuration.startsWith("org.springframework.boot.")) {
      // An XA broker's starter marks its own factory as primary.
      broker.setPrimary(false);
      registry.removeBeanDefinition(USUAL_FACTORY);
      registry.registerBeanDefinition(BROKER_FACTORY, broker);
    } else {
      registry.registerAlias(USUAL_FACTORY, BROKER_FACTORY);
    }
  }

  private void makeFactoryPrimary(BeanDefinitionRegistry registry) {
    for (String rival : rivals(beans, ConnectionFactory.class, FACTORY)) {
      if (registry.containsBeanDefinition(rival) && registry.getBeanDefinition(rival).isPrimary()) {
        throw new ConfigurationException(
            "rm.primary is true, but the ConnectionFactory '" + rival + "' is @Primary too.",
            "Remove that annotation, or set rm.primary=false.");
      }
    }
    registry.getBeanDefinition(FACTORY).setPrimary(true);
    aliasIfFree(registry, FACTORY, USUAL_FACTORY);
  }

  private static void aliasIfFree(BeanDefinitionRegistry registry, String name, String alias) {
    if (!registry.isBeanNameInUse(alias)) {
      registry.registerAlias(name, alias);
    }
  }

  /** The other beans that an unqualified injection point of the type could get. */
  static List<String> rivals(ConfigurableListableBeanFactory beans, Class<?> type, String ours) {
    return Arrays.stream(beans.getBeanNamesForType(type, true, false))
        .filter(name -> !name.equals(ours))
        .filter(
            name ->
                !beans.containsBeanDefinition(name) || isCandidate(beans.getBeanDefinition(name)))
        .toList();
  }

  static boolean isCandidate(BeanDefinition definition) {
    return definition.isAutowireCandidate()
        && (!(definition instanceof AbstractBeanDefinition bean) || bean.isDefaultCandidate());
  }
}
