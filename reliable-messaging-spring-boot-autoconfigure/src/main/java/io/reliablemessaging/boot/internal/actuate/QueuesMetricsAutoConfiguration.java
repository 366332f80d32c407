package io.reliablemessaging.boot.internal.actuate;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import io.reliablemessaging.internal.engine.Engines;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** Adds the {@code rm.*} meters. */
@AutoConfiguration(after = ReliableMessagingAutoConfiguration.class)
@ConditionalOnClass(MeterBinder.class)
@ConditionalOnBean(ReliableMessagingConnectionFactory.class)
public final class QueuesMetricsAutoConfiguration {

  @Bean
  QueueMeters rmQueueMeters(ReliableMessagingConnectionFactory factory) {
    return new QueueMeters(Engines.of(factory), factory.getQueueAdmin());
  }
}
