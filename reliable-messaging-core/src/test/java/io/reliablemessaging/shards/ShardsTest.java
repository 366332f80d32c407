package io.reliablemessaging.shards;

import static io.reliablemessaging.shards.ShardedShop.until;
import static io.reliablemessaging.shards.ShardedShop.withTables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.QueueTester;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.ShardSet;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.ShardStore;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.Unchecked;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsTemplate;

/** Messages stay in the shard that they were sent in. */
class ShardsTest extends ShardFixture {

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, false",
    "POSTGRESQL, true",
    "MARIADB, false",
    "MARIADB, true",
    "H2, false"
  })
  void aMessageAndItsEffectsStayInTheirShard(TestStore store, boolean onePool) {
    DataSource pool = database(store).dataSource();
    for (String name : List.of("a", "b")) {
      String schema = name + System.nanoTime();
      if (onePool) {
        new JdbcTemplate(pool).execute("CREATE SCHEMA " + schema);
      }
      tenants.add(
          name,
          withTables(
              onePool
                  ? Router.schema(pool, schema, store == TestStore.MARIADB)
                  : database(store).dataSource()));
    }
    try (var shop = new ShardedShop(tenants).listen()) {
      shop.send("a", "orders", "1", "2");
      shop.send("b", "orders", "3");

      assertThatThrownBy(
              () ->
                  tenants.runIn(
                      "a",
                      () ->
                          shop.transaction.executeWithoutResult(
                              status -> {
                                shop.jdbc.update("INSERT INTO shipment VALUES ('never')");
                                tenants.runIn(
                                    "b", () -> shop.jms.convertAndSend("orders", "switched"));
                              })))
          .hasStackTraceContaining("than that of shard 'b'");

      until(() -> shop.shipped("a").size() + shop.shipped("b").size() == 3);
      assertThat(shop.shipped("a")).containsExactlyInAnyOrder("a:1", "a:2");
      assertThat(shop.shipped("b")).containsExactly("b:3");
      assertThat(shop.in("b", () -> shop.jms.receiveAndConvert("shipped"))).isEqualTo("3");
      shop.jms.setReceiveTimeout(JmsTemplate.RECEIVE_TIMEOUT_NO_WAIT);
      assertThat(shop.in("b", () -> shop.jms.receive("shipped"))).isNull();
      assertThat(shop.node.getQueueAdmin().describe("shipped").status().pending()).isEqualTo(2);
      ShardStore own = ((ShardSet) Engines.shardsOf(shop.node)).engine("a").store().shard();
      List<Long> shipped = List.of(Keys.of("shipped"));
      until(() -> !own.pulse(shipped, List.of(), List.of(), 0).work());
      assertThat(own.pulse(shipped, shipped, List.of(), 0).work()).isTrue();
    }
  }

  @Test
  void aThreadInNoShardOrAnUnknownOneIsRefused() {
    addShards("a");
    try (var shop = new ShardedShop(tenants)) {
      assertThatThrownBy(() -> shop.jms.convertAndSend("orders", "1"))
          .hasMessageContaining("in no shard");
      assertThatThrownBy(() -> shop.jms.receive("orders")).hasMessageContaining("in no shard");
      assertThatThrownBy(() -> shop.node.getQueueClient().cancel("orders", "key"))
          .hasMessageContaining("in no shard");
      assertThatThrownBy(() -> tenants.runIn("b", () -> shop.jms.convertAndSend("orders", "1")))
          .hasMessageContaining("'b', which is not among");
    }
  }

  @Test
  void aSessionCommitsInOneShardAtATime() {
    addShards("a", "b");
    try (var shop = new ShardedShop(tenants);
        JMSContext context = shop.node.createContext(JMSContext.SESSION_TRANSACTED)) {
      Runnable send =
          () -> context.createProducer().send(context.createQueue("q"), tenants.current());
      tenants.runIn("a", send);
      assertThatThrownBy(() -> tenants.runIn("b", send)).hasMessageContaining("work in shard 'a'");
      context.commit();
      tenants.runIn("b", send);
      context.commit();

      JMSConsumer consumer = context.createConsumer(context.createQueue("q"));
      for (String shard : List.of("b", "a")) {
        assertThat(shop.in(shard, () -> consumer.receiveBody(String.class, 30_000)))
            .isEqualTo(shard);
        context.commit();
        assertThat(shop.in(shard, consumer::receiveNoWait)).isNull();
      }
    }
  }

  @Test
  void aSubscriberHasASubscriptionInEachShardEvenANewOne() {
    addShards("a");
    List<String> seen = new CopyOnWriteArrayList<>();
    try (var shop = new ShardedShop(tenants);
        JMSContext context = shop.node.createContext()) {
      context.setClientID("audit");
      context
          .createDurableConsumer(context.createTopic("news"), "all")
          .setMessageListener(
              message ->
                  seen.add(
                      tenants.current()
                          + ":"
                          + Unchecked.call(() -> message.getBody(String.class))));
      addShards("b");
      shop.jms.setPubSubDomain(true);
      shop.send("a", "news", "1");
      shop.send("b", "news", "2");

      until(() -> seen.size() == 2);
      assertThat(seen).containsExactlyInAnyOrder("a:1", "b:2");
    }
  }

  @Test
  void aRequestGetsItsReplyAndQueuesInMemoryAreServed() {
    addShards("a", "b");
    try (var shop =
            new ShardedShop(tenants, settings -> settings.queue("fast").setPersistent(false));
        JMSContext context = shop.node.createContext()) {
      context
          .createConsumer(context.createQueue("fast"))
          .setMessageListener(
              message ->
                  shop.jms.convertAndSend(
                      Unchecked.call(message::getJMSReplyTo), tenants.current()));

      for (String shard : List.of("a", "b")) {
        Message reply =
            shop.in(shard, () -> shop.jms.sendAndReceive("fast", Session::createMessage));
        assertThat(Unchecked.call(() -> reply.getBody(String.class))).isEqualTo(shard);
      }
    }
  }

  @Test
  void aBacklogInOneShardDoesNotKeepAnotherWaiting() {
    addShards("a", "b");
    try (var shop = new ShardedShop(tenants)) {
      shop.send(
          "a", "orders", IntStream.range(0, 20_000).mapToObj(i -> "a").toArray(String[]::new));
      shop.onShip = id -> LockSupport.parkNanos(20_000_000);
      shop.listen();
      until(() -> shop.shipped("a").size() > 10);
      shop.send("b", "orders", "1", "2", "3");

      until(() -> shop.shipped("b").size() == 3);
      assertThat(shop.shipped("a")).hasSizeLessThan(20_000);
    }
  }

  @Test
  void aShardThatHangsDoesNotGetEveryThread() {
    addShards("a", "b");
    var thaw = new CompletableFuture<Void>();
    var stuck = new AtomicInteger();
    try (var shop = new ShardedShop(tenants).listen()) {
      shop.onShip =
          id -> {
            if (id.equals("hangs")) {
              stuck.incrementAndGet();
              thaw.join();
            }
          };
      try {
        shop.send("a", "orders", Collections.nCopies(20, "hangs").toArray(String[]::new));
        until(() -> stuck.get() == ShardedShop.THREADS - 1);
        shop.send("b", "orders", Collections.nCopies(50, "fine").toArray(String[]::new));
        until(() -> shop.shipped("b").size() == 50);
      } finally {
        thaw.complete(null);
      }
      until(() -> shop.shipped("a").size() == 20);
    }
  }

  @Test
  void theTesterCoversEveryShard() {
    addShards("a", "b");
    try (var shop =
        new ShardedShop(tenants, settings -> settings.getStore().setTemporary(true)).listen()) {
      shop.send("a", "orders", "1");
      shop.send("b", "orders", "2");
      QueueTester tester = shop.node.getQueueTester();

      tester.awaitIdle(ShardedShop.PATIENCE, "orders");

      assertThat(tester.sent("shipped", String.class)).containsExactly("1", "2");
      assertThat(tester.sent("shipped"))
          .extracting(message -> message.getStringProperty("JMS_RM_Shard"))
          .containsExactly("a", "b");
      assertThatThrownBy(() -> tester.sent("misspelt")).isInstanceOf(UnknownQueueException.class);
    }
  }
}
