package io.reliablemessaging.boot.internal.transfer;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.transfer.TransferEndpoint;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication.Type;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;

/**
 * Serves {@code POST /rm/transfer} when {@code rm.transfer.tokens} is set. It is a filter ahead of
 * Spring Security's, so the route's own tokens guard it and the application's rules stay as they
 * are.
 */
@AutoConfiguration(after = ReliableMessagingAutoConfiguration.class)
@ConditionalOnBean(ReliableMessagingConnectionFactory.class)
public final class TransferAutoConfiguration {

  /** After observation, and before the filters that read a body or ask for a login. */
  static final int ORDER = Ordered.HIGHEST_PRECEDENCE + 10;

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.SERVLET)
  static class OnServlets {

    /** Filters are made while the server starts, which is too early to open the store. */
    @Bean
    FilterRegistrationBean<ServletTransferFilter> rmTransferFilter(
        ObjectProvider<ReliableMessagingConnectionFactory> factory) {
      Supplier<TransferEndpoint> endpoint =
          SingletonSupplier.of(() -> Engines.shardsOf(factory.getObject()).transferEndpoint())
              ::obtain;
      var registration = new FilterRegistrationBean<>(new ServletTransferFilter(endpoint));
      registration.addUrlPatterns(TransferEndpoint.PATH + "/*");
      registration.setOrder(ORDER);

      return registration;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.REACTIVE)
  static class OnWebFlux {

    @Bean
    ReactiveTransferFilter rmTransferFilter(ReliableMessagingConnectionFactory factory) {
      return new ReactiveTransferFilter(Engines.shardsOf(factory).transferEndpoint());
    }
  }
}
