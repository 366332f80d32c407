package io.reliablemessaging.deployment;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.Deletion;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class SchemaLifeCycleTest {

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void tenNodesStartAtOnceOnAnEmptyDatabase(TestStore store) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (TestDatabase database = TestDatabase.create(store)) {
      var together = new CyclicBarrier(10);
      Callable<Engine> start =
          () -> {
            var settings = new ReliableMessagingSettings();
            settings.queue("q").setRetrieval(Retrieval.SERIAL);
            together.await();
            Engine engine = TestNodes.startEngine(settings, database.dataSource());
            send(engine, "q", "up");
            return engine;
          };
      List<Engine> engines = new ArrayList<>();
      try {
        for (Future<Engine> started : threads.invokeAll(Collections.nCopies(10, start))) {
          engines.add(started.get());
        }
        assertThat(count(engines.get(0), "q", State.READY)).isEqualTo(10);
      } finally {
        engines.forEach(engine -> threads.execute(engine::close));
        threads.shutdown();
        await().until(threads::isTerminated);
      }
    }
  }

  /** H2 and MariaDB commit each new table, so other nodes see one that lacks its row. */
  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "H2"})
  void aNodeLeavesTheSchemaToTheOneThatIsCreatingIt(TestStore store) throws Exception {
    var created = new CompletableFuture<>();
    var goOn = new CompletableFuture<>();
    try (TestDatabase database = TestDatabase.create(store)) {
      DataSource pool = database.dataSource();
      DataSource slow =
          afterCreating(
              "rm_schema",
              pool,
              () -> {
                created.complete(null);
                return goOn.get();
              });
      var first =
          new FutureTask<>(() -> TestNodes.startEngine(new ReliableMessagingSettings(), slow));
      var second =
          new FutureTask<>(() -> TestNodes.startEngine(new ReliableMessagingSettings(), pool));
      long rows;
      try {
        new Thread(first).start();
        await().until(created::isDone);
        new Thread(second).start();
        await().until(() -> threadsIn("underSchemaLock") >= 2);
        rows = new JdbcTemplate(pool).queryForObject("SELECT count(*) FROM rm_schema", Long.class);
      } finally {
        goOn.complete(null);
      }
      try (Engine sender = first.get();
          Engine receiver = second.get()) {
        assertThat(rows).isZero();
        send(sender, "q", "hello");
        assertThat(new Client(receiver, "q").drain(1)).containsExactly("hello");
      }
    }
  }

  private static long threadsIn(String method) {
    return Thread.getAllStackTraces().values().stream()
        .filter(stack -> Arrays.toString(stack).contains(method))
        .count();
  }

  /** Starts a node, and stops for good once it has created the message table. */
  static class StuckInMigration {

    public static void main(String[] arguments) {
      var dataSource = new DriverManagerDataSource(arguments[0], arguments[1], arguments[2]);
      Callable<?> stop =
          () -> {
            System.out.println("half way");
            return System.in.readAllBytes();
          };
      TestNodes.startEngine(
          new ReliableMessagingSettings(), afterCreating("rm_message", dataSource, stop));
    }
  }

  /** Calls a hook on the thread that has just created a table. */
  private static DataSource afterCreating(String table, DataSource target, Callable<?> hook) {
    return (DataSource) watched(target, DataSource.class, table, hook);
  }

  private static Object watched(Object target, Class<?> type, String table, Callable<?> hook) {
    MethodInterceptor watch =
        call -> {
          Object result = call.proceed();
          String method = call.getMethod().getName();
          if (method.equals("execute")
              && call.getArguments()[0]
                  .toString()
                  .matches("(?s)CREATE TABLE [A-Z ]*" + table + " .*")) {
            hook.call();
          }
          return switch (method) {
            case "getConnection" -> watched(result, Connection.class, table, hook);
            case "createStatement" -> watched(result, Statement.class, table, hook);
            default -> result;
          };
        };
    var proxy = new ProxyFactory(type, watch);
    proxy.setTarget(target);
    return proxy.getProxy();
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void theNextNodeFinishesWhatAKilledOneBegan(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      TestDatabase database = nodes.database;
      // Without its write delay, H2 keeps the half that was done.
      String url = database.url() + (store == TestStore.H2 ? ";WRITE_DELAY=0" : "");
      try (ChildJvm child =
          ChildJvm.start(StuckInMigration.class, url, database.username(), database.password())) {
        child.awaitLine("half way");
      }
      Engine engine = nodes.start();
      send(engine, "q", "hello");
      assertThat(new Client(engine, "q").drain(1)).containsExactly("hello");
    }
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#servers")
  void trafficOutlastsANewerSchemaAndNodesWithOtherSettings(TestStore store) {
    try (TestDatabase database = TestDatabase.create(store)) {
      DataSource pool = database.dataSource(config -> config.setMaximumPoolSize(12));
      Shop.createTables(pool);
      try (var old = new Shop(pool);
          var traffic = new Traffic(old)) {
        traffic.awaitMore(50);
        for (String table : List.of("rm_message", "rm_queue", "rm_node", "rm_gate", "rm_dedup")) {
          old.jdbc.execute("ALTER TABLE " + table + " ADD COLUMN added bigint");
        }
        old.jdbc.update("UPDATE rm_schema SET version = version + 1");
        try (var changed =
            new Shop(
                pool,
                settings -> {
                  settings.getStore().setLease(Duration.ofSeconds(5));
                  settings.queue(Shop.QUEUE).setDeletion(Deletion.IMMEDIATE);
                  settings.queue(Shop.QUEUE).setMaxInFlight(4);
                  settings.queue(Shop.QUEUE).setPrefetch("0");
                })) {
          await()
              .until(
                  () ->
                      Engines.of(old.node).queue(Shop.QUEUE).policy().deletion()
                          == Deletion.IMMEDIATE);
          changed.purchase(
              message -> {
                message.setStringProperty("JMS_RM_DeduplicationId", "once");
                return message;
              });
          traffic.awaitMore(100);
          await().until(() -> changed.deliveries.get() > 0);
        }
        traffic.awaitMore(50);
        traffic.assertUndisturbed();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void aSchemaThatThisReleaseCannotUseIsRefused(TestStore store) {
    try (var nodes = new TestNodes(store)) {
      nodes.start().close();
      new JdbcTemplate(nodes.database.dataSource())
          .update("UPDATE rm_schema SET version = 99, oldest_compatible = 98");
      assertThatThrownBy(nodes::start)
          .isInstanceOf(ConfigurationException.class)
          .hasMessageContaining("knows version 98");
    }
  }
}
