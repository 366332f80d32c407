package io.reliablemessaging.shards;

import static io.reliablemessaging.shards.ShardedShop.until;
import static io.reliablemessaging.shards.ShardedShop.withTables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.Unchecked;
import java.sql.SQLException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.util.StringUtils;

/** Shards come, go, move, fail and doze while the node runs. */
class ShardLifeTest extends ShardFixture {

  @Test
  void aShardThatLeavesFinishesItsListenerAndKeepsItsMessages() {
    addShards("a", "b");
    var running = new CompletableFuture<Void>();
    var proceed = new CompletableFuture<Void>();
    try (var shop =
        new ShardedShop(
                tenants, settings -> settings.queue("orders").setRetrieval(Retrieval.SERIAL))
            .listen()) {
      shop.onShip =
          id -> {
            running.complete(null);
            proceed.join();
          };
      try {
        shop.send("a", "orders", "1", "2");
        until(running::isDone);
        tenants.names.remove("a");
        until(() -> shop.status("a") == null && shop.node.getQueueAdmin().shards().size() == 1);
        until(
            () ->
                shop.in(
                        "a",
                        () ->
                            Unchecked.call(
                                () ->
                                    Engines.shardsOf(shop.node)
                                        .current()
                                        .queue("orders")
                                        .consumers()
                                        .get()))
                    == 0);
      } finally {
        proceed.complete(null);
      }
      until(() -> shop.in("a", () -> shop.jdbc.queryForList("SELECT id FROM rm_node")).isEmpty());
      assertThat(shop.shipped("a")).containsExactly("a:1");

      tenants.names.add("a");
      until(() -> shop.shipped("a").size() == 2);
      assertThat(shop.shipped("a")).containsExactly("a:1", "a:2");
    }
  }

  @Test
  void aSecondNameForOneStoreIsRefusedButARenamingIsNot() {
    addShards("b");
    try (var shop = new ShardedShop(tenants)) {
      shop.send("b", "orders", "1");
    }
    tenants.add("a", tenants.targets.get("b"));
    try (var shop = new ShardedShop(tenants)) {
      assertThat(shop.status("b").up()).isTrue();
      assertThat(shop.status("a").error()).contains("Shards 'b' and 'a' lead to one store");
      assertThatThrownBy(() -> shop.send("a", "orders", "2"))
          .hasStackTraceContaining("lead to one store");
    }
    tenants.names.remove("b");
    try (var shop = new ShardedShop(tenants).listen()) {
      until(() -> shop.shipped("a").equals(List.of("a:1")));
    }
  }

  @Test
  void aShardThatIsMovedCarriesOnWithItsMessages() {
    TestDatabase old = database(TestStore.POSTGRESQL);
    tenants.add("a", withTables(old.dataSource()));
    try (var shop = new ShardedShop(tenants)) {
      shop.send("a", "orders", "copied");
    }
    old.close();
    String name = StringUtils.getFilename(old.url());
    var server = new JdbcTemplate(database(TestStore.POSTGRESQL).dataSource());
    server.execute("CREATE DATABASE %s_copy TEMPLATE %s".formatted(name, name));
    tenants.add("a", old.dataSource(config -> {}));
    try (var shop = new ShardedShop(tenants)) {
      shop.node.getQueueAdmin().purge("orders", MessageFilter.all());
      shop.listen();

      tenants.add("a", old.dataSource(config -> config.setJdbcUrl(old.url() + "_copy")));

      until(() -> shop.shipped("a").equals(List.of("a:copied")));
      shop.send("a", "orders", "new");
      until(() -> shop.shipped("a").size() == 2);
    }
  }

  @Test
  void aShardThatHangsAtStartUpHoldsUpNoOtherAndJoinsLater() {
    addShards("b");
    var thaw = new CompletableFuture<Void>();
    tenants.targets.put(
        "a",
        new DelegatingDataSource(withTables(database(TestStore.POSTGRESQL).dataSource())) {
          @Override
          public java.sql.Connection getConnection() throws SQLException {
            thaw.join();
            return super.getConnection();
          }
        });
    tenants.names.add("a");
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    try (var node = new ReliableMessagingConnectionFactory(settings, tenants.routing, tenants)) {
      tenants.runIn("b", () -> node.getQueueClient().to("q").send("1"));
      assertThat(node.getQueueAdmin().shards())
          .extracting(ShardStatus::up)
          .containsExactly(false, true);
      assertThat(node.getQueueAdmin().describe("q").status().pending()).isOne();

      thaw.complete(null);
      tenants.runIn("a", () -> node.getQueueClient().to("q").send("2"));
      assertThat(node.getQueueAdmin().describe("q").status().pending()).isEqualTo(2);
    } finally {
      thaw.complete(null);
    }
  }

  @Test
  @Tag("soak")
  void aScheduleTicksThoughItsShardDozesInBetween() {
    addShards("a");
    try (var shop = new ShardedShop(tenants).listen()) {
      tenants.runIn(
          "a",
          () ->
              shop.node
                  .getQueueClient()
                  .to("orders")
                  .key("k")
                  .cron("*/30 * * * * *", ZoneOffset.UTC)
                  .missed(MissedTicks.NONE)
                  .send("tick"));
      until(() -> !shop.shipped("a").isEmpty());
      until(() -> shop.doze("a").isDozing());
      int ticks = shop.shipped("a").size();
      until(() -> shop.shipped("a").size() > ticks);
    }
  }

  @Test
  @Tag("soak")
  void aBusyShardGivesItsConnectionsBackOnceItIsIdle() {
    addShards("a");
    var pool = (HikariDataSource) tenants.targets.get("a");
    try (var shop = new ShardedShop(tenants).listen()) {
      until(
          () -> {
            shop.send("a", "orders", Collections.nCopies(10, "1").toArray(String[]::new));
            return !shop.doze("a").isLean() && pool.getMaximumPoolSize() > 11;
          });
      until(
          () ->
              shop.doze("a").isDozing() && pool.getHikariPoolMXBean().getActiveConnections() == 1);
      assertThat(pool.getMaximumPoolSize()).isEqualTo(11);
    }
  }

  @Test
  void anIdleShardHasOneConnectionAndWakesForWork() {
    addShards("a", "b");
    var pool = (HikariDataSource) tenants.targets.get("a");
    int size = pool.getMaximumPoolSize();
    try (var shop = new ShardedShop(tenants).listen()) {
      until(
          () ->
              shop.doze("a").isDozing()
                  && shop.doze("b").isDozing()
                  && pool.getHikariPoolMXBean().getActiveConnections() == 1);
      shop.node.getQueueAdmin().overview();
      shop.node.getQueueAdmin().diagnose();
      assertThat(shop.doze("a").isDozing()).isTrue();
      assertThat(shop.status("a").up()).isTrue();

      try (var other = new ShardedShop(tenants)) {
        other.send("a", "orders", "2");
        tenants.runIn(
            "b",
            () -> other.node.getQueueClient().to("orders").after(Duration.ofSeconds(1)).send("3"));
      }
      until(() -> shop.shipped("a").size() == 1 && shop.shipped("b").size() == 1);
    }
    until(() -> pool.getMaximumPoolSize() == size);
  }
}
