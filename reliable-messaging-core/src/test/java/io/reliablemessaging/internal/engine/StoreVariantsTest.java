package io.reliablemessaging.internal.engine;

import com.zaxxer.hikari.HikariConfig;
import io.reliablemessaging.testing.TestStore;
import java.util.UUID;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/** The store contract on the other pools, drivers and modes that applications use. */
class StoreVariantsTest {

  abstract static class Variant extends StoreContract {

    private final DataSource dataSource;

    Variant(TestStore store, Consumer<HikariConfig> pool) {
      super(store);
      dataSource = nodes.database.dataSource(pool);
    }

    @Override
    DataSource dataSource() {
      return dataSource;
    }
  }

  private static Consumer<HikariConfig> inMemory(String options) {
    return pool ->
        pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1" + options);
  }

  @Nested
  class H2InMemoryWithoutAutoCommit extends Variant {
    H2InMemoryWithoutAutoCommit() {
      super(TestStore.H2, inMemory("").andThen(pool -> pool.setAutoCommit(false)));
    }
  }

  @Nested
  @Tag("soak")
  class H2AsPostgres extends Variant {
    H2AsPostgres() {
      super(
          TestStore.H2,
          inMemory(";MODE=PostgreSQL;DATABASE_TO_LOWER=TRUE;DEFAULT_NULL_ORDERING=HIGH"));
    }
  }

  @Nested
  @Tag("soak")
  class H2AsMySql extends Variant {
    H2AsMySql() {
      super(TestStore.H2, inMemory(";MODE=MySQL;DATABASE_TO_LOWER=TRUE"));
    }
  }

  /** What Boot's test slices put in place of the application's pool. */
  @Nested
  @Tag("soak")
  class H2WithoutAPool extends StoreContract {

    private final DataSource dataSource =
        new EmbeddedDatabaseBuilder()
            .setType(EmbeddedDatabaseType.H2)
            .generateUniqueName(true)
            .build();

    H2WithoutAPool() {
      super(TestStore.H2);
    }

    @Override
    DataSource dataSource() {
      return dataSource;
    }
  }

  @Nested
  @Tag("soak")
  class PostgresWithoutAutoCommit extends Variant {
    PostgresWithoutAutoCommit() {
      super(TestStore.POSTGRESQL, pool -> pool.setAutoCommit(false));
    }
  }

  @Nested
  @Tag("soak")
  class MariaDbWithoutAutoCommitAndPreparedOnTheServer extends Variant {
    MariaDbWithoutAutoCommitAndPreparedOnTheServer() {
      super(
          TestStore.MARIADB,
          pool -> {
            pool.setAutoCommit(false);
            pool.addDataSourceProperty("useServerPrepStmts", "true");
          });
    }
  }

  @Nested
  @Tag("soak")
  class MariaDbThroughMySqlsDriver extends Variant {
    MariaDbThroughMySqlsDriver() {
      super(
          TestStore.MARIADB,
          pool -> pool.setJdbcUrl(pool.getJdbcUrl().replace("mariadb", "mysql")));
    }
  }
}
