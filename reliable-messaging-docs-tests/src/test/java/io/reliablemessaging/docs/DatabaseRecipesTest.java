package io.reliablemessaging.docs;

import static io.reliablemessaging.docs.Example.recipe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueShards;
import io.reliablemessaging.docs.Surroundings.Order;
import io.reliablemessaging.docs.Surroundings.Tables;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsTemplate;

/** The recipes that need PostgreSQL. */
class DatabaseRecipesTest {

  private static final Page TRIGGER = recipe("Send from a database trigger");

  @AutoClose private final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  @TempDir Path directory;

  @Test
  void anInsertedRowReachesTheListener() throws Exception {
    try (Example app = new Example(TRIGGER, directory)) {
      app.start(database.springProperties());
      JdbcTemplate db = app.bean(JdbcTemplate.class);
      db.execute(TRIGGER.code("sql"));
      db.update("insert into orders (id) values (17)");
      awaitShipment(db, 17);
    }
  }

  @Test
  void eachTenantsOrderIsShippedInItsDatabase() throws Exception {
    Page tenants = recipe("Give each tenant a database");
    Page withListener = new Page(tenants.file(), tenants.title(), tenants.text() + TRIGGER.text());
    try (TestDatabase other = TestDatabase.create(TestStore.POSTGRESQL);
        Example app = new Example(withListener, directory)) {
      JdbcTemplate acme = withTables(database);
      JdbcTemplate globex = withTables(other);
      Map<String, DataSource> pools =
          Map.of("acme", database.dataSource(), "globex", other.dataSource());
      app.start(
          new SpringApplicationBuilder()
              .properties("rm.defaults.require-exactly-once=true", "tables.exist=true")
              .initializers(
                  context ->
                      ((GenericApplicationContext) context)
                          .registerBean(app.declaredClass(), pools)));

      JmsTemplate jms = app.bean(JmsTemplate.class);
      QueueShards shards = app.bean(QueueShards.class);
      shards.runIn("acme", () -> jms.convertAndSend("new-orders", new Order(1)));
      shards.runIn("globex", () -> jms.convertAndSend("new-orders", new Order(2)));
      awaitShipment(acme, 1);
      awaitShipment(globex, 2);
    }
  }

  private static JdbcTemplate withTables(TestDatabase database) {
    JdbcTemplate db = new JdbcTemplate(database.dataSource());
    db.execute(Tables.SCHEMA);
    return db;
  }

  private static void awaitShipment(JdbcTemplate db, long id) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(db.queryForList("select id from shipments", Long.class))
                    .containsExactly(id));
  }
}
