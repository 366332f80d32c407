package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.QueueAdmin;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** Adds the {@code queues} health indicator. */
@AutoConfiguration(after = QueueAdminAutoConfiguration.class)
@ConditionalOnClass(HealthIndicator.class)
@ConditionalOnBean(QueueAdmin.class)
@ConditionalOnEnabledHealthIndicator("queues")
public final class QueuesHealthAutoConfiguration {

  @Bean
  @ConditionalOnMissingBean(name = "queuesHealthIndicator")
  HealthIndicator queuesHealthIndicator(QueueAdmin admin) {
    return new QueuesHealthIndicator(admin);
  }
}
