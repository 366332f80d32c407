package io.reliablemessaging.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Contexts that have only some auto-configurations, as a slice test has. */
class SliceTest {

  record Order(int id) {}

  @AutoConfigureReliableMessaging
  static class Annotated {}

  @ImportAutoConfiguration(ReliableMessagingAutoConfiguration.class)
  static class AutoImported {}

  @Import(ReliableMessagingAutoConfiguration.class)
  static class Imported {}

  @EnableJms
  @ImportAutoConfiguration({ReliableMessagingAutoConfiguration.class, JmsAutoConfiguration.class})
  static class ImportedWithBoots {}

  @EnableAutoConfiguration(exclude = JmsAutoConfiguration.class)
  static class WithoutBoots {}

  @EnableTransactionManagement(proxyTargetClass = true)
  static class Shipping {

    private final List<Order> shipped = new CopyOnWriteArrayList<>();

    @JmsListener(destination = "orders")
    @Transactional
    void ship(Order order) {
      shipped.add(order);
    }

    List<Order> shipped() {
      return shipped;
    }
  }

  private static ApplicationContextRunner slice(Class<?> imports, TestDatabase database) {
    return new ApplicationContextRunner()
        .withUserConfiguration(imports)
        .withPropertyValues("rm.store.temporary=true")
        .withBean(DataSource.class, database::dataSource)
        .withBean(
            PlatformTransactionManager.class,
            () -> new JdbcTransactionManager(database.dataSource()));
  }

  @ParameterizedTest
  @ValueSource(
      classes = {Annotated.class, AutoImported.class, Imported.class, ImportedWithBoots.class})
  void oneImportGivesJsonExactlyOnceAndTheTester(Class<?> imports) {
    try (TestDatabase database = TestDatabase.create(TestStore.H2)) {
      slice(imports, database)
          .withUserConfiguration(Shipping.class)
          .run(
              context -> {
                context.getBean(JmsClient.class).destination("orders").send(new Order(17));
                context.getBean(QueueTester.class).awaitIdle("orders");

                assertThat(context.getBean(Shipping.class).shipped())
                    .containsExactly(new Order(17));
                assertThat(context.getBean(QueueAdmin.class).describe("orders").listeners())
                    .map(QueueDetail.Listener::guarantee)
                    .containsExactly("exactly-once");
              });
    }
  }

  @Test
  void whatAWholeApplicationExcludesStaysExcluded() {
    try (TestDatabase database = TestDatabase.create(TestStore.H2)) {
      slice(WithoutBoots.class, database)
          .run(context -> assertThat(context).doesNotHaveBean(JmsAutoConfiguration.class));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EMBEDDED", "POSTGRESQL"})
  void aSendIsStagedUntilItsTransactionCommits(TestStore store) {
    try (TestDatabase database =
        TestDatabase.create(store == TestStore.EMBEDDED ? TestStore.H2 : store)) {
      slice(Annotated.class, database)
          .withPropertyValues("rm.store.type=" + (store == TestStore.EMBEDDED ? store : "auto"))
          .run(
              context -> {
                JmsTemplate jms = context.getBean(JmsTemplate.class);
                QueueTester queues = context.getBean(QueueTester.class);
                new TransactionTemplate(context.getBean(PlatformTransactionManager.class))
                    .executeWithoutResult(
                        status -> {
                          jms.convertAndSend("orders", new Order(1));
                          Object savepoint = status.createSavepoint();
                          jms.convertAndSend("orders", new Order(2));
                          status.rollbackToSavepoint(savepoint);
                          jms.convertAndSend("orders", new Order(3));
                          jms.convertAndSend("notes", "text");

                          assertThat(queues.staged("orders", Order.class))
                              .containsExactly(new Order(1), new Order(3));
                          assertThat(queues.sent("orders", Order.class)).isEmpty();
                          assertThatThrownBy(() -> queues.staged("oders", Order.class))
                              .isInstanceOf(UnknownQueueException.class);
                        });

                assertThat(queues.sent("orders", Order.class))
                    .containsExactly(new Order(1), new Order(3));
                assertThat(queues.sent("notes", String.class)).containsExactly("text");
                assertThatThrownBy(() -> queues.sent("notes", Order.class))
                    .isInstanceOf(MessageConversionException.class);
                assertThatThrownBy(() -> queues.staged("orders", Order.class))
                    .hasMessageContaining("no open transaction");
              });
    }
  }
}
