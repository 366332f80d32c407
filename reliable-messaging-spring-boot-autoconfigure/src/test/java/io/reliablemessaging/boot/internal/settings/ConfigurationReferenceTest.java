package io.reliablemessaging.boot.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ScheduleSettings;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.util.ClassUtils;

/** Keeps the settings classes, the IDE metadata and docs/configuration.md in step. */
class ConfigurationReferenceTest {

  private static final String DEFAULTS = "rm.defaults.";

  private static final List<Property> metadata = new ArrayList<>();

  private record Property(String name, String type, String defaultValue, String description) {}

  @BeforeAll
  static void readMetadata() throws IOException {
    String json =
        Files.readString(Path.of("src/main/resources/META-INF/spring-configuration-metadata.json"));
    for (Object item :
        (List<?>) JsonParserFactory.getJsonParser().parseMap(json).get("properties")) {
      Map<?, ?> property = (Map<?, ?>) item;
      Object value = property.get("defaultValue");
      metadata.add(
          new Property(
              (String) property.get("name"),
              (String) property.get("type"),
              value == null ? "" : value.toString(),
              (String) property.get("description")));
    }
    metadata.removeIf(property -> !property.name().startsWith("rm."));
  }

  @Test
  void metadataHasEveryKeyWithItsType() {
    Stream<String> keys =
        Setting.OF_NODE.stream()
            .map(
                key ->
                    "rm."
                        + key.key()
                        + " "
                        + ClassUtils.resolvePrimitiveIfNecessary(key.type()).getName());
    Stream<String> maps =
        Stream.of("queues", "topics", "schedules").map(map -> "rm." + map + " java.util.Map");
    assertThat(metadata)
        .map(property -> property.name() + " " + property.type().replaceFirst("<.*", ""))
        .containsExactlyInAnyOrderElementsOf(Stream.concat(keys, maps).toList());
  }

  @Test
  void statedDefaultsAreTheRealOnes() {
    MockEnvironment stated = new MockEnvironment();
    metadata.forEach(property -> stated.setProperty(property.name(), property.defaultValue()));
    ReliableMessagingSettings spelledOut = read(stated);
    ReliableMessagingSettings untouched = new ReliableMessagingSettings();
    assertThat(spelledOut)
        .usingRecursiveComparison()
        .ignoringFields("defaults")
        .isEqualTo(untouched);
    assertThat(new QueuePolicies(spelledOut).resolve("q", Map.of()))
        .isEqualTo(new QueuePolicies(untouched).resolve("q", Map.of()));
  }

  @Test
  void referenceHasOneRowForEachKey() throws IOException {
    List<String> lines = Files.readAllLines(Path.of("../docs/configuration.md"));
    List<String> tables =
        lines.subList(
            lines.indexOf("## Node settings"), lines.indexOf("### What each kind allows"));
    assertThat(tables)
        .filteredOn(line -> line.startsWith("| `"))
        .map(line -> line.replaceFirst(" (yes)? \\|$", " ").replaceFirst(" \\| ?$", ""))
        .containsExactlyInAnyOrderElementsOf(
            metadata.stream().map(ConfigurationReferenceTest::row).toList());
  }

  @Test
  void referenceHasEachScheduleSettingWithItsDefault() throws IOException {
    List<String> lines = Files.readAllLines(Path.of("../docs/configuration.md"));
    Map<String, String> stated = new HashMap<>();
    lines
        .subList(lines.indexOf("## Schedule settings"), lines.indexOf("## Spelling names"))
        .stream()
        .filter(line -> line.startsWith("| `"))
        .map(line -> line.replace("`", "").split("\\|", -1))
        .forEach(cells -> stated.put(cells[1].strip(), cells[2].strip()));
    assertThat(stated).containsOnlyKeys(Setting.OF_SCHEDULE.stream().map(Setting::key).toList());

    stated.putAll(Map.of("queue", "reports", "cron", "@daily"));
    MockEnvironment environment = new MockEnvironment();
    stated.forEach((key, value) -> environment.setProperty("rm.schedules.a." + key, value));
    assertThat(read(environment).schedule("a"))
        .usingRecursiveComparison()
        .ignoringFields("queue", "cron")
        .isEqualTo(new ScheduleSettings());
  }

  private static String row(Property property) {
    String value = property.defaultValue().isEmpty() ? "" : "`" + property.defaultValue() + "`";
    return "| `%s` | %s | %s"
        .formatted(property.name().replace(DEFAULTS, ""), value, property.description());
  }

  private static ReliableMessagingSettings read(MockEnvironment environment) {
    return SettingsReader.read(environment, new DefaultListableBeanFactory());
  }
}
