package io.reliablemessaging.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Command;
import io.reliablemessaging.testing.LocalServer;
import io.reliablemessaging.testing.MariaDbServer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Takes a cluster through a seeded schedule of faults, spread evenly over its messages. */
final class FaultRun {

  /** Longer than the lease in application.yaml. */
  private static final Duration SHORTEST_FREEZE = Duration.ofMillis(2500);

  private static final Duration LONGEST_FREEZE = Duration.ofSeconds(10);
  private static final Duration WAIT_FOR_A_LISTENER = Duration.ofSeconds(3);

  private final Cluster cluster;
  private final History history;
  private final LocalServer server;
  private final int ratePerNode;
  private final List<Node> seats = new ArrayList<>();
  private int launched;
  private Node spare;
  private Node frozen;
  private Instant frozenAt;

  private FaultRun(Cluster cluster, LocalServer server, int ratePerNode) {
    this.cluster = cluster;
    this.history = cluster.history();
    this.server = server;
    this.ratePerNode = ratePerNode;
  }

  /** Runs and checks. A server store gets three nodes and all faults, the embedded one kills. */
  static History run(TestStore store, long seed, int messages, int faults) throws IOException {
    boolean embedded = store == TestStore.EMBEDDED;
    int nodes = embedded ? 1 : 3;
    List<Fault> schedule =
        Fault.schedule(seed, embedded ? Fault.KILLS : Fault.MIXED, faults, nodes);
    Instant began = Instant.now();
    try (LocalServer server = embedded ? null : LocalServer.start(store);
        TestDatabase database = embedded ? TestDatabase.create(store) : server.createDatabase();
        Cluster cluster = new Cluster("faults", database, seed)) {
      System.out.printf("%s: %,d messages, %d faults, %s%n", store, messages, faults, cluster);
      // A healthy cluster sends one fault's share of the messages in about a second.
      FaultRun run = new FaultRun(cluster, server, Math.max(1, messages / faults / nodes));
      run.start(nodes);
      for (int i = 0; i < faults; i++) {
        run.awaitConfirmed((long) messages * (i + 1) / (faults + 1));
        run.inject(schedule.get(i));
        if ((i + 1) % 10 == 0 && i + 1 < faults) {
          run.report(began);
        }
      }
      run.finish(messages);
      run.report(began);
      // MySQL makes no bundles.
      if (store != TestStore.MARIADB || !MariaDbServer.isMySql()) {
        assertThat(wholeBundles(database)).as("bundles that were acknowledged whole").isPositive();
      }
      if (!embedded) {
        assertThat(run.history.bulkTransactions()).as("transactions in bulk").isPositive();
      }
      return run.history;
    }
  }

  private static Long wholeBundles(TestDatabase database) {
    var source =
        database.store() == TestStore.EMBEDDED
            ? new DriverManagerDataSource("jdbc:sqlite:" + database.directory().resolve("store.db"))
            : new DriverManagerDataSource(database.url(), database.username(), database.password());
    return new JdbcTemplate(source)
        .queryForObject("SELECT count(*) FROM rm_message WHERE messages > 1", Long.class);
  }

  private void start(int nodes) {
    for (int i = 0; i < nodes; i++) {
      seats.add(launch());
      seats.get(i).tell(Command.START);
    }
    awaitAllWorking();
    spare = launch();
  }

  /** On a database server, every second node uses JPA. */
  private Node launch() {
    return ++launched % 2 == 0 && server != null
        ? cluster.launch(ratePerNode, Applications.WITH_JPA)
        : cluster.launch(ratePerNode);
  }

  private void inject(Fault fault) throws IOException {
    Node node = seats.get(fault.seat());
    switch (fault.kind()) {
      case KILL -> {
        await(fault, () -> isWorking(node) && node != frozen);
        cluster.kill(node);
        spare.tell(Command.START);
        seats.set(fault.seat(), spare);
        spare = launch();
      }
      case FREEZE -> {
        await(fault, () -> isWorking(node) && frozen == null);
        freezeInsideAListener(node);
      }
      case CUT -> {
        await(fault, () -> isWorking(node) && mayDisturbAFreeze());
        cluster.record(Kind.CUT, node.number());
        node.proxy().cut();
      }
      case STOP_DATABASE -> {
        // A node that finds no database at start-up rightly gives up.
        await(fault, () -> seats.stream().allMatch(this::isWorking) && mayDisturbAFreeze());
        cluster.record(Kind.STOP_DATABASE, 0);
        server.restart();
      }
      default -> throw new IllegalArgumentException(fault.toString());
    }
  }

