package io.reliablemessaging.docs;

import static org.mockito.Mockito.mock;

import io.reliablemessaging.QueueTester;
import io.reliablemessaging.docs.Surroundings.Mailer;
import io.reliablemessaging.docs.Surroundings.Tables;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.client.RestClient;

/** A section's Java as one bean, and its YAML as the settings, in an application on H2. */
final class Example implements AutoCloseable {

  private static final String IMPORTS =
      Stream.of(
              "io.reliablemessaging",
              "io.reliablemessaging.boot",
              "io.reliablemessaging.listener",
              "jakarta.jms",
              "jakarta.validation",
              "jakarta.validation.constraints",
              "java.time",
              "java.util",
              "javax.sql",
              "org.apache.camel.builder",
              "org.junit.jupiter.api",
              "org.springframework.batch.infrastructure.item.jms",
              "org.springframework.beans.factory.annotation",
              "org.springframework.boot.jdbc.test.autoconfigure",
              "org.springframework.context.annotation",
              "org.springframework.jdbc.datasource.lookup",
              "org.springframework.jms.annotation",
              "org.springframework.jms.core",
              "org.springframework.jms.support",
              "org.springframework.messaging.handler.annotation",
              "org.springframework.transaction.annotation",
              "org.springframework.web.client",
              "static org.assertj.core.api.Assertions",
              "tools.jackson.databind.json")
          .map(name -> "import " + name + ".*;")
          .collect(Collectors.joining());

  private final Project project;
  private final Class<?> type;
  private ApplicationContext context;

  @EnableAutoConfiguration
  static class Application {

    @Bean
    Tables tables(JdbcTemplate db, @Value("${tables.exist:false}") boolean exist) {
      if (!exist) {
        db.execute(Tables.SCHEMA);
      }
      return new Tables(db);
    }

    @Bean
    Mailer mailer() {
      return mock(Mailer.class);
    }

    @Bean
    RestClient restClient(@Value("${service.url:}") String url) {
      return RestClient.create(url);
    }
  }

  Example(Page section, Path directory) throws IOException, ClassNotFoundException {
    project = new Project(directory);
    project.write("application.yaml", section.code("yaml"));
    String source =
        "package example; %s public class Recipe extends %s {%s}"
            .formatted(IMPORTS, Surroundings.class.getName(), section.code("java"));
    type = project.compile("example.Recipe", source);
  }

  static Page recipe(String heading) {
    return Page.read("docs/recipes.md").section(heading);
  }

  Example start(String... properties) {
    return start(new SpringApplicationBuilder().properties(properties));
  }

  Example start(SpringApplicationBuilder application) {
    context =
        project.start(
            application
                .sources(Application.class, type)
                .web(WebApplicationType.NONE)
                .properties("rm.store.temporary=true"));
    return this;
  }

  /** The one class that the example declares. */
  Class<?> declaredClass() {
    return type.getDeclaredClasses()[0];
  }

  void call(String method, Object... arguments) {
    ReflectionTestUtils.invokeMethod(bean(type), method, arguments);
  }

  void awaitIdle() {
    bean(QueueTester.class).awaitIdle(Duration.ofMinutes(1));
  }

  <T> T bean(Class<T> beanType) {
    return context.getBean(beanType);
  }

  @Override
  public void close() throws IOException {
    project.close();
  }
}
