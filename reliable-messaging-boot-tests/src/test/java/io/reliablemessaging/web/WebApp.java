package io.reliablemessaging.web;

import io.reliablemessaging.testing.Unchecked;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.activemq.autoconfigure.ActiveMQAutoConfiguration;
import org.springframework.boot.artemis.autoconfigure.ArtemisAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.metrics.DataSourcePoolMetricsAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsTemplate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An application on a loopback port and a temporary store, and a client of its actuator. */
final class WebApp implements AutoCloseable {

  /** A property that turns Spring Security on. It is off otherwise. */
  static final String SECURED = "spring.autoconfigure.exclude=";

  private final ConfigurableApplicationContext context;
  private final HttpClient client =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .cookieHandler(new CookieManager())
          .build();

  /**
   * Leaves out the brokers and database tools that other tests put on the class path. With Tomcat
   * there too, WebFlux runs on Netty only if it is left no choice.
   */
  @EnableAutoConfiguration(
      exclude = {
        ActiveMQAutoConfiguration.class,
        ArtemisAutoConfiguration.class,
        DataSourceAutoConfiguration.class,
        DataSourcePoolMetricsAutoConfiguration.class,
        FlywayAutoConfiguration.class,
        LiquibaseAutoConfiguration.class
      },
      excludeName = {
        "org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration",
        "org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatReactiveManagementContextAutoConfiguration"
      })
  static class Bare {}

  record Answer(int status, HttpHeaders headers, String text) {

    JsonNode json() {
      return JsonMapper.shared().readTree(text);
    }

    String header(String name) {
      return headers.firstValue(name).orElse(null);
    }
  }

  WebApp(WebApplicationType stack, List<Class<?>> beans, String... properties) {
    context =
        new SpringApplicationBuilder(Bare.class)
            .sources(beans.toArray(Class<?>[]::new))
            .web(stack)
            .properties(
                "spring.main.banner-mode=off",
                "server.address=127.0.0.1",
                "server.port=0",
                "server.shutdown=immediate",
                "rm.store.temporary=true",
                "management.endpoints.web.exposure.include=queues",
                "spring.autoconfigure.exclude=" + securityConfigurations())
            .run(Stream.of(properties).map(property -> "--" + property).toArray(String[]::new));
  }

  private static String securityConfigurations() {
    return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
        .filter(name -> name.startsWith("org.springframework.boot.security."))
        .collect(Collectors.joining(","));
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  JmsTemplate jms() {
    return bean(JmsTemplate.class);
  }

  String url() {
    return "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
  }

  Answer get(String path, String... headers) {
    return call("GET", path, null, headers);
  }

  Answer post(String path, String json, String... headers) {
    return call("POST", path, json, headers);
  }

  /** The path follows {@code /actuator}. Headers are names and values in turn. */
  Answer call(String method, String path, String json, String... headers) {
    String port = context.getEnvironment().getProperty("local.management.port");
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator" + path))
            .method(method, json == null ? BodyPublishers.noBody() : BodyPublishers.ofString(json));
    if (json != null) {
      request.header("Content-Type", "application/json");
    }
    for (int i = 0; i < headers.length; i += 2) {
      request.setHeader(headers[i], headers[i + 1]);
    }
    HttpResponse<String> response =
        Unchecked.call(() -> client.send(request.build(), BodyHandlers.ofString()));
    return new Answer(response.statusCode(), response.headers(), response.body());
  }

  @Override
  public void close() {
    context.close();
  }
}
