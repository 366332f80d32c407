package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.starter;
import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ApplicationContext;
import org.springframework.jms.JmsException;

/** The embedded store's files are cut, deleted, replaced or overwritten. */
class DamagedStoreTest {

  private static final int PAGE = 8192;
  private static final String TEXT = "x".repeat(3000);

  /** A store that was closed in order, and the same store as a kill would have left it. */
  @TempDir static Path closed;

  @TempDir static Path killed;

  @TempDir Path directory;

  @BeforeAll
  static void fill() {
    starter(closed)
        .run(
            context -> {
              for (int i = 0; i < 20; i++) {
                template(context).convertAndSend("orders", TEXT);
              }
              copy(closed, killed, "store.db store.db-wal store.db-shm lock");
            });
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 50, PAGE, 20 * PAGE + 1, -1})
  void aFileThatWasCutIsRefused(int length) throws IOException {
    copy(closed, directory, String.join(" ", closed.toFile().list()));
    cut("store.db", length < 0 ? Files.size(database()) + length : length);
    assertRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"store.db", "store.db-wal"})
  void aFileThatWasEmptiedAfterAKillIsRefused(String file) throws IOException {
    copy(killed, directory, "store.db store.db-wal store.db-shm lock");
    cut(file, 0);
    assertRefused();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "store.db-wal store.db-shm lock",
        "store.db-wal",
        "lock",
        "store.db store.db-shm lock"
      })
  void aStoreThatLacksAFileIsRefused(String left) throws IOException {
    copy(killed, directory, left);
    assertRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"store.db", "store.db lock", "store.db lock store.db-journal"})
  void aFirstStartThatWasKilledIsFinished(String emptyFiles) throws IOException {
    for (String file : emptyFiles.split(" ")) {
      Files.createFile(directory.resolve(file));
    }
    starter(directory).run(Contexts::assertRoundTrip);
  }

  @Test
  void aFirstStartThatWasKilledBeforeItMadeItsTablesIsFinished() throws IOException {
    copy(killed, directory, "store.db store.db-wal lock");
    cut("store.db-wal", 32 + 3 * PAGE);
    starter(directory).run(Contexts::assertRoundTrip);
  }

  /** A checkpoint writes the page that gives the file's length first. */
  @ParameterizedTest
  @CsvSource({"0", "1", "5"})
  void aKillDuringACheckpointLosesNothing(int pagesWritten) throws Exception {
    copy(killed, directory, "store.db store.db-wal");
    if (pagesWritten > 0) {
      onFile(statement -> statement.execute("PRAGMA wal_checkpoint"));
      cut("store.db", (long) pagesWritten * PAGE);
    }
    copy(killed, directory, "store.db-wal store.db-shm lock");
    starter(directory)
        .run(context -> assertThat(template(context).receiveAndConvert("orders")).isEqualTo(TEXT));
  }

  @Test
  void junkStopsSendsOnceItIsMetAndUntilTheFileIsRestored() throws Exception {
    copy(closed, directory, "store.db");
    onFile(
        statement -> {
          try (ResultSet page =
                  statement.executeQuery(
                      "SELECT min(pageno) FROM dbstat"
                          + " WHERE name = 'rm_message_data' AND pagetype = 'leaf'");
              var file = new RandomAccessFile(database().toFile(), "rw")) {
            byte[] junk = new byte[PAGE];
            Arrays.fill(junk, (byte) 0x5a);
            file.seek((page.getLong(1) - 1) * PAGE);
            file.write(junk);
          }
        });
    starter(directory)
        .run(
            context -> {
              assertThatThrownBy(() -> template(context).receive("orders"))
                  .isInstanceOf(JmsException.class);
              assertDown(context);
            });
    starter(directory).run(DamagedStoreTest::assertDown);

    copy(closed, directory, "store.db");
    starter(directory)
        .run(
            context -> {
              Contexts.assertRoundTrip(context);
              assertThat(health(context)).isEqualTo(Status.UP);
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"deleted", "log deleted", "moved", "replaced", "emptied"})
  void aRunningNodeNoticesThatItsFileIsGone(String how, @TempDir Path elsewhere) {
    starter(directory)
        .run(
            context -> {
              Contexts.assertRoundTrip(context);
              switch (how) {
                case "deleted" -> Files.delete(database());
                case "log deleted" -> Files.delete(directory.resolve("store.db-wal"));
                case "moved" -> Files.move(directory, elsewhere.resolve("moved"));
                case "replaced" -> copy(closed, directory, "store.db");
                default -> cut("store.db", 0);
              }
              assertDown(context);
            });
  }

  static Status health(ApplicationContext context) {
    return context.getBean("queuesHealthIndicator", HealthIndicator.class).health().getStatus();
  }

  private static void assertDown(ApplicationContext context) {
    assertThatThrownBy(() -> template(context).convertAndSend("round-trip", "lost"))
        .isInstanceOf(JmsException.class)
        .hasStackTraceContaining("backup");
    assertThat(health(context)).isEqualTo(Status.DOWN);
  }

  private void assertRefused() throws IOException {
    Map<String, Integer> before = contents();
    starter(directory).run(failsSaying(directory.toString(), "damaged", "backup"));
    assertThat(contents()).isEqualTo(before);
  }

  private Map<String, Integer> contents() throws IOException {
    Map<String, Integer> contents = new TreeMap<>();
    for (String file : directory.toFile().list()) {
      contents.put(file, Arrays.hashCode(Files.readAllBytes(directory.resolve(file))));
    }
    return contents;
  }

  private Path database() {
    return directory.resolve("store.db");
  }

  private void cut(String name, long length) throws IOException {
    try (var file = new RandomAccessFile(directory.resolve(name).toFile(), "rw")) {
      file.setLength(length);
    }
  }

  private static void copy(Path from, Path to, String files) throws IOException {
    for (String file : files.split(" ")) {
      Files.copy(from.resolve(file), to.resolve(file), StandardCopyOption.REPLACE_EXISTING);
    }
  }

  private interface Use {
    void of(Statement statement) throws Exception;
  }

  private void onFile(Use use) throws Exception {
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database());
        Statement statement = connection.createStatement()) {
      use.of(statement);
    }
  }
}
