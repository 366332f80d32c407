package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.JmsException;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Sends that wait for the commit of a transaction which they cannot join. */
@Timeout(60)
class HeldSendsTest {

  private static final String REFUSE_LARGE =
      "alter table rm_message add constraint small check (size < 5000)";
  private static final String LARGE = "x".repeat(10_000);

  static class ReadOnlyListener {
    static volatile JmsTemplate jms;

    @JmsListener(destination = "in")
    @Transactional(readOnly = true)
    void on(jakarta.jms.Message message) throws Exception {
      jms.convertAndSend("out", message.getJMSRedelivered() ? "small" : LARGE);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReceivedMessageComesBackWhenTheyFail(boolean readOnly) {
    try (App app = new App(Stack.jdbc(TestStore.POSTGRESQL)).start()) {
      app.jdbc.execute(REFUSE_LARGE);
      app.jms.convertAndSend("in", "work");
      TransactionTemplate transaction =
          readOnly
              ? app.transaction()
              : new TransactionTemplate(new JdbcTransactionManager(app.database.dataSource()));
      transaction.setReadOnly(readOnly);

      Throwable thrown =
          catchThrowable(
              () ->
                  transaction.executeWithoutResult(
                      status -> {
                        app.jms.receive("in");
                        app.jms.convertAndSend("out", LARGE);
                      }));

      assertThat(app.drain("in")).containsExactly("work");
      assertThat(thrown)
          .isInstanceOfSatisfying(
              JmsException.class, e -> assertThat(e.getErrorCode()).isEqualTo("STORE_FAILED"));
    }
  }

  @Test
  void aListenersMessageComesBackWhenTheyFail() {
    try (App app = new App(Stack.jdbc(TestStore.POSTGRESQL)).start(ReadOnlyListener.class)) {
      ReadOnlyListener.jms = app.jms;
      app.jdbc.execute(REFUSE_LARGE);
      app.jms.convertAndSend("in", "work");

      assertThat(app.jms.receiveAndConvert("out")).isEqualTo("small");
    }
  }

  @Test
  void onTheEmbeddedStoreACallbacksServiceKeepsItsRowsWithItsMessage(@TempDir Path directory) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    try (TestDatabase database = TestDatabase.create(TestStore.H2);
        var pool = database.dataSource(config -> config.setAutoCommit(false));
        var node = new ReliableMessagingConnectionFactory(settings)) {
      var jms = new JmsTemplate(node);
      jms.setReceiveTimeout(JmsTemplate.RECEIVE_TIMEOUT_NO_WAIT);
      var jdbc = new JdbcTemplate(pool);
      var transaction = new TransactionTemplate(new JdbcTransactionManager(pool));
      jdbc.execute("create table effect (name varchar(20))");
      Runnable service =
          () ->
              transaction.executeWithoutResult(
                  status -> {
                    jdbc.update("insert into effect values ('row')");
                    jms.convertAndSend("out", "message");
                  });

      transaction.executeWithoutResult(status -> Callbacks.afterCommit(service));

      assertThat(jms.receiveAndConvert("out")).isEqualTo("message");
      assertThat(jdbc.queryForList("select name from effect", String.class))
          .isEqualTo(List.of("row"));
    }
  }
}
