package io.reliablemessaging.shards;

import static io.reliablemessaging.shards.ShardedShop.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import io.reliablemessaging.testing.Unchecked;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.config.SimpleJmsListenerEndpoint;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;

/** Shards share connections, sessions and containers, but not their messages or their troubles. */
class ShardsApartTest extends ShardFixture {

  private static void allowAnyListener(ReliableMessagingSettings settings) {
    settings.queue("orders").setRequireExactlyOnce(false);
  }

  private static DefaultMessageListenerContainer container(
      ConnectionFactory connections, String concurrency, MessageListener listener) {
    var factory = new ReliableListenerContainerFactory();
    factory.setConnectionFactory(connections);
    var endpoint = new SimpleJmsListenerEndpoint();
    endpoint.setId("orders");
    endpoint.setDestination("orders");
    endpoint.setConcurrency(concurrency);
    endpoint.setMessageListener(listener);
    DefaultMessageListenerContainer container = factory.createListenerContainer(endpoint);
    container.afterPropertiesSet();
    return container;
  }

  @Test
  void aCacheDoesNotPassAListenersConsumerToAReceive() {
    addShards("a", "b");
    try (var shop = new ShardedShop(tenants, ShardsApartTest::allowAnyListener)) {
      var cache = new CachingConnectionFactory(shop.node);
      try {
        var heard = new CompletableFuture<Void>();
        var container = container(cache, "1", message -> heard.complete(null));
        container.start();
        shop.send("a", "orders", "heard");
        until(heard::isDone);
        container.shutdown();

        var cached = new JmsTemplate(cache);
        cached.setSessionTransacted(true);
        cached.setReceiveTimeout(1000);
        shop.send("b", "orders", "of b");
        assertThat(shop.in("a", () -> cached.receiveAndConvert("orders"))).isNull();
      } finally {
        cache.destroy();
      }
      assertThat(shop.in("b", () -> shop.jms.receiveAndConvert("orders"))).isEqualTo("of b");
    }
  }

  @Test
  void aCommitThatFailsInOneShardDoesNotRestartTheListenersOfAnother() {
    addShards("a", "b");
    List<String> calls = new CopyOnWriteArrayList<>();
    List<JMSException> failures = new CopyOnWriteArrayList<>();
    var proceed = new CompletableFuture<Void>();
    try (var shop = new ShardedShop(tenants, ShardsApartTest::allowAnyListener)) {
      var inA = new JdbcTemplate(tenants.targets.get("a"));
      inA.execute(
          "ALTER TABLE rm_message ADD CONSTRAINT no_replies CHECK (queue_id <> %d)"
              .formatted(Keys.of("replies")));
      var container =
          container(
              shop.node,
              "3-3",
              message -> {
                calls.add(tenants.current());
                shop.jms.convertAndSend("replies", tenants.current());
                if (tenants.current().equals("b")) {
                  proceed.join();
                }
              });
      container.setExceptionListener(failures::add);
      container.start();
      try {
        shop.send("b", "orders", "1");
        until(() -> calls.contains("b"));
        shop.send("a", "orders", "2");
        until(() -> Collections.frequency(calls, "a") >= 3);
        inA.execute("ALTER TABLE rm_message DROP CONSTRAINT no_replies");
        proceed.complete(null);

        for (String shard : List.of("a", "b")) {
          assertThat(shop.in(shard, () -> shop.jms.receiveAndConvert("replies"))).isEqualTo(shard);
        }
        assertThat(calls).containsOnlyOnce("b");
        assertThat(failures).isEmpty();
      } finally {
        proceed.complete(null);
        container.shutdown();
      }
    }
  }

  @Test
  void aConnectionClosesCleanlyAfterAShardHasLeft() throws JMSException {
    addShards("a", "b");
    try (var shop = new ShardedShop(tenants)) {
      Connection connection = shop.node.createConnection();
      Session session = connection.createSession();
      for (String shard : List.of("a", "b")) {
        shop.in(shard, () -> Unchecked.call(session::createTemporaryQueue));
      }
      tenants.names.remove("a");
      var inA = new JdbcTemplate(tenants.targets.get("a"));
      until(() -> inA.queryForList("SELECT id FROM rm_node").isEmpty());

      connection.close();

      assertThat(
              new JdbcTemplate(tenants.targets.get("b"))
                  .queryForList("SELECT id FROM rm_queue WHERE owner_node <> 0"))
          .isEmpty();
    }
  }
}
