package io.reliablemessaging.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;

class ScriptsTest {

  private static final Pattern TABLE_OR_COLUMN =
      Pattern.compile("(?m)^CREATE TABLE (?:IF NOT EXISTS )?(\\w+)|^  (?!only_)([a-z_]+) +[a-z]");

  private static final Pattern CHANGE =
      Pattern.compile(
          "ALTER TABLE (\\w+)|ADD COLUMN (?:IF NOT EXISTS )?(\\w+)|(priority (?:RENAME )?TO \\w+)");

  @ParameterizedTest
  @ValueSource(strings = {"sqlite", "mysql", "h2"})
  void everySecondScriptMakesTheSameChanges(String dialect) throws IOException {
    assertThat(changedColumns(dialect))
        .contains("rm_message.turn", "rm_node.format", "rm_message.priority TO jms_priority")
        .containsExactlyInAnyOrderElementsOf(changedColumns("postgresql"));
    assertThat(updates(dialect)).hasSize(4).isEqualTo(updates("postgresql"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgresql", "sqlite", "mysql", "h2"})
  void aScriptStartsWithItsDescriptionAndAMigrationsStepsWithTheirTitles(String dialect)
      throws IOException {
    for (int version : List.of(1, 2)) {
      List<String> paragraphs = List.of(script(dialect, version).split("\n\n"));
      assertThat(paragraphs.get(0).lines()).allMatch(line -> line.startsWith("-- "));
      assertThat(paragraphs).allMatch(paragraph -> version == 1 || paragraph.startsWith("-- "));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"sqlite", "mysql", "h2"})
  void everyScriptHasTheSameColumns(String dialect) throws IOException {
    assertThat(columns(dialect))
        .contains("rm_message.data")
        .containsExactlyInAnyOrderElementsOf(columns("postgresql"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"mysql", "h2"})
  void aScriptThatCannotRollBackCanBeRepeatedAndWritesItsVersionLast(String dialect)
      throws IOException {
    for (int version : List.of(1, 2)) {
      List<String> lines = script(dialect, version).lines().toList();
      assertThat(lines)
          .filteredOn(line -> line.startsWith("CREATE"))
          .allMatch(line -> line.contains("IF NOT EXISTS"));
      assertThat(lines).last().asString().containsPattern("(INTO|UPDATE) rm_schema");
    }
  }

  private static List<String> changedColumns(String dialect) throws IOException {
    List<String> columns = new ArrayList<>();
    String table = null;
    for (Matcher found = CHANGE.matcher(script(dialect, 2)); found.find(); ) {
      if (found.group(1) != null) {
        table = found.group(1);
      } else {
        String change = found.group(2) != null ? found.group(2) : found.group(3);
        columns.add(table + "." + change.replace("RENAME ", ""));
      }
    }
    // Only the embedded store has these.
    columns.remove("rm_message.checksums");
    return columns;
  }

  private static List<String> updates(String dialect) throws IOException {
    return Pattern.compile("(?m)^UPDATE [^;]*")
        .matcher(script(dialect, 2))
        .results()
        .map(update -> update.group().replace("OR ROLLBACK ", ""))
        .toList();
  }

  private static List<String> columns(String dialect) throws IOException {
    List<String> columns = new ArrayList<>();
    String table = null;
    for (Matcher found = TABLE_OR_COLUMN.matcher(script(dialect, 1)); found.find(); ) {
      if (found.group(1) != null) {
        table = found.group(1);
      } else {
        columns.add(table + "." + found.group(2));
      }
    }
    // SQLite keeps a message's data in a table of its own.
    columns.remove("rm_message_data.id");
    Collections.replaceAll(columns, "rm_message_data.data", "rm_message.data");
    return columns;
  }

  private static String script(String dialect, int version) throws IOException {
    return new ClassPathResource("io/reliablemessaging/store/" + dialect + "/V" + version + ".sql")
        .getContentAsString(UTF_8);
  }
}
