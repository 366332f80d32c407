package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.Unchecked;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * MariaDB answers a deadlock by rolling back, and lets the application go on in a new transaction.
 * A send that was waiting goes with the rows that were written beside it.
 */
@Timeout(60)
class SwallowedDeadlockTest {

  /** Where the application meets the deadlock. */
  enum Way {
    STATEMENT,

    /** After a duplicate key, which is the failure that the driver reports. */
    BATCH,

    STREAM,
    UPDATED_ROW,
    UPDATED_ROW_READ_BEFORE_THE_SEND
  }

  @ParameterizedTest
  @CsvSource({
    "mariadb, STATEMENT",
    "mysql, STATEMENT",
    "mariadb, BATCH",
    "mariadb, STREAM",
    "mariadb, UPDATED_ROW",
    "mariadb, UPDATED_ROW_READ_BEFORE_THE_SEND"
  })
  void theSendIsUndoneWithItsRow(String driver, Way way) throws SQLException {
    try (TestDatabase database = TestDatabase.create(TestStore.MARIADB);
        var sales = new Sales(WatchedConnectionsTest.withDriver(database, driver));
        Connection rival = database.dataSource().getConnection();
        Statement ofRival = rival.createStatement()) {
      sales.jdbc.execute("CREATE TABLE stock (id int PRIMARY KEY, sold int)");
      sales.jdbc.execute("INSERT INTO stock SELECT seq, 0 FROM seq_1_to_200");
      rival.setAutoCommit(false);
      // The transaction that has changed fewer rows is the one that is rolled back.
      ofRival.execute("UPDATE stock SET sold = 1 WHERE id >= 3 AND id <= 200 ORDER BY id");

      sales.inTransaction(
          connection -> {
            sales.jdbc.update("UPDATE stock SET sold = 100 WHERE id = 1");
            CompletableFuture<Boolean> waiting =
                CompletableFuture.supplyAsync(
                    () ->
                        Unchecked.call(
                            () -> ofRival.execute("SELECT id FROM stock WHERE id = 1 FOR UPDATE")));
            assertThatThrownBy(() -> sendAndDeadlock(sales, connection, way))
                .isInstanceOf(SQLException.class);
            waiting.join();
            rival.rollback();
            sales.send("afterwards");
          });

      assertThat(sales.jdbc.queryForObject("SELECT sum(sold) FROM stock", int.class)).isZero();
      assertThat(sales.drain()).containsExactly("afterwards");
    }
  }

  private static void sendAndDeadlock(Sales sales, Connection connection, Way way)
      throws SQLException {
    if (way != Way.UPDATED_ROW_READ_BEFORE_THE_SEND) {
      sales.send("undone");
    }
    int concurrency =
        way.name().startsWith("UPDATED") ? ResultSet.CONCUR_UPDATABLE : ResultSet.CONCUR_READ_ONLY;
    try (Statement statement =
            connection.createStatement(ResultSet.TYPE_FORWARD_ONLY, concurrency);
        PreparedStatement batch =
            connection.prepareStatement("UPDATE stock SET id = 2 WHERE id = ?")) {
      switch (way) {
        case STATEMENT -> statement.execute("UPDATE stock SET sold = 100 WHERE id = 3");
        case BATCH -> {
          for (int id : new int[] {1, 3}) {
            batch.setInt(1, id);
            batch.addBatch();
          }
          batch.executeBatch();
        }
        case STREAM -> {
          statement.setFetchSize(1);
          ResultSet rows = statement.executeQuery("SELECT id FROM stock ORDER BY id FOR UPDATE");
          while (rows.next()) {
            assertThat(rows.getInt(1)).isLessThan(3);
          }
        }
        default -> {
          ResultSet row = statement.executeQuery("SELECT id, sold FROM stock WHERE id = 3");
          if (way == Way.UPDATED_ROW_READ_BEFORE_THE_SEND) {
            sales.send("undone");
          }
          row.next();
          row.updateInt(2, 100);
          row.updateRow();
        }
      }
    }
  }
}
