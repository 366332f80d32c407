package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.Unchecked;
import java.io.StringReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PgConnection;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What a program could do with its pool and its driver still works while sends wait. */
@Timeout(120)
class WatchedConnectionsTest {

  private static int rows(Sales sales) {
    return sales.jdbc.queryForObject("SELECT count(*) FROM rm_message WHERE state <> 5", int.class);
  }

  /** Two sends that wait for the commit share a row. */
  private static int rowsOfTwoSends(Sales sales) {
    sales.inTransaction(connection -> List.of("a", "b").forEach(sales::send));
    int rows = rows(sales);
    assertThat(sales.drain()).containsExactly("a", "b");
    return rows;
  }

  private static void sendAroundASavepoint(Sales sales, Statement statement) throws SQLException {
    sales.send("before");
    statement.execute("SAVEPOINT mark");
    sales.send("undone");
    statement.execute("ROLLBACK TO SAVEPOINT mark");
    sales.send("after");
  }

  @ParameterizedTest
  @ValueSource(classes = {Connection.class, BaseConnection.class, PgConnection.class})
  void anUnwrappedConnectionSetsSavepointsAndCopies(Class<? extends Connection> type) {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var sales = new Sales(database.dataSource())) {
      sales.jdbc.execute("CREATE TABLE copied (id int)");
      sales.inTransaction(
          connection -> {
            sales.send("first");
            Connection inner = connection.unwrap(type);
            try (Statement statement = inner.createStatement()) {
              sendAroundASavepoint(sales, statement);
            }
            ((PGConnection) inner)
                .getCopyAPI()
                .copyIn("COPY copied FROM STDIN", new StringReader("1\n"));
            var copy = new CopyManager((BaseConnection) inner);
            sales.send("last");
            copy.copyIn("COPY copied FROM STDIN", new StringReader("2\n"));
          });

      assertThat(sales.drain()).containsExactly("first", "before", "after", "last");
      assertThat(sales.jdbc.queryForList("SELECT id FROM copied", int.class)).containsExactly(1, 2);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void aStatementOfTheDriversOwnSetsSavepoints(String driver) {
    Class<? extends Statement> type =
        driver.equals("mysql")
            ? com.mysql.cj.jdbc.StatementImpl.class
            : org.mariadb.jdbc.Statement.class;
    try (TestDatabase database = TestDatabase.create(TestStore.MARIADB);
        var sales = new Sales(withDriver(database, driver))) {
      assertThat(rowsOfTwoSends(sales)).isOne();
      sales.inTransaction(
          connection -> {
            try (Statement statement = connection.createStatement()) {
              sendAroundASavepoint(sales, statement.unwrap(type));
            }
          });

      assertThat(sales.drain()).containsExactly("before", "after");
    }
  }

  static DataSource withDriver(TestDatabase database, String driver) {
    return database.dataSource(
        config -> config.setJdbcUrl(config.getJdbcUrl().replace("mariadb", driver)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void anEarlyWriteLeavesTheLastInsertIdAlone(String driver) {
    try (TestDatabase database = TestDatabase.create(TestStore.MARIADB);
        var sales = new Sales(withDriver(database, driver))) {
      sales.jdbc.execute("CREATE TABLE sale (id int AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT 77");
      sales.inTransaction(
          connection -> {
            sales.send("sold");
            sales.jdbc.update("INSERT INTO sale VALUES ()");
            sales.jdbc.execute("SET @sale = LAST_INSERT_ID()");
            assertThat(sales.jdbc.queryForObject("SELECT @sale", int.class)).isEqualTo(77);
          });

      assertThat(sales.drain()).containsExactly("sold");
    }
  }

  @Test
  void aSendIsWrittenInTheRoleThatMadeIt() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var sales = new Sales(database.dataSource())) {
      String role = "role" + UUID.randomUUID().toString().substring(0, 8);
      sales.jdbc.execute("CREATE ROLE " + role);
      for (String change : List.of("SET LOCAL ROLE %s", "SELECT set_config('role', '%s', true)")) {
        sales.inTransaction(
            connection -> {
              sales.send("sent");
              sales.jdbc.execute(change.formatted(role));
            });
      }

      assertThat(sales.drain()).containsExactly("sent", "sent");
    }
  }

  @Test
  void anotherThreadCancelsAQueryWhileASendWaits() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var sales = new Sales(database.dataSource())) {
      String sleeping =
          "SELECT count(*) FROM pg_stat_activity"
              + " WHERE datname = current_database() AND wait_event = 'PgSleep'";
      Sales.Work work =
          connection -> {
            sales.send("lost");
            PGConnection driver = connection.unwrap(PGConnection.class);
            CompletableFuture.supplyAsync(
                () -> {
                  await().until(() -> sales.jdbc.queryForObject(sleeping, int.class) == 1);
                  return Unchecked.call(
                      () -> {
                        driver.cancelQuery();
                        return true;
                      });
                });
            sales.jdbc.execute("SELECT pg_sleep(60)");
          };

      assertThatThrownBy(() -> sales.inTransaction(work)).hasStackTraceContaining("user request");

      assertThat(sales.drain()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "preferQueryMode=simple",
        "autosave=always",
        "autosave=always&cleanupSavepoints=true",
        "autosave=conservative",
        "prepareThreshold=-1&defaultRowFetchSize=1&reWriteBatchedInserts=true"
      })
  void aListenerIsFencedWhateverTheDriversOptions(String options) {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL)) {
      DataSource pool =
          database.dataSource(config -> config.setJdbcUrl(config.getJdbcUrl() + "?" + options));
      Shop.createTables(pool);
      try (var sales = new Sales(pool)) {
        assertThat(rowsOfTwoSends(sales)).isOne();
      }
      try (var shop = new Shop(pool)) {
        String shipped = shop.purchase(message -> message);
        await().until(() -> !shop.jdbc.queryForList("SELECT id FROM shipment").isEmpty());
        // From now on, each message is taken from the listener while it works.
        shop.jdbc.execute(
            "CREATE RULE purge AS ON INSERT TO shipment DO ALSO DELETE FROM rm_message");
        shop.purchase(message -> message);

        await().until(() -> !shop.listenerFailures.isEmpty());
        assertThat(shop.listenerFailures.peek()).hasStackTraceContaining("rm.store.lease");
        assertThat(shop.jdbc.queryForList("SELECT id FROM shipment", String.class))
            .containsExactly(shipped);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"extended", "simple"})
  void serializableListenersThatDeleteAtOnceDoNotConflict(String mode) {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL)) {
      Shop.createTables(database.dataSource());
      DataSource pool =
          database.dataSource(
              config -> {
                config.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
                config.addDataSourceProperty("preferQueryMode", mode);
              });
      try (var shop =
              new Shop(
                  pool, settings -> settings.queue(Shop.QUEUE).setDeletion(Deletion.IMMEDIATE));
          var traffic = new Traffic(shop)) {
        traffic.awaitMore(300);
        traffic.assertUndisturbed();
      }
    }
  }

  @Test
  void twoNodesOnOnePoolSendInOneTransaction() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var one = new Sales(database.dataSource());
        var other = new Sales(database.dataSource())) {
      one.inTransaction(
          connection -> {
            one.send("a");
            other.send("b");
            one.jdbc.execute("SAVEPOINT mark");
            other.send("undone");
            one.send("undone");
            one.jdbc.execute("ROLLBACK TO mark");
            one.send("c");
            other.send("d");
          });

      assertThat(one.drain()).containsExactly("a", "b", "c", "d");
    }
  }

  /** A pool whose connections are wrapped, as by a tracing driver. A rollback fails on demand. */
  private static DataSource onAWrapper(TestDatabase database, AtomicBoolean failRollback) {
    var source =
        new DriverManagerDataSource(database.url(), database.username(), database.password()) {
          @Override
          public Connection getConnection(String username, String password) throws SQLException {
            Connection driver = super.getConnection(username, password);
            return (Connection)
                Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {Connection.class},
                    (proxy, method, values) -> {
                      if (method.getName().equals("rollback") && failRollback.getAndSet(false)) {
                        throw new SQLException("not now");
                      }
                      try {
                        return method.invoke(driver, values);
                      } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                      }
                    });
          }

          @Override
          public void setLoginTimeout(int seconds) {}
        };
    return database.dataSource(config -> config.setDataSource(source));
  }

  @Test
  void sendsGoOnWaitingOverAWrapperInsideThePool() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var sales = new Sales(onAWrapper(database, new AtomicBoolean()))) {
      assertThat(List.of(rowsOfTwoSends(sales), rowsOfTwoSends(sales))).containsOnly(1);
      sales.inTransaction(
          connection -> {
            try (Statement statement = connection.unwrap(BaseConnection.class).createStatement()) {
              sendAroundASavepoint(sales, statement);
            }
          });

      assertThat(sales.drain()).containsExactly("before", "after");
    }
  }

  /** Spring restores auto-commit then, which commits. */
  @Test
  void aRollbackThatFailsCommitsNoRowWithoutItsMessage() {
    var failRollback = new AtomicBoolean();
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var sales = new Sales(onAWrapper(database, failRollback))) {
      sales.jdbc.execute("CREATE TABLE sale (id int)");
      Sales.Work work =
          connection -> {
            sales.jdbc.update("INSERT INTO sale VALUES (1)");
            sales.send("lost");
            failRollback.set(true);
            throw new IllegalStateException();
          };

      assertThatThrownBy(() -> sales.inTransaction(work)).hasStackTraceContaining("not now");

      assertThat(sales.drain()).isEmpty();
      assertThat(sales.jdbc.queryForList("SELECT id FROM sale")).isEmpty();
    }
  }
}
