package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsTemplate;

/** Logical replication and data-only dumps copy the rows, and leave the id sequence behind. */
class RestoredStoreTest {

  @ParameterizedTest
  @CsvSource({
    "POSTGRESQL, 1280, false",
    "POSTGRESQL, 128000000000000, false",
    "POSTGRESQL, 12800000, true",
    "H2, 1280, false"
  })
  void newMessagesFollowTheStoredOnes(TestStore store, long ahead, boolean leastGrants) {
    try (TestDatabase database = TestDatabase.create(store)) {
      var admin = new JdbcTemplate(database.dataSource());
      try (var node = ApplicationPoolTest.start(database.dataSource())) {
        new JmsTemplate(node).convertAndSend("q", "old");
      }
      admin.update("UPDATE rm_message SET id = id + ?", ahead);
      try (var node =
          ApplicationPoolTest.start(leastGrants ? limited(database) : database.dataSource())) {
        assertNewFollowsOld(node);
      }
    }
  }

  @Test
  void aRunningNodeNoticesThatTheSequenceWentBack() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var node = ApplicationPoolTest.start(database.dataSource())) {
      var admin = new JdbcTemplate(database.dataSource());
      new JmsTemplate(node).convertAndSend("q", "old");
      admin.execute("ALTER SEQUENCE rm_message_id RESTART");
      String caughtUp = "SELECT last_value >= (SELECT max(id) FROM rm_message) FROM rm_message_id";
      await()
          .until(
              () ->
                  admin.queryForObject(
                      caughtUp + " WHERE is_called UNION ALL SELECT false LIMIT 1", boolean.class));
      assertNewFollowsOld(node);
    }
  }

  private static void assertNewFollowsOld(ReliableMessagingConnectionFactory node) {
    var jms = new JmsTemplate(node);
    jms.setReceiveTimeout(20_000);
    jms.convertAndSend("q", "new");
    assertThat(jms.receiveAndConvert("q")).isEqualTo("old");
    assertThat(jms.receiveAndConvert("q")).isEqualTo("new");
  }

  private static DataSource limited(TestDatabase database) {
    String role = "role" + UUID.randomUUID().toString().substring(0, 8);
    new JdbcTemplate(database.dataSource())
        .execute(
            """
            CREATE ROLE %1$s LOGIN PASSWORD 'secret';
            GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %1$s;
            GRANT USAGE ON SEQUENCE rm_message_id TO %1$s
            """
                .formatted(role));
    return database.dataSource(
        config -> {
          config.setUsername(role);
          config.setPassword("secret");
        });
  }
}
