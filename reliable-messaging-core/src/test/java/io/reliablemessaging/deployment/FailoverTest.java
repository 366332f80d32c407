package io.reliablemessaging.deployment;

import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.testing.PostgresServer;
import io.reliablemessaging.testing.TestDatabase;
import java.time.Duration;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

@Tag("ci")
class FailoverTest {

  @Test
  void nothingConfirmedIsLostWhenASynchronousStandbyTakesOver() {
    try (PostgresServer primary = PostgresServer.start();
        TestDatabase database = primary.createDatabase();
        PostgresServer standby = primary.startStandby();
        TestDatabase onStandby = database.through(standby.port())) {
      var admin = new JdbcTemplate(database.dataSource());
      admin.execute("ALTER SYSTEM SET synchronous_standby_names = '*'");
      admin.execute("SELECT pg_reload_conf()");
      await()
          .until(
              () ->
                  admin
                      .queryForList("SELECT sync_state FROM pg_stat_replication", String.class)
                      .contains("sync"));
      String port = ":" + primary.port();
      String bothHosts =
          database.url().replace(port, port + ",127.0.0.1:" + standby.port())
              + "?targetServerType=primary";
      DataSource pool = database.dataSource(config -> config.setJdbcUrl(bothHosts));
      Shop.createTables(pool);
      Consumer<ReliableMessagingSettings> shortLease =
          settings -> settings.getStore().setLease(Duration.ofSeconds(5));

      try (var shop = new Shop(pool, shortLease);
          var other = new Shop(pool, shortLease);
          var traffic = new Traffic(shop, other)) {
        traffic.awaitMore(500);
        primary.stopImmediately();
        new JdbcTemplate(onStandby.dataSource()).execute("SELECT pg_promote()");
        traffic.awaitMore(500);
        traffic.assertShippedOnce();
        await().until(Engines.of(shop.node).store().nodes()::isListening);
      }
    }
  }
}
