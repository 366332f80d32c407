package io.reliablemessaging.boot.internal;

import io.reliablemessaging.ConfigurationException;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Stops Spring Boot 3 before its JMS beans clash with those of Boot 4 that the starter brings. It
 * may use only what both have.
 */
final class BootVersionCheck
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    check(SpringBootVersion.getVersion());
  }

  static void check(String version) {
    if (version.matches("[1-3]\\..*")) {
      throw new ConfigurationException(
          "Reliable Messaging requires Spring Boot 4, and this application runs on Spring Boot "
              + version
              + ".",
          "Upgrade the application to Spring Boot 4.0 or later, or remove the starter.");
    }
  }
}
