package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.testing.PgBouncer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

class PgBouncerTest {

  private static final String SET_BY_POOLER =
      "'application_name', 'client_encoding', 'DateStyle', 'TimeZone'";

  /**
   * Each transaction starts with a fresh isolation level, whose source stays as it was last set.
   */
  private static final String SETTINGS =
      "SELECT name || '=' || setting FROM pg_settings WHERE source = 'session' AND name NOT IN ("
          + SET_BY_POOLER
          + ", 'transaction_isolation')";

  @Test
  void nodesPollAndLeaveNothingInTheSharedSessions() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        PgBouncer bouncer = PgBouncer.inFrontOf(database);
        TestDatabase pooled = database.through(bouncer.port())) {
      DataSource pool =
          pooled.dataSource(config -> config.addDataSourceProperty("prepareThreshold", "0"));
      Shop.createTables(pool);
      try (var shop = new Shop(pool);
          var other = new Shop(pool);
          var traffic = new Traffic(shop, other)) {
        traffic.awaitMore(100);
        // The pooler hands out the server connection that was used last, by anyone.
        for (int i = 0; i < 100; i++) {
          assertThat(shop.jdbc.queryForList(SETTINGS, String.class)).isEmpty();
          assertThat(shop.jdbc.queryForList("SELECT pg_listening_channels()")).isEmpty();
          assertThat(shop.jdbc.queryForObject("SHOW transaction_isolation", String.class))
              .isEqualTo("read committed");
        }
        traffic.assertUndisturbed();
        assertThat(Engines.of(shop.node).store().nodes().isListening()).isFalse();
      }
    }
  }
}
