package io.reliablemessaging.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.testing.MariaDbServer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class ServersTest {

  @AutoClose private final TestNodes nodes = new TestNodes(TestStore.H2);

  @Test
  void anUnknownDatabaseIsRefusedWithTheListOfKnownOnes() {
    var unknown = new DriverManagerDataSource("jdbc:sqlite::memory:");
    assertThatThrownBy(() -> nodes.start(unknown, settings -> {}))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining("Queues cannot be kept in SQLite")
        .hasMessageContaining("PostgreSQL 14, MariaDB 10.6, MySQL 8, H2 2.2");
  }

  @ParameterizedTest
  @CsvSource({
    "YugabyteDB, PostgreSQL 15.2-YB-2025.2.2.1-b0 on aarch64-unknown-linux-gnu",
    "CockroachDB, CockroachDB CCL v25.4.0 (x86_64-pc-linux-gnu)"
  })
  void aServerThatPassesForPostgresIsRefusedByName(String name, String version) {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL)) {
      DataSource disguised =
          database.dataSource(
              pool -> pool.setConnectionInitSql("SET search_path = public, pg_catalog"));
      new JdbcTemplate(disguised)
          .execute("CREATE FUNCTION version() RETURNS text RETURN '" + version + "'");
      assertRefused(disguised, name);
    }
  }

  @Test
  void aServerThatPassesForMySqlIsRefusedByName() {
    try (var server = MariaDbServer.start(Map.of("version", "8.0.11-TiDB-v8.5.3"), Map.of());
        TestDatabase database = server.createDatabase()) {
      assertRefused(database.dataSource(), "TiDB");
    }
  }

  private void assertRefused(DataSource dataSource, String name) {
    assertThatThrownBy(() -> nodes.start(dataSource, settings -> {}))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining("Queues cannot be kept in " + name)
        .hasMessageContaining("@ReliableMessagingDataSource");
  }

  @Test
  void h2TellsTheTimeWhateverTheSessionsZone() {
    DataSource zoned =
        nodes.database.dataSource(pool -> pool.setConnectionInitSql("SET TIME ZONE '+05:30'"));
    Engine engine = nodes.start(zoned, settings -> {});
    long before = System.currentTimeMillis();
    assertThat(engine.store().nodes().readTime()).isBetween(before, System.currentTimeMillis());
  }
}
