package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.starter;
import static io.reliablemessaging.boot.Contexts.template;
import static io.reliablemessaging.boot.Contexts.withDatabase;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ContextConsumer;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class StoreChoiceTest {

  @TempDir Path directory;
  @AutoClose final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);

  @Test
  void withNoDataSourceMessagesSurviveInTheDirectory() {
    starter(directory).run(context -> template(context).convertAndSend("orders", "kept"));
    starter(directory)
        .run(
            context -> assertThat(template(context).receiveAndConvert("orders")).isEqualTo("kept"));
  }

  @Test
  void applicationsDatabaseHoldsTheQueues() {
    withDatabase(directory, database.springProperties()).run(storesIn("dataSource"));
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void embeddedStoreCanBeChosenBesideADatabase() {
    withDatabase(directory, database.springProperties())
        .withPropertyValues("rm.store.type=embedded")
        .run(Contexts::assertRoundTrip);
    assertThat(directory).isNotEmptyDirectory();
  }

  @Test
  void qualifiedDataSourceWinsOverThePrimaryOne() {
    starter(directory)
        .withBean(
            "business",
            DataSource.class,
            DriverManagerDataSource::new,
            bean -> bean.setPrimary(true))
        .withBean(
            "queues",
            DataSource.class,
            database::dataSource,
            bean -> {
              ((AbstractBeanDefinition) bean)
                  .addQualifier(new AutowireCandidateQualifier(ReliableMessagingDataSource.class));
              ((AbstractBeanDefinition) bean).setDefaultCandidate(false);
            })
        .run(storesIn("queues"));
  }

  @Test
  void severalDataSourcesNeedAChoice() {
    ApplicationContextRunner runner =
        starter(directory).withBean("reports", DataSource.class, DriverManagerDataSource::new);
    runner
        .withBean("business", DataSource.class, database::dataSource, bean -> bean.setPrimary(true))
        .run(storesIn("business"));
    runner
        .withBean("business", DataSource.class, DriverManagerDataSource::new)
        .run(failsSaying("reports", "business", "@ReliableMessagingDataSource"));
  }

  @Test
  void unsupportedDatabaseIsRefusedWithTheChoices() {
    withDatabase(directory, "spring.datasource.url=jdbc:hsqldb:mem:other")
        .run(failsSaying("HSQL", "PostgreSQL", "rm.store.type"));
  }

  @Test
  void unreachableDatabaseIsReported() throws IOException {
    try (Socket notListening = new Socket()) {
      notListening.bind(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0));
      String address = "127.0.0.1:" + notListening.getLocalPort();
      withDatabase(directory, "spring.datasource.url=jdbc:postgresql://" + address + "/shop")
          .run(failsSaying(address));
    }
  }

  @Test
  void directoryThatCannotBeWrittenIsReported() throws IOException {
    Path blocked = Files.createFile(directory.resolve("file")).resolve("queues");
    starter(blocked).run(failsSaying(blocked.toString(), "rm.store.directory"));
  }

  @Test
  void directoryInUseIsReportedAndItsOwnerCarriesOn() {
    starter(directory)
        .run(
            first -> {
              starter(directory).run(failsSaying(directory.toString(), "rm.store.directory"));
              Contexts.assertRoundTrip(first);
            });
  }

  @Test
  void databaseUrlWithNoDataSourceIsNotASilentFallback() {
    starter(directory)
        .withPropertyValues(database.springProperties())
        .run(failsSaying("spring.datasource.url", "spring-boot-starter-jdbc"));
    starter(directory)
        .withPropertyValues("rm.store.type=datasource")
        .run(failsSaying("rm.store.type", "no DataSource"));
  }

  @Test
  void cloudPlatformNeedsTheEmbeddedStoreToBeChosen() {
    ApplicationContextRunner cloud =
        starter().withPropertyValues("spring.main.cloud-platform=kubernetes");
    cloud.run(failsSaying("KUBERNETES", "rm.store.type=embedded"));
    cloud.withPropertyValues("rm.store.directory=" + directory).run(Contexts::assertRoundTrip);
    cloud.withPropertyValues("rm.store.temporary=true").run(Contexts::assertRoundTrip);
  }

  @Test
  void addingADatabaseDoesNotStrandEmbeddedMessages() {
    ApplicationContextRunner moved = withDatabase(directory, database.springProperties());
    starter(directory).run(context -> template(context).convertAndSend("orders", "waiting"));
    moved.run(failsSaying(directory.toString(), "rm.store.type"));
    moved.withPropertyValues("rm.store.type=datasource").run(storesIn("dataSource"));
    moved
        .withPropertyValues("rm.store.type=embedded")
        .run(
            context ->
                assertThat(template(context).receiveAndConvert("orders")).isEqualTo("waiting"));
    moved.run(storesIn("dataSource"));
  }

  private static ContextConsumer<AssertableApplicationContext> storesIn(String dataSource) {
    return context -> {
      assertThat(Engines.of(context.getBean(ConnectionFactory.class)).dataSource())
          .isSameAs(context.getBean(dataSource));
      Contexts.assertRoundTrip(context);
    };
  }
}
