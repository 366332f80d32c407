package io.reliablemessaging.shards;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.PostgresServer;
import io.reliablemessaging.testing.Scratch;
import io.reliablemessaging.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Two nodes on three servers. Nodes are killed, and a server is stopped or frozen for a while. */
class ShardFaultRunTest {

  private static final List<String> SHARDS = List.of("a", "b", "c");

  private final Map<String, PostgresServer> servers = new HashMap<>();
  private final Map<String, JdbcTemplate> databases = new HashMap<>();
  private final List<String> arguments =
      new ArrayList<>(
          List.of(
              "--spring.config.name=none",
              "--rm.store.lease=3s",
              "--rm.defaults.require-exactly-once=true",
              "--rm.defaults.retry.max-delay=1s",
              "--rm.store.directory=" + Scratch.directory("none")));
  private final List<ChildJvm> launched = new ArrayList<>();
  private final ChildJvm[] nodes = new ChildJvm[2];

  @BeforeEach
  void start() {
    for (String shard : SHARDS) {
      PostgresServer server = PostgresServer.start();
      servers.put(shard, server);
      TestDatabase database = server.createDatabase();
      var jdbc =
          new JdbcTemplate(
              new DriverManagerDataSource(
                  database.url(), database.username(), database.password()));
      // With no key, a duplicate shows.
      List.of("purchase", "shipment", "bill")
          .forEach(table -> jdbc.execute("CREATE TABLE " + table + " (id text, shard text)"));
      databases.put(shard, jdbc);
      String prefix = "--shards." + shard;
      arguments.addAll(
          List.of(
              prefix + ".url=" + database.url(),
              prefix + ".username=" + database.username(),
              prefix + ".password=" + database.password()));
    }
    nodes[0] = launch();
    nodes[1] = launch();
    Stream.of(nodes).forEach(node -> node.awaitLine(ShardNode.STARTED));
    awaitProgress(SHARDS);
  }

  @AfterEach
  void stop() throws IOException {
    launched.forEach(ChildJvm::close);
    servers.values().forEach(PostgresServer::close);
    Path logs = Files.createDirectories(Path.of("target", "runs", "shards"));
    for (int i = 0; i < launched.size(); i++) {
      Files.write(logs.resolve("node-" + i + ".log"), launched.get(i).lines());
    }
  }

  @Test
  void eachEffectHappensOnceAndInItsOwnShard() {
    servers.get("a").stopImmediately();
    awaitProgress(List.of("b", "c"));
    replace(0);
    awaitProgress(List.of("b", "c"));
    nodes[1].kill();
    // The node that is left has never seen this shard.
    servers.get("a").restart();
    awaitProgress(SHARDS);
    drainAndCheck();
  }

  /** Each round stops or freezes a server, compares the others' rates, and kills a node. */
  @Test
  @Tag("soak")
  void theOtherShardsKeepTheirRate() throws InterruptedException {
    Duration window = Duration.ofSeconds(Long.getLong("shards.seconds", 20));
    for (int round = 0; round < Integer.getInteger("shards.rounds", 6); round++) {
      String victim = SHARDS.get(round % SHARDS.size());
      List<String> others = SHARDS.stream().filter(shard -> !shard.equals(victim)).toList();
      boolean frozen = round % 2 == 1;
      double usual = rate(others, window);
      PostgresServer server = servers.get(victim);
      (frozen ? (Runnable) server::freeze : (Runnable) server::stopImmediately).run();
      double meanwhile = rate(others, window);
      System.out.printf(
          "Shard %s %s: the others bill %.0f/s before and %.0f/s meanwhile%n",
          victim, frozen ? "frozen" : "stopped", usual, meanwhile);
      assertThat(meanwhile).isGreaterThan(0.8 * usual);
      replace(round % 2);
      (frozen ? (Runnable) server::thaw : (Runnable) server::restart).run();
      awaitProgress(SHARDS);
      // A backlog would pass for the next round's usual rate.
      until(
          () ->
              SHARDS.stream()
                  .allMatch(shard -> count(shard, "purchase") - count(shard, "bill") < 30));
    }
    drainAndCheck();
  }

  private ChildJvm launch() {
    ChildJvm node = ChildJvm.start(ShardNode.class, arguments.toArray(String[]::new));
    launched.add(node);
    return node;
  }

  private void replace(int node) {
    nodes[node].kill();
    nodes[node] = launch();
    nodes[node].awaitLine(ShardNode.STARTED);
  }

  private double rate(List<String> shards, Duration window) throws InterruptedException {
    long before = shards.stream().mapToLong(shard -> count(shard, "bill")).sum();
    long start = System.nanoTime();
    Thread.sleep(window.toMillis());
    return (shards.stream().mapToLong(shard -> count(shard, "bill")).sum() - before)
        * 1e9
        / (System.nanoTime() - start);
  }

  private void awaitProgress(List<String> shards) {
    Map<String, Long> before =
        shards.stream().collect(Collectors.toMap(shard -> shard, shard -> count(shard, "bill")));
    until(() -> shards.stream().allMatch(shard -> count(shard, "bill") > before.get(shard) + 40));
  }

  private void drainAndCheck() {
    List<ChildJvm> living = Stream.of(nodes).filter(ChildJvm::isAlive).toList();
    living.forEach(node -> node.send("stop"));
    living.forEach(node -> node.awaitLine(ShardNode.STOPPED));
    until(() -> SHARDS.stream().allMatch(shard -> count(shard, "rm_message WHERE state < 5") == 0));
    living.forEach(ChildJvm::terminate);
    for (String shard : SHARDS) {
      List<String> sold = rows(shard, "purchase");
      assertThat(sold).allMatch(row -> row.startsWith(shard + ":"));
      assertThat(rows(shard, "shipment")).isEqualTo(sold);
      assertThat(rows(shard, "bill")).isEqualTo(sold);
      System.out.printf(
          "Shard %s: %d purchases, each shipped and billed once%n", shard, sold.size());
    }
  }

  private List<String> rows(String shard, String table) {
    return databases
        .get(shard)
        .queryForList("SELECT shard || ':' || id FROM " + table + " ORDER BY 1", String.class);
  }

  private long count(String shard, String rows) {
    return databases.get(shard).queryForObject("SELECT count(*) FROM " + rows, Long.class);
  }

  private static void until(Callable<Boolean> condition) {
    await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(250)).until(condition);
  }
}
