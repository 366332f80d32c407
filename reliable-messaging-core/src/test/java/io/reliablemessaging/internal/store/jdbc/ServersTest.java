package io.reliablemessaging.internal.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.testing.TestStore;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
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

  @Test
  void h2TellsTheTimeWhateverTheSessionsZone() {
    DataSource zoned =
        nodes.database.dataSource(pool -> pool.setConnectionInitSql("SET TIME ZONE '+05:30'"));
    Engine engine = nodes.start(zoned, settings -> {});
    long before = System.currentTimeMillis();
    assertThat(engine.store().nodes().readTime()).isBetween(before, System.currentTimeMillis());
  }
}
