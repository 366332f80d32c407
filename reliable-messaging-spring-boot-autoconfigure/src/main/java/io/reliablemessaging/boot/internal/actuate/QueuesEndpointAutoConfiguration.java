package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.QueueAdmin;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ImportRuntimeHints;

/** Adds the queues endpoint where it is exposed. */
@AutoConfiguration(after = QueueAdminAutoConfiguration.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
@ConditionalOnWebApplication
@ConditionalOnBean(QueueAdmin.class)
@ConditionalOnAvailableEndpoint(endpoint = QueuesEndpoint.class, exposure = EndpointExposure.WEB)
@EnableConfigurationProperties(QueuesEndpointProperties.class)
@ImportRuntimeHints(QueuesEndpointHints.class)
public final class QueuesEndpointAutoConfiguration {

  @Bean
  QueuesEndpoint rmQueuesEndpoint(
      QueueAdmin admin, QueuesEndpointProperties properties, EndpointAccessResolver access) {
    return new QueuesEndpoint(
        admin, properties, access.accessFor(EndpointId.of(QueuesEndpoint.ID), Access.READ_ONLY));
  }

  @Bean
  UnknownParameters rmUnknownParameters() {
    return new UnknownParameters();
  }
}
