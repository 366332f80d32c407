package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

class MigrationToolsTest {

  static final String SHIPPED = "io/reliablemessaging/store/";

  @TempDir Path directory;
  @AutoClose final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);

  /** Flyway refuses a schema that already has tables, so it has to run first. */
  @Test
  void flywayMigratesBeforeTheStoreOpens() {
    ApplicationContextRunner runner = flyway("classpath:migrations/flyway");
    runner.run(Contexts::assertRoundTrip);
    runner.run(Contexts::assertRoundTrip);
    assertThat(tables()).contains("customer", "rm_message");
  }

  @Test
  void liquibaseRunsInTheSameApplication() {
    liquibase("classpath:migrations/liquibase/changelog.sql").run(Contexts::assertRoundTrip);
    assertThat(tables()).contains("customer", "rm_message");
  }

  @Test
  void flywayCanCreateAndMigrateTheTablesWithTheShippedScripts() throws IOException {
    ApplicationContextRunner runner =
        flyway("filesystem:" + directory).withPropertyValues("rm.store.initialize-schema=never");
    Files.write(
        directory.resolve("V7__queues.sql"), script("postgresql", 1).getContentAsByteArray());
    runner.run(failsSaying("is at version 1", SHIPPED + "postgresql/V2.sql"));

    Files.write(
        directory.resolve("V8__queues.sql"), script("postgresql", 2).getContentAsByteArray());
    runner.run(this::assertSendsFromJavaAndSql);
  }

  @Test
  void liquibaseCanCreateTheTablesFromTheShippedScripts() {
    liquibase("classpath:" + SHIPPED + "postgresql/V1.sql")
        .withPropertyValues("rm.store.initialize-schema=never")
        .run(failsSaying("is at version 1", SHIPPED + "postgresql/V2.sql"));
    liquibase("classpath:" + SHIPPED + "postgresql/V2.sql")
        .withPropertyValues("rm.store.initialize-schema=never")
        .run(this::assertSendsFromJavaAndSql);
  }

  @ParameterizedTest
  @CsvSource({"MARIADB,mysql", "H2,h2"})
  void shippedScriptsOfOtherDatabasesRunAsTheyAre(TestStore store, String scripts) {
    try (TestDatabase other = TestDatabase.create(store)) {
      new ResourceDatabasePopulator(script(scripts, 1), script(scripts, 2))
          .execute(other.dataSource());
      Contexts.withDatabase(directory, other.springProperties())
          .withPropertyValues("rm.store.initialize-schema=never")
          .run(Contexts::assertRoundTrip);
    }
  }

  @Test
  void missingTablesAreReportedAndNotCreatedWhenInitializationIsOff() {
    application()
        .withPropertyValues("rm.store.initialize-schema=never")
        .run(failsSaying("initialize-schema", "io/reliablemessaging/store/postgresql"));
    assertThat(tables()).isEmpty();
  }

  @Test
  void temporaryStoreMakesAndDropsItsOwnTablesWhenInitializationIsOff() {
    application()
        .withPropertyValues("rm.store.initialize-schema=never", "rm.store.temporary=true")
        .run(Contexts::assertRoundTrip);
    assertThat(tables()).isEmpty();
  }

  private void assertSendsFromJavaAndSql(ApplicationContext context) {
    Contexts.assertRoundTrip(context);
    new JdbcTemplate(database.dataSource()).execute("SELECT rm_send('round-trip', 'from SQL')");
    assertThat(Contexts.template(context).receiveAndConvert("round-trip")).isEqualTo("from SQL");
  }

  private static ClassPathResource script(String folder, int version) {
    return new ClassPathResource(SHIPPED + folder + "/V" + version + ".sql");
  }

  /** Its sender is registered first, so only the declared order puts the migration ahead. */
  private ApplicationContextRunner application() {
    return Contexts.withDatabase(directory.resolve("store"), database.springProperties())
        .withBean(LifecycleTest.LastWords.class);
  }

  private ApplicationContextRunner flyway(String location) {
    return application()
        .withConfiguration(AutoConfigurations.of(FlywayAutoConfiguration.class))
        .withPropertyValues("spring.flyway.locations=" + location);
  }

  private ApplicationContextRunner liquibase(String changeLog) {
    return application()
        .withConfiguration(AutoConfigurations.of(LiquibaseAutoConfiguration.class))
        .withPropertyValues(
            "spring.liquibase.change-log=" + changeLog, "spring.liquibase.analytics-enabled=false");
  }

  private List<String> tables() {
    return new JdbcTemplate(database.dataSource())
        .queryForList(
            "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()",
            String.class);
  }
}
