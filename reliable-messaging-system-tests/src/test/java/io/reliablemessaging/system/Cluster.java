package io.reliablemessaging.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.reliablemessaging.system.Checker.Violation;
import io.reliablemessaging.system.Event.Key;
import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Command;
import io.reliablemessaging.testing.MariaDbServer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.FileSystemUtils;

/** The nodes on one store, and their ledger. Used by one thread. */
final class Cluster implements AutoCloseable {

  private static final Duration PATIENCE = Duration.ofSeconds(90);

  private final TestDatabase database;
  private final JdbcTemplate jdbc;
  private final Path directory;
  private final long seed;
  private final Ledger ledger;
  private final History history = new History();
  private final List<Node> living = new ArrayList<>();
  private int launched;

  Cluster(String name, TestDatabase database, long seed) throws IOException {
    this.database = database;
    this.seed = seed;
    this.directory = Path.of("target", "runs", name + "-" + database.store()).toAbsolutePath();
    FileSystemUtils.deleteRecursively(directory);
    this.ledger = new Ledger(Files.createDirectories(directory).resolve("ledger"));
    if (database.store() == TestStore.EMBEDDED) {
      jdbc = null;
    } else {
      jdbc =
          new JdbcTemplate(
              new DriverManagerDataSource(
                  database.url(), database.username(), database.password()));
      Committed.createTables(jdbc);
    }
  }

  History history() {
    return history;
  }

  void record(Kind fault, int node) {
    ledger.append(Event.of(fault, node));
  }

  /** Launches a node's JVM, which leaves the store alone until it is told to start. */
  Node launch(int rate, String... properties) {
    int number = ++launched;
    List<String> all = new ArrayList<>(List.of(properties));
    all.add("node.seed=" + (seed + number));
    all.add("node.rate=" + rate);
    all.add("node.ledger=" + directory.resolve("ledger"));
    if (MariaDbServer.isMySql()) {
      // An emulated server takes seconds over a login, and a node that cannot connect gives up.
      all.add("spring.datasource.hikari.connection-timeout=20000");
    }
    Node node = Node.launch(number, database, directory, all);
    living.add(node);
    return node;
  }

  void kill(Node node) throws IOException {
    node.kill();
    living.remove(node);
    record(Kind.KILL, node.number());
  }

  /** Follows the ledger until the condition holds. Fails if a node ends by itself. */
  void await(String what, Callable<Boolean> condition) {
    Awaitility.await(what + " (" + this + ")")
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(PATIENCE)
        .until(
            () -> {
              ledger.readNew().forEach(history::add);
              for (Node node : living) {
                if (!node.jvm().isAlive()) {
                  fail("A node ended by itself: see " + node.log());
                }
              }
              return condition.call();
            });
  }

  void await(Kind milestone, Node node) {
    await(milestone + " of node " + node.number(), () -> history.reached(milestone, node));
  }

  /** Stops the senders, waits until the store holds nothing to deliver, and checks the ledger. */
  void drainAndCheck(List<Node> nodes) throws IOException {
    nodes.forEach(node -> node.tell(Command.STOP_SENDING));
    nodes.forEach(node -> await(Kind.STOPPED_SENDING, node));
    Node witness = nodes.get(0);
    witness.tell(Command.AWAIT_EMPTY_QUEUES);
    while (!history.reached(Kind.QUEUES_EMPTY, witness)) {
      int finished = history.count(Kind.FINISHED);
      await(
          "progress towards empty queues",
          () ->
              history.count(Kind.FINISHED) > finished
                  || history.reached(Kind.QUEUES_EMPTY, witness));
    }
    // A stale holder's late commit must be in the tables before they are read.
    nodes.forEach(node -> node.jvm().terminate());
    ledger.readNew().forEach(history::add);

    Map<Violation, List<Key>> violations =
        Checker.check(history.events(), jdbc == null ? null : Committed.read(jdbc));
    assertThat(violations.entrySet().stream().map(Cluster::describe)).as("%s", this).isEmpty();
  }

  private static String describe(Map.Entry<Violation, List<Key>> violation) {
    List<Key> messages = violation.getValue();
    return "%s: %d, such as %s"
        .formatted(violation.getKey(), messages.size(), messages.stream().limit(5).toList());
  }

  @Override
  public void close() throws IOException {
    for (Node node : living) {
      node.kill();
    }
    ledger.close();
  }

  @Override
  public String toString() {
    return "seed " + seed + "; ledger and logs in " + directory;
  }
}
