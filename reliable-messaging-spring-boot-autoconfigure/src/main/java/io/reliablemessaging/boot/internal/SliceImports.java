package io.reliablemessaging.boot.internal;

import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import io.reliablemessaging.boot.internal.listener.ListenerAutoConfiguration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationImportSelector;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.annotation.AnnotationAttributes;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.core.type.AnnotationMetadata;

/** Selects this module's auto-configurations, and those of Boot's that they work with. */
public final class SliceImports extends AutoConfigurationImportSelector {

  private static final String OURS =
      ReliableMessagingAutoConfiguration.class.getPackageName() + ".";

  private static final Set<String> BOOTS =
      Set.of(
          "org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration",
          "org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration",
          "org.springframework.boot.validation.autoconfigure.ValidationAutoConfiguration");

  @Override
  protected List<String> getCandidateConfigurations(
      AnnotationMetadata metadata, @Nullable AnnotationAttributes attributes) {
    return super.getCandidateConfigurations(metadata, attributes).stream()
        .filter(name -> name.startsWith(OURS) || BOOTS.contains(name))
        .toList();
  }

  @Override
  protected @Nullable AnnotationAttributes getAttributes(AnnotationMetadata metadata) {
    return null;
  }

  /** The application may exclude classes that are not among these. */
  @Override
  protected void handleInvalidExcludes(List<String> invalidExcludes) {}

  /**
   * Adds the rest where {@link ReliableMessagingAutoConfiguration} was imported by itself. A plain
   * import would come before that class's beans, which the rest look for. Spring reads a
   * configuration that is registered here after all others.
   */
  public static final class Completion implements ImportBeanDefinitionRegistrar {

    @Override
    public void registerBeanDefinitions(
        AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
      registry.registerBeanDefinition(Rest.class.getName(), new RootBeanDefinition(Rest.class));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(IsMissing.class)
  @Import(SliceImports.class)
  static class Rest {}

  /** With auto-configuration as a whole, the application's exclusions must hold. */
  static final class IsMissing implements ConfigurationCondition {

    @Override
    public ConfigurationPhase getConfigurationPhase() {
      return ConfigurationPhase.PARSE_CONFIGURATION;
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !context
          .getRegistry()
          .containsBeanDefinition(ListenerAutoConfiguration.class.getName());
    }
  }
}
