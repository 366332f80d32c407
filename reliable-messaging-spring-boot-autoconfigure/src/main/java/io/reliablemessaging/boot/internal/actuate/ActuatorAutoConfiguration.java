package io.reliablemessaging.boot.internal.actuate;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.ShardSet;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;

/** The queues endpoint, the health indicator and the meters, each where its library is present. */
@AutoConfiguration(after = QueueAdminAutoConfiguration.class)
@ConditionalOnBean(QueueAdmin.class)
public final class ActuatorAutoConfiguration {

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  @ConditionalOnWebApplication
  @ConditionalOnAvailableEndpoint(endpoint = QueuesEndpoint.class, exposure = EndpointExposure.WEB)
  @EnableConfigurationProperties(QueuesEndpointProperties.class)
  @ImportRuntimeHints(QueuesEndpointHints.class)
  static class WithEndpoint {

    @Bean
    QueuesEndpoint rmQueuesEndpoint(
        QueueAdmin admin, QueuesEndpointProperties properties, EndpointAccessResolver access) {
      return new QueuesEndpoint(
          admin, properties, access.accessFor(EndpointId.of(QueuesEndpoint.ID), Access.READ_ONLY));
    }

    @Bean
    ActionParameters rmActionParameters() {
      return new ActionParameters();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  @ConditionalOnEnabledHealthIndicator("queues")
  static class WithHealth {

    @Bean
    @ConditionalOnMissingBean(name = "queuesHealthIndicator")
    HealthIndicator queuesHealthIndicator(QueueAdmin admin) {
      return new QueuesHealthIndicator(admin);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  @ConditionalOnBean(ReliableMessagingConnectionFactory.class)
  static class WithMetrics {

    @Bean
    MeterBinder rmQueueMeters(ReliableMessagingConnectionFactory factory) {
      return Engines.shardsOf(factory) instanceof ShardSet shards
          ? new ShardMeters(shards)
          : new QueueMeters(Engines.of(factory), factory.getQueueAdmin());
    }
  }
}
