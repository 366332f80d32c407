package io.reliablemessaging.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.boot.internal.ConfigurationFailureAnalyzer;
import java.nio.file.Path;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ContextConsumer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.util.ClassUtils;

/** Applications that have the starter and nothing else unless a test adds it. */
final class Contexts {

  private Contexts() {}

  static ApplicationContextRunner starter(Path directory) {
    return starter().withPropertyValues("rm.store.directory=" + directory);
  }

  static ApplicationContextRunner starter() {
    Class<?>[] configurations =
        ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(
                name ->
                    name.startsWith("io.reliablemessaging.")
                        || name.endsWith(".JmsAutoConfiguration"))
            .map(name -> ClassUtils.resolveClassName(name, null))
            .toArray(Class<?>[]::new);
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(configurations))
        .withPropertyValues(
            "spring.main.cloud-platform=none", "spring.jms.template.receive-timeout=10s");
  }

  static ApplicationContextRunner withDatabase(Path directory, String... properties) {
    return starter()
        .withConfiguration(AutoConfigurations.of(DataSourceAutoConfiguration.class))
        .withPropertyValues(properties)
        .withPropertyValues("rm.store.directory=" + directory);
  }

  static void makeLazy(ConfigurableApplicationContext context) {
    context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
  }

  static JmsTemplate template(ApplicationContext context) {
    return context.getBean("rmJmsTemplate", JmsTemplate.class);
  }

  static void assertRoundTrip(ApplicationContext context) {
    template(context).convertAndSend("round-trip", "there and back");
    assertThat(template(context).receiveAndConvert("round-trip")).isEqualTo("there and back");
  }

  /** Checks the report that the user reads, which only a {@link ConfigurationException} gets. */
  static ContextConsumer<AssertableApplicationContext> failsSaying(String... parts) {
    return context -> {
      assertThat(context).hasFailed();
      FailureAnalysis report =
          new ConfigurationFailureAnalyzer().analyze(context.getStartupFailure());
      assertThat(report).as("report of %s", context.getStartupFailure()).isNotNull();
      assertThat(report.getAction()).isNotBlank();
      assertThat(report.getDescription() + " " + report.getAction()).contains(parts);
    };
  }
}
