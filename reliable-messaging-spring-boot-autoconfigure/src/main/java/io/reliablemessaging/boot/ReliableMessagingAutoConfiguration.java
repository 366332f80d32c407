package io.reliablemessaging.boot;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.boot.settings.SettingsReader;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.env.ConfigurableEnvironment;

/** Reads the settings. */
@AutoConfiguration(before = JmsAutoConfiguration.class)
@Conditional(OnEnabledCondition.class)
public final class ReliableMessagingAutoConfiguration {

  @Bean
  ReliableMessagingSettings rmSettings(
      ConfigurableEnvironment environment, ListableBeanFactory beans) {
    return SettingsReader.read(environment, beans);
  }
}
