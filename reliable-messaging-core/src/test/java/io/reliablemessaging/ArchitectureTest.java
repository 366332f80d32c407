package io.reliablemessaging;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcOperations;

class ArchitectureTest {

  private static final String ROOT = "io.reliablemessaging";
  private static final String STORE = ROOT + ".internal.store..";

  /** From the top down. The value types of the root package may be used from anywhere. */
  private static final List<List<String>> LAYERS =
      List.of(
          List.of("listener", "jms", "admin"),
          List.of("topics", "payload"),
          List.of("engine"),
          List.of("sending", "delivery", "maintenance", "transfer"),
          List.of("catalog", "transaction"),
          List.of("store", "selector", "message", "policy", "background"));

  private static final Pattern SQL =
      Pattern.compile("\\b(SELECT .* FROM|INSERT INTO|UPDATE \\S+ SET|DELETE FROM|CREATE TABLE) ");

  private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

  @Test
  void everyPackageBelongsToALayer() {
    classes()
        .that()
        .resideOutsideOfPackages(ROOT, ROOT + ".listener")
        .should()
        .resideInAnyPackage(packages(LAYERS))
        .check(MAIN);
  }

  @Test
  void noLayerUsesOneAboveIt() {
    for (int layer = 1; layer < LAYERS.size(); layer++) {
      noClasses()
          .that()
          .resideInAnyPackage(packages(LAYERS.subList(layer, layer + 1)))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(packages(LAYERS.subList(0, layer)))
          .check(MAIN);
    }
  }

  @Test
  void noLayerUsesTheConnectionFactory() {
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT)
        .should()
        .dependOnClassesThat()
        .areAssignableTo(ReliableMessagingConnectionFactory.class)
        .check(MAIN);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching(ROOT + ".internal.(*)..").should().beFreeOfCycles().check(MAIN);
  }

  @Test
  void onlyTheStoreRunsSql() {
    noClasses()
        .that()
        .resideOutsideOfPackage(STORE)
        .should()
        .dependOnClassesThat(
            assignableTo(Statement.class)
                .or(assignableTo(ResultSet.class))
                .or(assignableTo(JdbcOperations.class)))
        .check(MAIN);
  }

  @Test
  void onlyTheStoreHoldsSqlText() throws IOException {
    Path sources = Path.of("src/main/java/io/reliablemessaging");
    try (Stream<Path> files = Files.walk(sources)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (!file.startsWith(sources.resolve("internal/store"))) {
          assertThat(Files.readAllLines(file)).as("%s", file).noneMatch(SQL.asPredicate());
        }
      }
    }
  }

  private static String[] packages(List<List<String>> layers) {
    return layers.stream()
        .flatMap(List::stream)
        .map(name -> ROOT + ".internal." + name + "..")
        .toArray(String[]::new);
  }
}
