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
    List<String> lines = script(dialect).lines().toList();
    assertThat(lines)
        .filteredOn(line -> line.startsWith("CREATE"))
        .allMatch(line -> line.contains("IF NOT EXISTS"));
    assertThat(lines).last().asString().contains("INTO rm_schema");
  }

  private static List<String> columns(String dialect) throws IOException {
    List<String> columns = new ArrayList<>();
    String table = null;
    for (Matcher found = TABLE_OR_COLUMN.matcher(script(dialect)); found.find(); ) {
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

  private static String script(String dialect) throws IOException {
    return new ClassPathResource("io/reliablemessaging/store/" + dialect + "/V1.sql")
        .getContentAsString(UTF_8);
  }
}
