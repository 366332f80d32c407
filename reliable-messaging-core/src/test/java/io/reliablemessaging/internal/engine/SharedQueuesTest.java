package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The queue "out" of the system "shop" leads to the queue "in" of the system "billing". */
class SharedQueuesTest {

  private static Engine billing(TestNodes nodes, Consumer<ReliableMessagingSettings> customizer) {
    return nodes.start(
        settings -> {
          settings.setSystemName("billing");
          settings.queue("in").setKind(QueueKind.SHARED_RECEIVE);
          customizer.accept(settings);
        });
  }

  private static void shop(ReliableMessagingSettings settings) {
    settings.setSystemName("shop");
    lead(settings, "out", "billing", "in");
  }

  private static void lead(
      ReliableMessagingSettings settings, String name, String system, String target) {
    QueueSettings queue = settings.queue(name);
    queue.setKind(QueueKind.SHARED_SEND);
    queue.setWhenFull(WhenFull.FAIL);
    queue.getTarget().setSystem(system);
    queue.getTarget().setQueue(target);
  }

  private static void sendAlone(Engine shop, String text) {
    try {
      shop.openSession(Session.AUTO_ACKNOWLEDGE, e -> {})
          .sends()
          .send(List.of(shop.catalog().named("out")), message("out", text, 4, 0, 0));
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void sendsArriveAloneInASessionAndInATransaction(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine billing = billing(nodes, settings -> {});
      Engine shop = nodes.start(SharedQueuesTest::shop);
      var transaction =
          new TransactionTemplate(new JdbcTransactionManager(nodes.database.dataSource()));
      sendAlone(shop, "alone");
      send(
          shop,
          message("local", "before it", 4, 0, 0),
          message("out", "session", 4, 0, 0),
          message("local", "after it", 4, 0, 0));
      transaction.executeWithoutResult(
          status -> {
            sendAlone(shop, "rolled back");
            status.setRollbackOnly();
          });
      transaction.executeWithoutResult(
          status -> {
            sendAlone(shop, "joined");
            var joined = new JdbcTemplate(nodes.database.dataSource());
            assertThat(joined.queryForObject("SELECT count(*) FROM billing_message", Long.class))
                .isEqualTo(3);
            assertThat(count(billing, "in", State.READY)).isEqualTo(2);
          });

      try (var client = new Client(billing, "in")) {
        assertThat(client.drain(3)).containsExactly("alone", "session", "joined");
      }
      assertThat(count(shop, "local", State.READY)).isEqualTo(2);
      try (var client = new Client(shop, "local")) {
        assertThat(client.drain(2)).containsExactly("before it", "after it");
      }
      assertThat(count(shop, "out", State.READY)).isZero();
    }
  }

  @Test
  void aSendWakesTheReceiverAndKeepsItsDeduplicationId() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      Engine billing =
          billing(nodes, settings -> settings.getStore().setPollInterval(Duration.ofHours(1)));
      Engine shop = nodes.start(SharedQueuesTest::shop);
      await()
          .until(
              () ->
                  Stream.of(billing, shop)
                      .allMatch(engine -> engine.store().nodes().isListening()));
      var woken = new AtomicInteger();
      send(billing, "in", "own", "JMS_RM_DeduplicationId", "d");
      billing.durable().consumers().watch(billing.queue("in"), any -> woken.incrementAndGet());
      send(
          shop,
          message("out", "duplicate", 4, 0, 0, "JMS_RM_DeduplicationId", "d"),
          message("out", "last", 4, 0, 0));
      await().until(() -> woken.get() > 0);
      try (var client = new Client(billing, "in")) {
        assertThat(client.drain(2)).containsExactly("own", "last");
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void onlyASharedQueueOfACompatibleSystemIsWritten(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine billing = billing(nodes, settings -> settings.queue("private"));
      Engine shop =
          nodes.start(
              settings -> {
                shop(settings);
                lead(settings, "toPrivate", "billing", "private");
                lead(settings, "toUnknown", "billing", "unknown");
                lead(settings, "toNobody", "nobody", "in");
              });
      assertRefused(shop, "toPrivate", "kind: shared-receive");
      assertRefused(shop, "toUnknown", "kind: shared-receive");
      assertRefused(shop, "toNobody", "cannot be read");
      new JdbcTemplate(nodes.database.dataSource())
          .update("UPDATE billing_schema SET version = 4, oldest_compatible = 3");
      assertRefused(shop, "out", "not compatible");
      assertThat(count(billing, "in", State.READY) + count(billing, "private", State.READY))
          .isZero();
    }
  }

  @Test
  void theEmbeddedStoreIsNotShared() {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      assertRefused(nodes.start(SharedQueuesTest::shop), "out", "use a transfer queue");
    }
  }

