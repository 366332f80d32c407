package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueShards;
import io.reliablemessaging.listener.QueuedEventListener;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.ThreadShard;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.jdbc.connections.spi.AbstractDataSourceBasedMultiTenantConnectionProviderImpl;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Hibernate routes the tenants, and no DataSource does. */
class HibernateShardsTest {

  private static final List<String> NAMES = List.of("a", "b");

  static class TenantContext extends ThreadShard
      implements QueueShards, CurrentTenantIdentifierResolver<String> {

    @Override
    public Collection<String> names() {
      return NAMES;
    }

    @Override
    public String resolveCurrentTenantIdentifier() {
      return current();
    }

    @Override
    public boolean validateExistingCurrentSessions() {
      return false;
    }
  }

  @SuppressWarnings("serial")
  static class Connections
      extends AbstractDataSourceBasedMultiTenantConnectionProviderImpl<String> {

    private final Map<String, DataSource> pools;

    Connections(Map<String, DataSource> pools) {
      this.pools = pools;
    }

    @Override
    protected DataSource selectAnyDataSource() {
      return pools.get("a");
    }

    @Override
    protected DataSource selectDataSource(String tenant) {
      return pools.get(tenant);
    }

    @Override
    public Connection getConnection(String tenant) throws SQLException {
      Connection connection = super.getConnection(tenant);
      connection.setSchema(schema(tenant));
      return connection;
    }

    @Override
    public void releaseConnection(String tenant, Connection connection) throws SQLException {
      connection.setSchema("public");
      connection.close();
    }

    String schema(String tenant) {
      return pools.get("a") == pools.get("b") ? tenant : "public";
    }
  }

  record Placed(String tenant) {}

  static class Listener {

    private final EntityManager entities;

    Listener(EntityManagerFactory factory) {
      entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
    }

    @JmsListener(destination = "orders")
    @Transactional
    public void on(String text) {
      entities.persist(new Effect(text));
    }

    @QueuedEventListener
    @Transactional
    public void invoice(Placed event) {
      entities.persist(new Effect("invoice " + event.tenant()));
    }

    @QueuedEventListener
    @Transactional
    public void ship(Placed event) {
      entities.persist(new Effect("shipment " + event.tenant()));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void eachTenantHasItsOwnQueuesAndExactlyOnce(boolean bySchema) {
    try (TestDatabase first = TestDatabase.create(TestStore.POSTGRESQL);
        TestDatabase second = TestDatabase.create(TestStore.POSTGRESQL);
        var context = new AnnotationConfigApplicationContext()) {
      // Smaller than what the provider borrows, which the application must not miss.
      DataSource pool = first.dataSource(config -> config.setMaximumPoolSize(1));
      var connections =
          new Connections(Map.of("a", pool, "b", bySchema ? pool : second.dataSource()));
      for (String name : NAMES) {
        new JdbcTemplate(connections.selectDataSource(name))
            .execute(
                "CREATE SCHEMA IF NOT EXISTS %1$s; CREATE TABLE %1$s.effect (id text, name text)"
                    .formatted(connections.schema(name)));
      }
      var tenants = new TenantContext();
      context.registerBean(TenantContext.class, () -> tenants);
      context.registerBean("dataSource", DataSource.class, () -> pool);
      context.registerBean(
          "entityManagerFactory",
          LocalContainerEntityManagerFactoryBean.class,
          () -> jpa(pool, connections, tenants));
      context.registerBean(
          JpaTransactionManager.class,
          () -> new JpaTransactionManager(context.getBean(EntityManagerFactory.class)));
      context.register(Listener.class, App.Transactions.class, App.Messaging.class);
      TestPropertyValues.of("rm.defaults.require-exactly-once=true", "rm.store.type=datasource")
          .applyTo(context);
      context.refresh();
      QueueClient queues = context.getBean(QueueClient.class);
      var transaction = new TransactionTemplate(context.getBean(JpaTransactionManager.class));

      for (String name : NAMES) {
        tenants.runIn(
            name,
            () ->
                transaction.executeWithoutResult(
                    status -> {
                      queues.to("orders").send("rolled back");
                      status.setRollbackOnly();
                    }));
        tenants.runIn(
            name, () -> transaction.executeWithoutResult(status -> queues.to("orders").send(name)));
        tenants.runIn(
            name,
            () ->
                transaction.executeWithoutResult(status -> context.publishEvent(new Placed(name))));
      }
      assertThatThrownBy(
              () ->
                  tenants.runIn(
                      "a",
                      () ->
                          transaction.executeWithoutResult(
                              status ->
                                  tenants.runIn("b", () -> queues.to("orders").send("switched")))))
          .hasStackTraceContaining("than that of shard 'b'");

      for (String name : NAMES) {
        var jdbc = new JdbcTemplate(connections.selectDataSource(name));
        String schema = connections.schema(name);
        jdbc.execute("SELECT " + schema + ".rm_send('orders', 'from SQL')");
        App.until(
            () ->
                jdbc.queryForList("SELECT id FROM " + schema + ".rm_message WHERE state < 5")
                    .isEmpty());
        assertThat(jdbc.queryForList("SELECT name FROM " + schema + ".effect", String.class))
            .containsExactlyInAnyOrder(name, "invoice " + name, "shipment " + name, "from SQL");
      }
    }
  }

  private static LocalContainerEntityManagerFactoryBean jpa(
      DataSource pool, Connections connections, TenantContext tenants) {
    var factory = new LocalContainerEntityManagerFactoryBean();
    factory.setDataSource(pool);
    factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    factory.setManagedTypes(PersistenceManagedTypes.of(Effect.class.getName()));
    factory.setJpaPropertyMap(
        Map.of(
            "hibernate.multi_tenant_connection_provider",
            connections,
            "hibernate.tenant_identifier_resolver",
            tenants));
    return factory;
  }
}
