package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.listener.QueuedEventListener;
import io.reliablemessaging.testing.TestStore;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.FilterType;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.domain.AbstractAggregateRoot;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.Transactional;

/** Spring Data publishes an entity's events within the transaction of its repository's save. */
@Timeout(90)
class DomainEventsTest {

  record Opened(int id) {}

  @Entity
  @Table(name = "account")
  static class Account extends AbstractAggregateRoot<Account> {
    @Id int id;
    String holder;
    int welcomes;

    protected Account() {}

    Account(int id, String holder) {
      this.id = id;
      this.holder = holder;
      registerEvent(new Opened(id));
    }
  }

  interface Accounts extends CrudRepository<Account, Integer> {}

  @EnableJpaRepositories(
      considerNestedRepositories = true,
      includeFilters = @Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Accounts.class),
      transactionManagerRef = "jpa")
  static class Jpa {
    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource dataSource) {
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(dataSource);
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setManagedTypes(PersistenceManagedTypes.of(Account.class.getName()));
      factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "update"));
      return factory;
    }

    @Bean
    JpaTransactionManager jpa(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }
  }

  static class Welcome {
    @Autowired Accounts accounts;

    @QueuedEventListener(id = "welcome")
    @Transactional("jpa")
    void on(Opened event) {
      accounts.findById(event.id()).orElseThrow().welcomes++;
    }
  }

  @Test
  void anEventCommitsWithItsEntityOrNotAtAll() {
    try (App app = new App(Stack.jdbc(TestStore.POSTGRESQL)).start(Jpa.class, Welcome.class)) {
      Accounts accounts = app.bean(Accounts.class);
      // This fails at the flush, after its event was published.
      assertThatThrownBy(() -> accounts.save(new Account(1, "too long".repeat(100))))
          .isInstanceOf(DataIntegrityViolationException.class);
      accounts.save(new Account(2, "Ann"));

      app.awaitAcknowledged("events.welcome");
      assertThat(accounts.findAll()).extracting("welcomes").containsExactly(1);
      assertThat(app.listenerOn("events.welcome").guarantee()).isEqualTo("exactly-once");
      assertThat(app.scripts.errors).isEmpty();
    }
  }
}
