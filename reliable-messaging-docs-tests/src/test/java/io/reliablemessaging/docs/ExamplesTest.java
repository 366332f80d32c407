package io.reliablemessaging.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.reliablemessaging.boot.internal.settings.SettingsReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.mock.env.MockEnvironment;
import tools.jackson.databind.json.JsonMapper;

/** Finds every example of the README and the recipes, so that a new one cannot go unchecked. */
class ExamplesTest {

  @ParameterizedTest
  @MethodSource("withJava")
  void theJavaCompiles(Page section, @TempDir Path directory) {
    assertThatNoException().isThrownBy(() -> new Example(section, directory).close());
  }

  @ParameterizedTest
  @MethodSource("withYaml")
  void theYamlHasValidSettings(Page section) throws IOException {
    byte[] yaml = section.code("yaml").getBytes(StandardCharsets.UTF_8);
    var source =
        (EnumerablePropertySource<?>)
            new YamlPropertySourceLoader().load("example", new ByteArrayResource(yaml)).get(0);
    MockEnvironment environment = new MockEnvironment();
    environment.getPropertySources().addFirst(source);

    assertThatNoException()
        .isThrownBy(() -> SettingsReader.read(environment, new DefaultListableBeanFactory()));
    assertThat(Stream.of(source.getPropertyNames()).filter(key -> !key.startsWith("rm.")))
        .isSubsetOf(keysOfSpringBoot());
  }

  static Stream<Page> withJava() {
    return sections().filter(section -> !section.blocks("java").isEmpty());
  }

  static Stream<Page> withYaml() {
    return sections().filter(section -> !section.blocks("yaml").isEmpty());
  }

  private static Stream<Page> sections() {
    return Stream.of("README.md", "docs/recipes.md")
        .flatMap(path -> Page.read(path).sections().stream());
  }

  private static List<String> keysOfSpringBoot() throws IOException {
    List<String> keys = new ArrayList<>();
    for (Resource metadata :
        new PathMatchingResourcePatternResolver()
            .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
      JsonMapper.shared()
          .readTree(metadata.getContentAsByteArray())
          .path("properties")
          .forEach(property -> keys.add(property.path("name").asString()));
    }
    return keys;
  }
}
