package io.reliablemessaging.deployment;

import static io.reliablemessaging.internal.engine.TestNodes.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.KilledSample;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ReliableMessagingSettings.Store;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.jdbc.Servers;
import io.reliablemessaging.internal.store.sqlite.EmbeddedStore;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * However the migration of a {@link KilledSample} goes, it must end as an undisturbed one does,
 * whose result {@code KilledSampleTest} reads.
 */
class MigrationTest {

  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final String STEP = "Migrating to format 2, step ";
  private static final Map<TestStore, List<String>> UNDISTURBED = new ConcurrentHashMap<>();

  /** Migrates, and stands still before the last step. */
  static class StuckBeforeTheLastStep {

    public static void main(String[] arguments) {
      var log = (Logger) LoggerFactory.getLogger("io.reliablemessaging.internal.store.jdbc.Schema");
      var stopper =
          new AppenderBase<ILoggingEvent>() {
            @Override
            protected void append(ILoggingEvent event) {
              while (event.getMessage().matches(STEP + "(\\d+) of \\1:.*")) {
                System.out.println("stuck");
                LockSupport.park();
              }
            }
          };
      stopper.start();
      log.addAppender(stopper);
      log.setLevel(Level.INFO);
      open(
          Path.of(arguments[0]),
          arguments.length == 1
              ? null
              : new DriverManagerDataSource(arguments[1], arguments[2], arguments[3]),
          Clock.system(),
          store -> {});
    }
  }

  @ParameterizedTest
  @EnumSource
  void theNextNodeFinishesAfterAKill(TestStore store) throws IOException {
    try (TestDatabase database = sample(store)) {
      List<String> arguments = new ArrayList<>(List.of(database.directory().toString()));
      if (store != TestStore.EMBEDDED) {
        // Without its write delay, H2 keeps the part that was done.
        String url = database.url() + (store == TestStore.H2 ? ";WRITE_DELAY=0" : "");
        arguments.addAll(List.of(url, database.username(), database.password()));
        // H2's file must be free for the child.
        database.close();
      }
      try (var child =
          ChildJvm.start(StuckBeforeTheLastStep.class, arguments.toArray(String[]::new))) {
        child.awaitLine("stuck");
        assertThat(child.lines()).anyMatch(line -> line.contains(STEP + "2 of "));
      }

      open(database);
      assertMigrated(database);
    }
  }