  private static void assertRefused(Engine shop, String queue, String advice) {
    assertThatThrownBy(() -> send(shop, queue, "refused"))
        .isInstanceOf(InvalidDestinationException.class)
        .hasMessageContaining(advice);
  }

  @Test
  void theReceiversPauseHoldsSendersBack() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL)) {
      Engine billing = billing(nodes, settings -> {});
      billing.catalog().pause(billing.queue("in"), QueueFlow.SEND, 0);
      Engine shop = nodes.start(SharedQueuesTest::shop);
      assertThatThrownBy(() -> send(shop, "out", "early"))
          .isInstanceOf(ResourceAllocationException.class)
          .hasMessageContainingAll("billing", "paused");
      billing.catalog().resume(billing.queue("in"), QueueFlow.SEND);
      await()
          .ignoreException(ResourceAllocationException.class)
          .untilAsserted(() -> send(shop, "out", "resumed"));
      assertThat(count(billing, "in", State.READY)).isOne();
    }
  }

  /** The grants are those of docs/queue-kinds.md. */
  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void theLeastGrantsLetASenderWriteWithinTheLimitAndReadNoMessage(TestStore store)
      throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine billing = billing(nodes, settings -> settings.queue("in").setMaxMessages(2L));
      nodes.start(SharedQueuesTest::shop).close();
      var owner = new JdbcTemplate(nodes.database.dataSource());
      String user = "shop" + Long.toHexString(System.nanoTime());
      boolean postgres = store == TestStore.POSTGRESQL;
      owner.execute(
          "CREATE USER " + user + (postgres ? " PASSWORD 'secret'" : " IDENTIFIED BY 'secret'"));
      String ownTables =
          "SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'shop%' AND table_schema = "
              + (postgres ? "current_schema()" : "database()");
      for (String table : owner.queryForList(ownTables, String.class)) {
        owner.execute("GRANT ALL ON " + table + " TO " + user);
      }
      owner.execute("GRANT SELECT ON billing_schema TO " + user);
      owner.execute("GRANT SELECT ON billing_queue TO " + user);
      owner.execute("GRANT SELECT (state, queue_id, size, messages) ON billing_message TO " + user);
      if (postgres) {
        owner.execute("GRANT USAGE ON SEQUENCE shop_message_id, billing_message_id TO " + user);
      }
      DataSource limited =
          nodes.database.dataSource(
              pool -> {
                pool.setUsername(user);
                pool.setPassword("secret");
              });
      Engine shop = nodes.start(limited, SharedQueuesTest::shop);
      assertThatThrownBy(
              () ->
                  send(
                      shop,
                      message("local", "beside it", 4, 0, 0),
                      message("out", "not granted", 4, 0, 0)))
          .hasMessageContaining("denied");
      assertThat(count(shop, "local", State.READY)).isZero();

      owner.execute("GRANT INSERT ON billing_message TO " + user);
      sendAlone(shop, "alone");
      new TransactionTemplate(new JdbcTransactionManager(limited))
          .executeWithoutResult(status -> sendAlone(shop, "joined"));
      assertThatThrownBy(() -> send(shop, "out", "too many"))
          .isInstanceOf(ResourceAllocationException.class)
          .hasMessageContaining("max-messages=2");
      assertThatThrownBy(
              () -> new JdbcTemplate(limited).queryForList("SELECT data FROM billing_message"))
          .rootCause()
          .hasMessageContaining("denied");
      try (var client = new Client(billing, "in")) {
        assertThat(client.drain(2)).containsExactly("alone", "joined");
      }
    }
  }
}
