package io.reliablemessaging.deployment;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;

class AccessTest {

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "H2"})
  void theTablesGoIntoThePoolsSchema(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      var jdbc = new JdbcTemplate(nodes.database.dataSource());
      jdbc.execute("CREATE SCHEMA \"Order Desk\"");
      Engine inDefault = nodes.start();
      DataSource pool = nodes.database.dataSource(config -> config.setSchema("Order Desk"));
      Engine inOther = nodes.start(pool, settings -> {});

      fill(inOther, "q", 3);
      assertThat(
              jdbc.queryForObject(
                  "SELECT sum(messages) FROM \"Order Desk\".rm_message", Long.class))
          .isEqualTo(3);
      assertThat(new Client(inDefault, "q").receiveNoWait()).isNull();
      assertThat(new Client(inOther, "q").drain(3)).containsExactly("0", "1", "2");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void aRoleThatMayOnlyChangeRowsWorksOnceTheTablesExist(TestStore store) {
    try (var nodes = new TestNodes(store)) {
      var admin = new JdbcTemplate(nodes.database.dataSource());
      String role = "role" + UUID.randomUUID().toString().substring(0, 8);
      if (store == TestStore.POSTGRESQL) {
        admin.execute(
            """
            CREATE ROLE %1$s LOGIN PASSWORD 'secret';
            REVOKE CREATE ON SCHEMA public FROM PUBLIC;
            ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO %1$s;
            ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO %1$s
            """
                .formatted(role));
      } else {
        admin.execute(
            "GRANT SELECT, INSERT, UPDATE, DELETE ON * TO " + role + " IDENTIFIED BY 'secret'");
      }
      DataSource limited =
          nodes.database.dataSource(
              config -> {
                config.setUsername(role);
                config.setPassword("secret");
              });
      assertThatThrownBy(() -> nodes.start(limited, settings -> {}))
          .isInstanceOfSatisfying(
              ConfigurationException.class, e -> assertThat(e.getCure()).contains("shipped SQL"));

      nodes.start().close();
      Shop.createTables(nodes.database.dataSource());
      try (var shop = new Shop(limited);
          var traffic = new Traffic(shop)) {
        traffic.awaitMore(50);
        traffic.assertUndisturbed();
        shop.node.getQueueSweeper().sweep();
        assertThat(count(Engines.of(shop.node), Shop.QUEUE, State.DELIVERED)).isZero();
      }
    }
  }

  @Test
  void anH2FileIsRefusedToAUserWhoMayNotSyncIt() {
    try (var nodes = new TestNodes(TestStore.H2)) {
      new JdbcTemplate(nodes.database.dataSource()).execute("CREATE USER clerk PASSWORD 'secret'");
      DataSource clerk = nodes.database.dataSource(config -> config.setUsername("clerk"));
      assertThatThrownBy(() -> nodes.start(clerk, settings -> {}))
          .isInstanceOf(ConfigurationException.class)
          .hasMessageContaining("only an admin");
    }
  }
}
