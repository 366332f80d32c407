package io.reliablemessaging.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.relay.TestBroker.Arrival;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Messages in 100 groups pass through kills of the relaying node and of the broker. */
class RelayFaultRunTest {

  private static final int GROUPS = 100;

  private enum Fault {
    /** The broker has confirmed a batch, and the node dies before it can note that. */
    KILL_NODE_AFTER_CONFIRMATION,
    KILL_BROKER,
    KILL_NODE
  }

  private final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  private final JdbcTemplate jdbc = new JdbcTemplate(database.dataSource());

  /** The id of each message, by its number. */
  private final List<String> ids = new ArrayList<>();

  private TestBroker broker;
  private String[] arguments;
  private ChildJvm node;

  @AfterEach
  void close() {
    if (node != null) {
      node.kill();
    }
    database.close();
  }

  @Tag("ci")
  @ParameterizedTest
  @EnumSource
  void shortRun(BrokerType type) throws Exception {
    run(type, 5_000, List.of(Fault.KILL_NODE_AFTER_CONFIRMATION, Fault.KILL_BROKER));
  }

  @Tag("soak")
  @ParameterizedTest
  @EnumSource
  void longRun(BrokerType type) throws Exception {
    Assumptions.assumeTrue(System.getProperty("brokers", type.name()).contains(type.name()));
    List<Fault> faults = new ArrayList<>();
    Collections.nCopies(Integer.getInteger("rounds", 3), List.of(Fault.values()))
        .forEach(faults::addAll);
    run(type, Integer.getInteger("messages", 100_000), faults);
  }

  private void run(BrokerType type, int messages, List<Fault> faults) throws Exception {
    broker = TestBroker.of(type);
    String destination = broker.create();
    List<String> properties = Application.properties(broker, destination, database);
    properties.add("rm.store.lease=3s");
    arguments = properties.stream().map(one -> "--" + one).toArray(String[]::new);
    startNode();
    // This node has no target, so it only sends.
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(database.directory());
    try (var sender = new ReliableMessagingConnectionFactory(settings, database.dataSource())) {
      letTheTestHoldAcknowledgements();
      for (int i = 0; i < faults.size(); i++) {
        int upTo = (int) ((long) messages * (i + 1) / faults.size());
        inject(faults.get(i), () -> send(sender.getQueueClient(), upTo));
      }
      until(() -> count("state < 5") == 0);
    }
    check(type, broker.read(destination));
  }

  /** While the test has the advisory lock, a forwarder waits in the commit that ends a batch. */
  private void letTheTestHoldAcknowledgements() {
    jdbc.execute(
        """
        CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
        CREATE TRIGGER hold BEFORE UPDATE ON rm_transfer_out FOR EACH ROW
          WHEN (NEW.confirmed > OLD.confirmed) EXECUTE FUNCTION hold()""");
  }

  /** Each fault strikes when the node has a backlog and is known to be at work on it. */
  private void inject(Fault fault, Runnable sendMore) throws Exception {
    try (Connection holder = database.dataSource().getConnection()) {
      holder.createStatement().execute("SELECT pg_advisory_lock(1)");
      sendMore.run();
      until(this::isHeld);
      if (fault == Fault.KILL_NODE_AFTER_CONFIRMATION) {
        node.kill();
      }
      long before = confirmed();
      holder.createStatement().execute("SELECT pg_advisory_unlock(1)");
      if (fault != Fault.KILL_NODE_AFTER_CONFIRMATION) {
        until(() -> confirmed() > before);
        // Somewhere in the next batch.
        Thread.sleep(ThreadLocalRandom.current().nextInt(40));
      }
    }
    if (fault == Fault.KILL_BROKER) {
      broker.restart();
    } else {
      node.kill();
      startNode();
    }
  }

  private boolean isHeld() {
    return jdbc.queryForObject(
        """
        SELECT count(*) > 0 FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'advisory'""",
        Boolean.class);
  }

  private long confirmed() {
    return jdbc.queryForObject("SELECT confirmed FROM rm_transfer_out", Long.class);
  }

  private long count(String condition) {
    return jdbc.queryForObject("SELECT count(*) FROM rm_message WHERE " + condition, Long.class);
  }

  private void startNode() {
    node = ChildJvm.start(Application.class, arguments);
    node.awaitLine("The node has started");
  }

  private void send(QueueClient queues, int upTo) {
    new TransactionTemplate(new JdbcTransactionManager(database.dataSource()))
        .executeWithoutResult(
            transaction -> {
              for (int i = ids.size(); i < upTo; i++) {
                ids.add(queues.to("out").group("g" + i % GROUPS).send(Integer.toString(i)));
              }
            });
  }

  private void until(Callable<Boolean> condition) {
    await()
        .atMost(Application.PATIENCE)
        .pollInterval(Duration.ofMillis(20))
        .untilAsserted(
            () -> assertThat(condition.call()).as(() -> String.join("\n", node.lines())).isTrue());
  }

  private void check(BrokerType type, List<Arrival> arrivals) {
    Set<Integer> seen = new HashSet<>();
    Map<String, Integer> lastOfGroup = new HashMap<>();
    for (Arrival arrival : arrivals) {
      int number = Integer.parseInt(arrival.body());
      assertThat(arrival.id()).as("id of %d", number).isEqualTo(ids.get(number));
      assertThat(arrival.key()).isEqualTo("g" + number % GROUPS);
      if (seen.add(number)) {
        Integer last = lastOfGroup.put(arrival.key(), number);
        assertThat(number)
            .as("after %s", last)
            .isEqualTo(last == null ? number % GROUPS : last + GROUPS);
      }
    }
    assertThat(seen.size()).isEqualTo(ids.size());
    int repeats = arrivals.size() - seen.size();
    assertThat(repeats).as("repeats, which a kill after a confirmation must cause").isPositive();
    System.out.printf("%s: %d messages in order, %d repeats%n", type, seen.size(), repeats);
  }
}
