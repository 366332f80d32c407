package io.reliablemessaging;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.Outgoing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcOperations;
import org.springframework.jdbc.datasource.ConnectionHolder;

class ArchitectureTest {

  private static final String ROOT = "io.reliablemessaging";
  private static final String STORE = ROOT + ".internal.store..";
  private static final String TRANSACTION = ROOT + ".internal.transaction..";

  /** From the top down. The value types of the root package may be used from anywhere. */
  private static final List<List<String>> LAYERS =
      List.of(
          List.of("listener", "jms", "admin"),
          List.of("topics", "payload"),
          List.of("engine"),
          List.of("transaction", "maintenance", "transfer"),
          List.of("delivery"),
          List.of("sending"),
          List.of("catalog"),
          List.of("store"),
          List.of("selector", "message", "policy", "background"));

  /** The store's packages that are not one database's. */
  private static final String[] SHARED = {
    ROOT + ".internal.store", ROOT + ".internal.store.rows", ROOT + ".internal.store.jdbc"
  };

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
  void onlyTheStoreAndTransactionsSeeAConnection() {
    noClasses()
        .that()
        .resideOutsideOfPackages(STORE, TRANSACTION)
        .should()
        .dependOnClassesThat(
            assignableTo(Connection.class).or(assignableTo(ConnectionHolder.class)))
        .check(MAIN);
  }

  @Test
  void onlyTheEngineLooksBehindTheStoresInterfaces() {
    noClasses()
        .that()
        .resideOutsideOfPackage(STORE)
        .and()
        .doNotBelongToAnyOf(Engine.class)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(ROOT + ".internal.store.*..")
        .check(MAIN);
  }

  @Test
  void theStoresInterfacesKnowNoImplementation() {
    noClasses()
        .that()
        .resideInAPackage(ROOT + ".internal.store")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(ROOT + ".internal.store.*..")
        .check(MAIN);
  }

  @Test
  void whatAClaimDoesNeedsNoJdbc() {
    noClasses()
        .that()
        .resideInAnyPackage(ROOT + ".internal.store.rows", ROOT + ".internal.store.memory")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.sql", ROOT + ".internal.store.jdbc")
        .check(MAIN);
  }

  @Test
  void aDatabaseIsOnePackageThatNoOtherPartOfTheStoreKnows() {
    slices()
        .matching(ROOT + ".internal.store.(*)..")
        .should()
        .notDependOnEachOther()
        .ignoreDependency(alwaysTrue(), resideInAnyPackage(SHARED))
        .check(MAIN);
  }

  /** The application's own database need not be a store, so transactions may ask its driver. */
  @Test
  void onlyItsOwnPackageUsesADriver() {
    noClasses()
        .that(resideOutsideOfPackages(STORE, TRANSACTION).or(resideInAnyPackage(SHARED)))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.postgresql..", "org.mariadb..", "com.mysql..", "org.h2..", "org.sqlite..")
        .check(MAIN);
  }

  /** A message's JMSTimestamp, which times nothing, is the one exception. */
  @Test
  void onlyTheClockReadsTheTime() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(Clock.class, Outgoing.class)
        .should()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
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
