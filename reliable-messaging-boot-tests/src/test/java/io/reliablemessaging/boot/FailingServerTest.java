package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.template;
import static io.reliablemessaging.boot.Contexts.withDatabase;
import static io.reliablemessaging.boot.DamagedStoreTest.health;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.JmsException;

/** A server that answers and renews leases, but cannot store or deliver, is not healthy. */
class FailingServerTest {

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource(names = "EMBEDDED", mode = EnumSource.Mode.EXCLUDE)
  void aMissingTableIsDown(TestStore store) {
    on(
        store,
        (context, jdbc) -> {
          for (String table : List.of("rm_message", "rm_gate", "rm_dedup")) {
            jdbc.execute("ALTER TABLE " + table + " RENAME TO gone");
            assertThat(health(context)).as(table).isEqualTo(Status.DOWN);
            jdbc.execute("ALTER TABLE gone RENAME TO " + table);
            assertThat(health(context)).isEqualTo(Status.UP);
          }
        });
  }

  @Test
  void aFullServerIsDownUntilItStoresAgain() {
    on(
        TestStore.POSTGRESQL,
        (context, jdbc) -> {
          failEach(jdbc, "INSERT", "disk_full");
          assertThatThrownBy(() -> template(context).convertAndSend("orders", "refused"))
              .isInstanceOf(JmsException.class);
          assertThat(health(context)).isEqualTo(Status.DOWN);
          jdbc.execute("DROP TRIGGER fail ON rm_message");
          Contexts.assertRoundTrip(context);
          assertThat(health(context)).isEqualTo(Status.UP);
        });
  }

  @Test
  void aQueueWhoseClaimsKeepFailingIsDown() {
    on(
        TestStore.POSTGRESQL,
        (context, jdbc) -> {
          template(context).convertAndSend("orders", "stuck");
          failEach(jdbc, "UPDATE", "data_corrupted");
          await()
              .untilAsserted(
                  () -> {
                    assertThatThrownBy(() -> template(context).receive("orders"))
                        .isInstanceOf(JmsException.class);
                    assertThat(health(context)).isEqualTo(Status.DOWN);
                  });
          jdbc.execute("DROP TRIGGER fail ON rm_message");
          assertThat(template(context).receiveAndConvert("orders")).isEqualTo("stuck");
          assertThat(health(context)).isEqualTo(Status.UP);
        });
  }

  private static void failEach(JdbcTemplate jdbc, String statement, String error) {
    jdbc.execute(
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE %s; END'"
            .formatted(error));
    jdbc.execute(
        "CREATE TRIGGER fail BEFORE %s ON rm_message FOR EACH ROW EXECUTE FUNCTION fail()"
            .formatted(statement));
  }

  private interface Scenario {
    void run(ApplicationContext context, JdbcTemplate jdbc);
  }

  private void on(TestStore store, Scenario scenario) {
    try (TestDatabase database = TestDatabase.create(store)) {
      withDatabase(directory, database.springProperties())
          .run(context -> scenario.run(context, new JdbcTemplate(database.dataSource())));
    }
  }
}
