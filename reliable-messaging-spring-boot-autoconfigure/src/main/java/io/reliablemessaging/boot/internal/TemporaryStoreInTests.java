package io.reliablemessaging.boot.internal;

import java.util.List;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;

/**
 * Gives each test context a store of its own, unless rm.store.temporary says otherwise. Only
 * Spring's test framework loads this class.
 */
record TemporaryStoreInTests() implements ContextCustomizerFactory, ContextCustomizer {

  @Override
  public ContextCustomizer createContextCustomizer(
      Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
    // All instances are equal, so contexts stay cacheable.
    return this;
  }

  @Override
  public void customizeContext(
      ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
    context
        .getEnvironment()
        .getPropertySources()
        .addLast(new MapPropertySource("rmTestDefaults", Map.of("rm.store.temporary", true)));
  }
}
