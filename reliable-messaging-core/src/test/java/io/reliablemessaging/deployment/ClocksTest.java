package io.reliablemessaging.deployment;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.FakeTime;
import io.reliablemessaging.testing.PostgresServer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Only the database's clock counts. */
class ClocksTest {

  private static final Duration LEASE = Duration.ofSeconds(3);
  private static final long FIVE_MINUTES = 300_000;

  /** Sends messages that are due and expire in five minutes, and consumes the delayed ones. */
  static class Skewed {

    public static void main(String[] arguments) throws Exception {
      var settings = new ReliableMessagingSettings();
      settings.getStore().setLease(LEASE);
      Engine engine =
          TestNodes.startEngine(
              settings, new DriverManagerDataSource(arguments[0], arguments[1], arguments[2]));
      sendTimed(engine);
      System.out.println("clock " + System.currentTimeMillis());
      System.out.println("received " + new Client(engine, "delayed").receive(120_000).getText());
    }
  }

  private static void sendTimed(Engine engine) throws JMSException {
    send(
        engine,
        message("delayed", "early", 4, 0, FIVE_MINUTES),
        message("expiring", "alive", 4, FIVE_MINUTES, 0));
  }

  @Tag("soak")
  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#servers")
  void nodesWithWrongClocksStealNoLeaseAndDoNothingEarly(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store);
        ChildJvm ahead = skewed(nodes.database, "+10m", "Pacific/Kiritimati");
        ChildJvm behind = skewed(nodes.database, "-10m", "America/St_Johns")) {
      assertThat(offsetOf(ahead)).isGreaterThan(FIVE_MINUTES);
      assertThat(offsetOf(behind)).isLessThan(-FIVE_MINUTES);
      String zone =
          store == TestStore.POSTGRESQL
              ? "SET TIME ZONE 'Asia/Kathmandu'"
              : "SET time_zone = '+05:45'";
      Engine engine =
          nodes.start(
              nodes.database.dataSource(config -> config.setConnectionInitSql(zone)),
              settings -> settings.getStore().setLease(LEASE));
      sendTimed(engine);
      send(engine, "q", "held");
      var holder = new Client(engine, "q");
      holder.receive();
      NodeStore peers = engine.store().nodes();
      List<Long> ids = peers.all().stream().map(NodeStore.Node::id).toList();

      long twoLeasesOn = System.currentTimeMillis() + 2 * LEASE.toMillis();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () -> peers.all().stream().allMatch(node -> node.leaseUntil() > twoLeasesOn + 1000));
      assertThat(peers.all()).extracting(NodeStore.Node::id).hasSize(3).containsAll(ids);
      holder.work.commit();
      assertThat(count(engine, "delayed", State.DELAYED)).isEqualTo(3);
      assertThat(new Client(engine, "expiring").drain(3)).containsOnly("alive");
    }
  }

  private static ChildJvm skewed(TestDatabase database, String offset, String zone) {
    return ChildJvm.start(
        FakeTime.shiftedBy(offset),
        List.of("-Duser.timezone=" + zone),
        Skewed.class,
        database.url(),
        database.username(),
        database.password());
  }

  private static long offsetOf(ChildJvm child) {
    return Long.parseLong(child.awaitLine("clock ").substring(6)) - System.currentTimeMillis();
  }

  @ParameterizedTest
  @EnumSource
  void timesMayLieBeyond2038(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start();
      long century = Duration.ofDays(36_500).toMillis();
      send(
          engine,
          message("q", "due in a century", 4, 0, century),
          message("q", "lasts a century", 4, century, 0));
      var client = new Client(engine, "q");
      TextMessage lasting = client.receive();
      assertThat(lasting.getText()).isEqualTo("lasts a century");
      assertThat(lasting.getJMSExpiration()).isEqualTo(lasting.getJMSTimestamp() + century);
      assertThat(client.receiveNoWait()).isNull();
    }
  }

  @Tag("soak")
  @Test
  void theDatabasesClockMayBeBeyond2038() throws Exception {
    try (PostgresServer server = PostgresServer.start(Map.of(), FakeTime.shiftedBy("+20y"));
        TestDatabase database = server.createDatabase();
        Engine engine =
            TestNodes.startEngine(new ReliableMessagingSettings(), database.dataSource())) {
      assertThat(Instant.ofEpochMilli(engine.now())).isAfter("2039-01-01T00:00:00Z");
      sendTimed(engine);
      send(engine, message("delayed", "soon", 4, 0, 100), message("expiring", "brief", 4, 1, 0));
      assertThat(new Client(engine, "delayed").drain(1)).containsExactly("soon");
      assertThat(new Client(engine, "DLQ").drain(1)).containsExactly("brief");
      assertThat(new Client(engine, "expiring").drain(1)).containsExactly("alive");
    }
  }
}
