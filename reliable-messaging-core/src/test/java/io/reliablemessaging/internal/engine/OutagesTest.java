package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.LocalServer;
import io.reliablemessaging.testing.MountsADisk;
import io.reliablemessaging.testing.PostgresServer;
import io.reliablemessaging.testing.Prerequisite;
import io.reliablemessaging.testing.Scratch;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A node outlives its store's troubles without a restart. */
class OutagesTest {

  private static ReliableMessagingSettings impatient() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setStatementTimeout(Duration.ofMillis(500));
    settings.getStore().setLease(Duration.ofSeconds(2));
    return settings;
  }

  private static void sendOnceItWorks(Engine engine, String text) {
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptionsInstanceOf(JMSException.class)
        .untilAsserted(() -> send(engine, "q", text, "JMS_RM_DeduplicationId", text));
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#servers")
  void keepsItsMessageThroughARestartAndAHangThatOutlastTheLease(TestStore store) throws Exception {
    try (LocalServer server = LocalServer.start(store);
        TestDatabase database = server.createDatabase();
        Engine engine = TestNodes.startEngine(impatient(), database.dataSource());
        Engine other = TestNodes.startEngine(impatient(), database.dataSource())) {
      send(engine, "q", "held");
      var client = new Client(engine, "q");
      client.receive();
      long owner = engine.lease().owner();

      server.stopImmediately();
      assertThatThrownBy(() -> send(engine, "lost", "text")).isInstanceOf(JMSException.class);
      await().until(() -> !engine.lease().isValid());
      server.restart();
      sendOnceItWorks(other, "after the restart");

      server.freeze();
      assertThatThrownBy(() -> send(engine, "lost", "text")).isInstanceOf(JMSException.class);
      await().until(() -> !engine.lease().isValid());
      server.thaw();
      sendOnceItWorks(engine, "after the hang");

      await().until(engine.lease()::isValid);
      assertThat(engine.lease().owner()).isEqualTo(owner);
      client.work.commit();
      assertThat(client.drain(2)).containsExactly("after the restart", "after the hang");
    }
  }

  @Test
  @MountsADisk
  void theEmbeddedStoreGoesOnAfterAFullDisk() throws Exception {
    try (var disk = new SmallDisk()) {
      ReliableMessagingSettings settings = impatient();
      settings.getStore().setDirectory(disk.path.resolve("store"));
      try (Engine engine = TestNodes.startEngine(settings, null)) {
        fillUntilRefusedThenDrain(engine, disk);
      }
    }
  }

  @Test
  @MountsADisk
  void postgresGoesOnAfterAFullDisk() throws Exception {
    try (var disk = new SmallDisk();
        PostgresServer server = PostgresServer.start();
        TestDatabase database = server.createDatabase();
        Engine engine = TestNodes.startEngine(impatient(), database.dataSource())) {
      Path space = Files.createDirectory(disk.path.resolve("space"));
      if ("root".equals(System.getProperty("user.name"))) {
        run("chown", "nobody", space.toString());
      }
      var jdbc = new JdbcTemplate(database.dataSource());
      jdbc.execute("CREATE TABLESPACE small LOCATION '" + space + "'");
      jdbc.execute("ALTER TABLE rm_message SET TABLESPACE small");
      fillUntilRefusedThenDrain(engine, disk);
    }
  }

  private static void fillUntilRefusedThenDrain(Engine engine, SmallDisk disk) throws Exception {
    String padding = " " + "x".repeat(50_000);
    List<String> confirmed = new ArrayList<>();
    assertThatThrownBy(
            () -> {
              while (true) {
                send(engine, "q", confirmed.size() + padding);
                confirmed.add(confirmed.size() + padding);
              }
            })
        .isInstanceOf(JMSException.class)
        .hasMessageFindingMatch("full|No space");
    disk.grow();
    sendOnceItWorks(engine, "last");
    confirmed.add("last");
    assertThat(confirmed).hasSizeGreaterThan(10);
    assertThat(new Client(engine, "q").drain(confirmed.size())).isEqualTo(confirmed);
  }

  @Test
  @Tag("soak")
  void largeMessagesPassThroughASmallHeap() {
    for (TestStore store : List.of(TestStore.EMBEDDED, TestStore.POSTGRESQL)) {
      try (TestDatabase database = TestDatabase.create(store);
          ChildJvm child =
              ChildJvm.start(
                  List.of("-Xmx256m"),
                  LargeMessages.class,
                  database.directory().toString(),
                  store == TestStore.EMBEDDED ? "" : database.url(),
                  store == TestStore.EMBEDDED ? "" : database.username(),
                  store == TestStore.EMBEDDED ? "" : database.password())) {
        child.awaitLine("sent");
        assertThat(child.awaitLine("received")).contains("received 200");
      }
    }
  }

  /** Stores 200 messages of 10 MB, and then receives them. */
  static final class LargeMessages {

    public static void main(String[] arguments) throws Exception {
      var settings = new ReliableMessagingSettings();
      settings.getStore().setDirectory(Path.of(arguments[0]));
      DataSource dataSource =
          arguments[1].isEmpty()
              ? null
              : new DriverManagerDataSource(arguments[1], arguments[2], arguments[3]);
      try (Engine engine = TestNodes.startEngine(settings, dataSource)) {
        String text = "x".repeat(10_000_000);
        for (int i = 0; i < 200; i++) {
          send(engine, "q", text);
        }
        System.out.println("sent");
        var client = new Client(engine, "q");
        client.work.runInContainer();
        int received = 0;
        while (received < 200 && client.drain(1).get(0).equals(text)) {
          received++;
        }
        System.out.println("received " + received);
      }
    }
  }

  private static void run(String... command) throws IOException, InterruptedException {
    if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
      throw Prerequisite.missing("the right to run " + String.join(" ", command));
    }
  }

  private static final class SmallDisk implements AutoCloseable {

    final Path path = Scratch.directory("disk");

    SmallDisk() throws IOException, InterruptedException {
      run("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", path.toString());
    }

    void grow() throws IOException, InterruptedException {
      run("mount", "-o", "remount,size=128m", path.toString());
    }

    @Override
    public void close() throws IOException, InterruptedException {
      run("umount", "--lazy", path.toString());
    }
  }
}
