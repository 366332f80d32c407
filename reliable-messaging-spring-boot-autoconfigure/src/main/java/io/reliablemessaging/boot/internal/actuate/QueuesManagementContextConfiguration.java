package io.reliablemessaging.boot.internal.actuate;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication.Type;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.server.WebFilter;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** Puts the browser rules in the context that serves the endpoint, which may have its own port. */
@ManagementContextConfiguration(proxyBeanMethods = false)
@ConditionalOnBean({QueuesEndpoint.class, PathMappedEndpoints.class})
class QueuesManagementContextConfiguration {

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.SERVLET)
  @ConditionalOnClass(MappedInterceptor.class)
  static class Servlet {

    @Bean
    @Nullable MappedInterceptor rmServletBrowserRules(PathMappedEndpoints endpoints) {
      String paths = BrowserRules.pathPattern(endpoints);
      return paths == null
          ? null
          : new MappedInterceptor(new String[] {paths}, new ServletBrowserRules());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = Type.REACTIVE)
  static class Reactive {

    @Bean
    @Nullable WebFilter rmReactiveBrowserRules(PathMappedEndpoints endpoints) {
      String paths = BrowserRules.pathPattern(endpoints);
      return paths == null ? null : new ReactiveBrowserRules(paths);
    }
  }
}