  /** The embedded store has no connection to lose, and migrates in one transaction. */
  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void aMigrationMayLoseItsConnectionAfterEachStatement(TestStore store) throws IOException {
    try (TestDatabase database = sample(store)) {
      int cuts = 0;
      while (true) {
        var left = new AtomicInteger(cuts + 1);
        DataSource source = cutWhenNoneIsLeft(plain(database), left);
        Throwable failure =
            catchThrowable(() -> open(database.directory(), source, Clock.system(), any -> {}));
        if (failure == null) {
          break;
        }
        assertThat(left).as("a failure before the cut: %s", failure).hasValueLessThanOrEqualTo(0);
        cuts++;
      }

      assertThat(cuts).isGreaterThan(10);
      assertMigrated(database);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void severalNodesMigrateAtOnce(TestStore store) throws Exception {
    try (TestDatabase database = sample(store)) {
      var together = new CyclicBarrier(6);
      Callable<Integer> start =
          () -> {
            int order = together.await();
            open(database);
            return order;
          };
      ExecutorService threads = Executors.newCachedThreadPool();
      List<Future<Integer>> started = threads.invokeAll(Collections.nCopies(6, start));
      threads.shutdown();

      assertThat(started).allSatisfy(Future::get);
      assertMigrated(database);
    }
  }

  @ParameterizedTest
  @CsvSource({"POSTGRESQL, postgresql", "MARIADB, mysql", "H2, h2"})
  void withoutInitializationTheScriptIsNamedAndCanBeAppliedByHand(TestStore store, String folder)
      throws IOException {
    String script = "io/reliablemessaging/store/" + folder + "/V2.sql";
    Consumer<Store> never = settings -> settings.setInitializeSchema(Store.InitializeSchema.NEVER);
    try (TestDatabase database = sample(store)) {
      Runnable start = () -> open(database.directory(), plain(database), Clock.system(), never);
      List<String> before = contents(database);
      assertThatThrownBy(start::run)
          .hasMessageContaining("at version 1, and this release needs version 2")
          .isInstanceOfSatisfying(
              ConfigurationException.class, e -> assertThat(e.getCure()).contains(script));
      assertThat(contents(database)).isEqualTo(before);

      new ResourceDatabasePopulator(new ClassPathResource(script)).execute(plain(database));

      start.run();
      assertMigrated(database);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void anUncommittedSendIsAwaitedWhileOthersGoOn(TestStore store) throws Exception {
    try (var nodes = new TestNodes(sample(store));
        Connection slow = begin(nodes.database);
        Connection other = begin(nodes.database)) {
      sendInFormatOne(slow, "slow");
      CompletableFuture<Engine> started = inBackground(nodes::start);
      awaitAWaitForATable(nodes.database);

      sendInFormatOne(other, "other");
      other.commit();
      assertThat(started).isNotDone();
      slow.commit();

      var client = new Client(started.get(), "waiting");
      assertThat(client.drain(5).subList(3, 5)).containsExactly("slow", "other");
      assertThatThrownBy(() -> sendInFormatOne(other, "late")).hasMessageContaining("priority");
    }
  }

  @Test
  void aMigrationThatLosesADeadlockTriesAgain() throws Exception {
    try (TestDatabase database = sample(TestStore.POSTGRESQL);
        Connection claim = begin(database)) {
      // The session that looks for the deadlock first is the one to fail.
      on(claim).execute("SET deadlock_timeout = '1h'; SELECT * FROM rm_message");
      CompletableFuture<Boolean> opened = inBackground(() -> open(database));
      awaitAWaitForATable(database);

      on(claim).execute("SELECT * FROM rm_gate FOR UPDATE");
      claim.commit();

      opened.get();
      assertMigrated(database);
    }
  }

  @Test
  void aTransactionThatNeverEndsIsNamedAsTheCause() throws Exception {
    try (TestDatabase database = sample(TestStore.POSTGRESQL);
        Connection backup = begin(database)) {
      on(backup).execute("SELECT * FROM rm_message");
      var clock = new ManualClock();
      CompletableFuture<Boolean> opened =
          inBackground(() -> open(database.directory(), plain(database), clock, any -> {}));
      awaitAWaitForATable(database);

      clock.jump(Tuning.MIGRATION_WAIT.plusSeconds(1));

      assertThatThrownBy(opened::get)
          .hasCauseInstanceOf(ConfigurationException.class)
          .hasMessageContaining("open transactions keep using them");
    }
  }

  private static TestDatabase sample(TestStore store) throws IOException {
    TestDatabase database = TestDatabase.create(store);
    KilledSample.restore(database);
    return database;
  }

  private static boolean open(TestDatabase database) {
    DataSource source = database.store() == TestStore.EMBEDDED ? null : plain(database);
    return open(database.directory(), source, Clock.system(), any -> {});
  }

  /** Opens and closes the store with no node on it, so that no message moves. Returns true. */
  private static boolean open(
      Path directory, DataSource source, Clock clock, Consumer<Store> customizer) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    customizer.accept(settings.getStore());
    var scheduler = new Scheduler(clock);
    try {
      (source == null
              ? EmbeddedStore.open(settings, clock)
              : Servers.open(source, settings, scheduler))
          .close();
    } finally {
      scheduler.close();
    }
    return true;
  }

  private static DataSource plain(TestDatabase database) {
    return database.store() == TestStore.EMBEDDED
        ? new DriverManagerDataSource("jdbc:sqlite:" + database.directory().resolve("store.db"))
        : new DriverManagerDataSource(database.url(), database.username(), database.password());
  }

  private static void assertMigrated(TestDatabase database) throws IOException {
    if (!UNDISTURBED.containsKey(database.store())) {
      try (TestDatabase other = sample(database.store())) {
        open(other);
        UNDISTURBED.put(other.store(), contents(other));
      }
    }
    assertThat(contents(database))
        .anyMatch(row -> row.startsWith("rm_schema [1, 2, 2,"))
        .isEqualTo(UNDISTURBED.get(database.store()));
  }

  /** The columns, the indexed columns and the rows of every table. */
  private static List<String> contents(TestDatabase database) {
    List<String> lines = new ArrayList<>();
    ConnectionCallback<Boolean> read =
        connection -> {
          DatabaseMetaData about = connection.getMetaData();
          String catalog = connection.getCatalog();
          String schema = connection.getSchema();
          for (List<String> table :
              rows(about.getTables(catalog, schema, null, new String[] {"TABLE"}))) {
            String name = table.get(2);
            rows(about.getColumns(catalog, schema, name, null))
                .forEach(column -> lines.add(name + " column " + column.get(3)));
            rows(about.getIndexInfo(catalog, schema, name, false, true))
                .forEach(index -> lines.add(name + " index " + index.subList(7, 9)));
            try (Statement statement = connection.createStatement()) {
              rows(statement.executeQuery("SELECT * FROM " + name))
                  .forEach(row -> lines.add(name.toLowerCase(Locale.ROOT) + " " + row));
            }
          }
          return true;
        };
    new JdbcTemplate(plain(database)).execute(read);
    Collections.sort(lines);
    return lines;
  }

  private static List<List<String>> rows(ResultSet result) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    while (result.next()) {
      List<String> row = new ArrayList<>();
      for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
        Object value = JdbcUtils.getResultSetValue(result, i);
        row.add(value instanceof byte[] data ? "#" + Arrays.hashCode(data) : String.valueOf(value));
      }
      rows.add(row);
    }
    return rows;
  }

  /** Counts down unprepared statements, such as those of a script, and cuts after the last. */
  private static DataSource cutWhenNoneIsLeft(DataSource source, AtomicInteger left) {
    return new DelegatingDataSource(source) {
      @Override
      public Connection getConnection() throws SQLException {
        Connection own = super.getConnection();
        return watched(own, Connection.class, own, left);
      }
    };
  }

  private static <T> T watched(Object target, Class<T> type, Connection own, AtomicInteger left) {
    MethodInterceptor watch =
        call -> {
          Object result = call.proceed();
          String method = call.getMethod().getName();
          if (method.equals("execute") && left.decrementAndGet() == 0) {
            own.close();
            throw new SQLNonTransientConnectionException("cut");
          }
          return method.equals("createStatement")
              ? watched(result, Statement.class, own, left)
              : result;
        };
    var proxy = new ProxyFactory(type, watch);
    proxy.setTarget(target);
    return type.cast(proxy.getProxy());
  }

  private static Connection begin(TestDatabase database) throws SQLException {
    Connection connection = plain(database).getConnection();
    connection.setAutoCommit(false);
    return connection;
  }

  /** A statement that is held up for good fails its test. */
  private static JdbcTemplate on(Connection connection) {
    var jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
    jdbc.setQueryTimeout(20);
    return jdbc;
  }

  /** Sends at priority 8, whose place in format 1 was 4. */
  private static void sendInFormatOne(Connection connection, String text) throws JMSException {
    byte[] data = message("waiting", text, 8, 0, 0).data();
    on(connection)
        .update(
            """
            INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at, transferred, data)
            VALUES (0, ?, 4, 8, ?, 1, 1, false, ?)
            """,
            Keys.of("waiting"),
            data.length,
            data);
  }

  private static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
  }

  private static void awaitAWaitForATable(TestDatabase database) {
    String waiters =
        database.store() == TestStore.POSTGRESQL
            ? "pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
            : "information_schema.processlist WHERE db = database() AND state LIKE '%metadata lock'";
    var jdbc = new JdbcTemplate(database.dataSource());
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(20))
        .until(() -> jdbc.queryForObject("SELECT count(*) FROM " + waiters, Long.class) > 0);
  }
}
