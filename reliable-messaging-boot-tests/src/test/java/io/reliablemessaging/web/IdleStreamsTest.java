package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsTemplate;

class IdleStreamsTest {

  private static TestDatabase database;

  @Test
  void positionIsForgottenOnlyOnceItsSenderHasEveryAnswer() {
    try (var store = TestDatabase.create(TestStore.POSTGRESQL)) {
      database = store;
      var sql = new JdbcTemplate(store.dataSource());
      try (var far =
              new WebApp(
                  WebApplicationType.SERVLET,
                  List.of(OnDatabase.class),
                  "rm.store.temporary=false",
                  "rm.store.type=datasource",
                  "rm.transfer.tokens=token",
                  "rm.queues.in.accept-transfers=true");
          var near =
              new WebApp(
                  WebApplicationType.NONE,
                  List.of(),
                  "rm.queues.in.kind=transfer",
                  "rm.queues.in.target.url=" + far.url(),
                  "rm.queues.in.target.token=token")) {
        JmsTemplate receiving = far.jms();
        receiving.setReceiveTimeout(20_000);
        near.jms().convertAndSend("in", "before");
        assertThat(receiving.receiveAndConvert("in")).isEqualTo("before");
        // The time is stored negated once the sender has every answer.
        String ageByAYear =
            "UPDATE rm_transfer_in SET changed_at = changed_at + ? WHERE changed_at < 0";
        await().until(() -> sql.update(ageByAYear, Duration.ofDays(365).toMillis()) == 1);
        // A stream whose last answer may have been lost, long ago.
        sql.update("INSERT INTO rm_transfer_in VALUES (7, 1, 1, '', 1)");

        var settings = new ReliableMessagingSettings();
        settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
        try (var ignored = new ReliableMessagingConnectionFactory(settings, store.dataSource())) {
          await()
              .untilAsserted(
                  () ->
                      assertThat(
                              sql.queryForList("SELECT stream_id FROM rm_transfer_in", Long.class))
                          .containsExactly(7L));
        }
        near.jms().convertAndSend("in", "after");
        assertThat(receiving.receiveAndConvert("in")).isEqualTo("after");
      }
    }
  }

  static class OnDatabase {

    @Bean(destroyMethod = "")
    DataSource dataSource() {
      return database.dataSource();
    }
  }
}
