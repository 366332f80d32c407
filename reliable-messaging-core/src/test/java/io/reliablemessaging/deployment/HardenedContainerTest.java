package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.MountsADisk;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.util.unit.DataSize;

/** Machines on which SQLite's driver cannot unpack and run its native library as it would. */
class HardenedContainerTest {

  private static final String WORKS = "Every message came back";

  @TempDir Path temp;
  @TempDir Path store;
  private final List<Path> mounted = new ArrayList<>();

  /**
   * Takes a store's directory, and may take a database's login. Fills over a quarter of its heap.
   */
  public static void main(String[] arguments) {
    ReliableMessagingSettings settings = settings(Path.of(arguments[0]));
    settings.queue("volatile").setPersistent(false);
    settings.queue("volatile").setMaxBytes(DataSize.ofGigabytes(1));
    var database =
        arguments.length == 1
            ? null
            : new DriverManagerDataSource(arguments[1], arguments[2], arguments[3]);
    try (var node = new ReliableMessagingConnectionFactory(settings, database)) {
      var jms = new JmsTemplate(node);
      String text = "x".repeat(100_000);
      List<String> queues = new ArrayList<>(List.of("lasting"));
      while (queues.size() < Runtime.getRuntime().maxMemory() / 3 / text.length()) {
        queues.add("volatile");
      }
      queues.forEach(queue -> jms.convertAndSend(queue, text));
      if (queues.stream().allMatch(queue -> text.equals(jms.receiveAndConvert(queue)))) {
        System.out.println(WORKS);
      }
    } catch (ConfigurationException e) {
      System.out.println("Refused: " + e.getProblem() + " " + e.getCure());
    }
  }

  @MountsADisk
  @ParameterizedTest
  @ValueSource(strings = {"ro", "noexec"})
  void theEmbeddedStoreNeedsNoTemporaryDirectory(String option) throws Exception {
    mount(temp, option);

    assertThat(run(temp)).contains(WORKS).doesNotContain("ERROR");
    assertThat(store.resolve("library")).doesNotExist();
  }

  @MountsADisk
  @Test
  void withNowhereToRunTheLibraryTheErrorSaysSo() throws Exception {
    mount(temp, "ro");
    mount(store, "noexec");

    assertThat(run(temp))
        .contains("Refused: SQLite's native library", temp + " is not writable")
        .contains("library is mounted noexec", "-Dorg.sqlite.tmpdir")
        .doesNotContain("rm.store.directory");
  }

  @Test
  void anApplicationThatHasMovedToPostgresNeedsNoNativeLibrary() {
    try (var embedded = new ReliableMessagingConnectionFactory(settings(store))) {
      new JmsTemplate(embedded).convertAndSend("q", "left");
    }
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL)) {
      String[] login = {database.url(), database.username(), database.password()};
      String nowhere = "-Dorg.sqlite.tmpdir=" + temp.resolve("missing");
      assertThat(run(nowhere, login))
          .contains("Refused: ", "may still hold messages", "rm.store.type=datasource");

      try (var embedded = new ReliableMessagingConnectionFactory(settings(store))) {
        assertThat(new JmsTemplate(embedded).receiveAndConvert("q")).isEqualTo("left");
      }
      assertThat(run(nowhere, login)).contains(WORKS, "stay on the Java heap");

      try (var embedded = new ReliableMessagingConnectionFactory(settings(store))) {
        new JmsTemplate(embedded).convertAndSend("q", "left again");
      }
      ReliableMessagingSettings renamed = settings(store);
      renamed.setSystemName("other");
      assertThatThrownBy(() -> new ReliableMessagingConnectionFactory(renamed))
          .hasMessageContaining("rm.system-name");
      assertThat(run("-Djava.io.tmpdir=" + temp, login)).contains("still holds messages");
    }
  }

  private static ReliableMessagingSettings settings(Path directory) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    return settings;
  }

  private String run(Path temporary) {
    return run("-Djava.io.tmpdir=" + temporary);
  }

  private String run(String option, String... login) {
    List<String> arguments = new ArrayList<>(List.of(store.toString()));
    arguments.addAll(List.of(login));
    try (ChildJvm application =
        ChildJvm.start(List.of(option, "-Xmx96m"), getClass(), arguments.toArray(String[]::new))) {
      application.awaitExit();
      return String.join("\n", application.lines());
    }
  }

  private void mount(Path directory, String option) throws Exception {
    var mount = new ProcessBuilder("mount", "-t", "tmpfs", "-o", option, "tmpfs", "" + directory);
    assertThat(mount.start().waitFor()).isZero();
    mounted.add(directory);
  }

  @AfterEach
  void unmount() throws Exception {
    for (Path directory : mounted) {
      new ProcessBuilder("umount", "--lazy", directory.toString()).start().waitFor();
    }
  }
}
