package io.reliablemessaging.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import javax.sql.DataSource;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Sends wait for the commit only on HikariCP, and the start-up line tells which it is. */
@ExtendWith(OutputCaptureExtension.class)
class PoolKindsTest {

  private static final String HIKARI = "com.zaxxer.hikari.HikariDataSource";
  private static final String DBCP = "org.apache.commons.dbcp2.BasicDataSource";

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, " + HIKARI + ", 1, Sends in a transaction are written with its commit",
    "POSTGRESQL, " + DBCP + ", 2, Each send in a transaction is an INSERT of its own",
    "MARIADB, " + DBCP + ", 2, Each send in a transaction is an INSERT of its own"
  })
  void sendsJoinOnEveryPool(
      TestStore store, String pool, int rows, String line, CapturedOutput output) {
    try (TestDatabase database = TestDatabase.create(store)) {
      Contexts.withDatabase(database.directory(), database.springProperties())
          .withPropertyValues("spring.datasource.type=" + pool)
          .run(
              context -> {
                DataSource dataSource = context.getBean(DataSource.class);
                var jdbc = new JdbcTemplate(dataSource);
                JmsTemplate jms = Contexts.template(context);
                new TransactionTemplate(new JdbcTransactionManager(dataSource))
                    .executeWithoutResult(
                        status -> {
                          jdbc.execute("SAVEPOINT mark");
                          jms.convertAndSend("q", "undone");
                          jdbc.execute("ROLLBACK TO SAVEPOINT mark");
                          jms.convertAndSend("q", "a");
                          jms.convertAndSend("q", "b");
                        });

                assertThat(output).contains(line);
                assertThat(context.getBean(QueueAdmin.class).diagnose().wakeUps())
                    .isEqualTo(store == TestStore.POSTGRESQL ? "notifications" : "polling");
                assertThat(jdbc.queryForObject("SELECT count(*) FROM rm_message", int.class))
                    .isEqualTo(rows);
                assertThat(jms.receiveAndConvert("q")).isEqualTo("a");
                assertThat(jms.receiveAndConvert("q")).isEqualTo("b");
              });
    }
  }
}