  /** Until one stale holder has had the chance to commit, a frozen node keeps its connections. */
  private boolean mayDisturbAFreeze() {
    return frozen == null || history.staleHolders() > 0;
  }

  private void freezeInsideAListener(Node node) {
    node.tell(Command.HOLD);
    Instant asked = Instant.now();
    await("a listener", () -> history.isHolding(node) || passed(asked, WAIT_FOR_A_LISTENER));
    node.jvm().freeze();
    cluster.record(Kind.FREEZE, node.number());
    // Read on waking, so the listener goes straight to its commit.
    node.tell(Command.RELEASE);
    frozen = node;
    frozenAt = Instant.now();
  }

  /** Waits for another node to process the held message, so that the holder is stale indeed. */
  private void thawIfDue() {
    if (frozen == null) {
      return;
    }
    boolean awaitsTakeover = history.isHolding(frozen) && !history.isOvertaken(frozen);
    if (passed(frozenAt, awaitsTakeover ? LONGEST_FREEZE : SHORTEST_FREEZE)) {
      cluster.record(Kind.THAW, frozen.number());
      frozen.jvm().thaw();
      frozen = null;
    }
  }

  private void finish(int messages) throws IOException {
    await("the last thaw", () -> frozen == null);
    long lastFault = Instant.now().getEpochSecond();
    awaitAllWorking();
    awaitConfirmed(messages);
    ClientTraffic traffic = history.clientTraffic();
    await("traffic for " + traffic.missing(), () -> traffic.missing().isEmpty());
    // The checker looks for gaps, and a schedule that has stopped leaves none.
    await("the schedule to catch up", () -> traffic.lastTick() >= lastFault);
    cluster.drainAndCheck(seats);
  }

  private void awaitAllWorking() {
    await("all nodes", () -> seats.stream().allMatch(this::isWorking));
  }

  private void awaitConfirmed(long messages) {
    await(messages + " confirmed messages", () -> history.confirmedMessages() >= messages);
  }

  private void await(Fault fault, Callable<Boolean> ready) {
    // A fault that strikes before work has resumed would find nothing to break.
    int finished = history.count(Kind.FINISHED);
    await(
        "traffic before " + fault, () -> history.count(Kind.FINISHED) > finished + ratePerNode / 4);
    await("the moment for " + fault, ready);
    Instant from = Instant.now();
    await("the delay of " + fault, () -> passed(from, fault.delay()));
  }

  private void await(String what, Callable<Boolean> condition) {
    cluster.await(
        what,
        () -> {
          thawIfDue();
          return condition.call();
        });
  }

  private boolean isWorking(Node node) {
    return history.reached(Kind.WORKING, node);
  }

  private static boolean passed(Instant from, Duration duration) {
    return Instant.now().isAfter(from.plus(duration));
  }

  private void report(Instant began) {
    System.out.printf(
        "%4d s: %,d confirmed, %,d transactions in bulk, %,d batches rolled back,"
            + " %,d deliveries, %,d redeliveries;"
            + " %d kills, %d freezes (%d stale holders), %d cuts, %d database stops; %s%n",
        Duration.between(began, Instant.now()).toSeconds(),
        history.confirmedMessages(),
        history.bulkTransactions(),
        history.count(Kind.SENDING_DOOMED),
        history.count(Kind.DELIVERED),
        history.count(Kind.REDELIVERED),
        history.count(Kind.KILL),
        history.count(Kind.FREEZE),
        history.staleHolders(),
        history.count(Kind.CUT),
        history.count(Kind.STOP_DATABASE),
        history.clientTraffic());
  }
}
