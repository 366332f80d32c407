package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A test run drops the tables that a killed one has left, and no others. */
class TemporaryStoresTest {

  /** Above every process id that Linux and macOS give out. */
  private static final int NO_PROCESS = 0x7ffffff0;

  /** Holds a temporary store until it is killed. */
  public static void main(String[] login) throws IOException {
    start(new DriverManagerDataSource(login[0], login[1], login[2]));
    System.out.println("started");
    System.in.read();
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void theTablesOfASuspendedJvmStayAndThoseOfAKilledOneGo(TestStore store) {
    try (TestDatabase database = TestDatabase.create(store);
        ChildJvm run =
            ChildJvm.start(
                TemporaryStoresTest.class,
                database.url(),
                database.username(),
                database.password())) {
      run.awaitLine("started");
      List<String> own = tables(database);
      String nodes = own.stream().filter(name -> name.endsWith("_node")).findFirst().orElseThrow();
      run.freeze();
      new JdbcTemplate(database.dataSource()).update("UPDATE " + nodes + " SET lease_until = 1");
      start(database.dataSource()).close();
      assertThat(tables(database)).containsExactlyInAnyOrderElementsOf(own);

      run.kill();
      start(database.dataSource()).close();
      assertThat(tables(database)).isEmpty();
    }
  }

  @Test
  void aStoreOfAnotherMachineStaysWhileItHasALeaseOrMayBeStarting() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL)) {
      long now = Instant.now().getEpochSecond();
      String leased = nodeTable(database, name(now - 7200, 1), Long.MAX_VALUE);
      String starting = nodeTable(database, name(now, 2));
      String notOurs = nodeTable(database, "rmtesting", 1);
      nodeTable(database, name(now - 7200, 3));
      nodeTable(database, name(now, 4), 1);
      nodeTable(database, "rmtest0123456789abcdef", 1);

      start(database.dataSource()).close();

      assertThat(tables(database)).containsExactlyInAnyOrder(leased, starting, notOurs);
    }
  }

  private static String name(long made, int random) {
    return "rmtest%08x%08x%08x".formatted(made, NO_PROCESS, random);
  }

  private static String nodeTable(TestDatabase database, String system, long... leases) {
    var jdbc = new JdbcTemplate(database.dataSource());
    String table = system + "_node";
    jdbc.execute(
        "CREATE TABLE " + table + " (id bigint, host text, started_at bigint, lease_until bigint)");
    for (long lease : leases) {
      jdbc.update("INSERT INTO " + table + " VALUES (1, 'elsewhere', 0, ?)", lease);
    }
    return table;
  }

  private static ReliableMessagingConnectionFactory start(DataSource dataSource) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setTemporary(true);
    return new ReliableMessagingConnectionFactory(settings, dataSource);
  }

  private static List<String> tables(TestDatabase database) {
    String schema = database.store() == TestStore.POSTGRESQL ? "current_schema()" : "database()";
    return new JdbcTemplate(database.dataSource())
        .queryForList(
            "SELECT table_name FROM information_schema.tables WHERE table_schema = " + schema,
            String.class);
  }
}
