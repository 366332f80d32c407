package io.reliablemessaging.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/**
 * The listeners are in KotlinListeners.kt. Each fails its first delivery after it has suspended.
 */
class KotlinListenersTest {

  @TempDir Path directory;

  @EnableTransactionManagement(proxyTargetClass = true)
  static class Transactions {}

  @Test
  void aSuspendFunctionEndsBeforeItsAcknowledgementAndInsideItsTransaction() {
    Contexts.withDatabase(directory, "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID())
        .withConfiguration(
            AutoConfigurations.of(
                DataSourceTransactionManagerAutoConfiguration.class,
                JdbcTemplateAutoConfiguration.class))
        .withPropertyValues("rm.queues.transactional.require-exactly-once=true")
        .withUserConfiguration(Transactions.class)
        .withBean(SuspendingListeners.class)
        .withBean(SuspendingWriters.class)
        .run(
            context -> {
              JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
              jdbc.execute("create table effect (name varchar(50))");
              JmsTemplate jms = Contexts.template(context);

              for (String queue : List.of("plain", "flow", "transactional")) {
                jms.convertAndSend(queue, "a");
                assertThat(jms.receiveAndConvert(queue + "-out")).as(queue).isEqualTo("re a on 2");
              }
              jms.convertAndSend("unit", "b");

              await()
                  .untilAsserted(
                      () ->
                          assertThat(jdbc.queryForList("select name from effect", String.class))
                              .containsExactlyInAnyOrder("before 2", "after 2", "re b on 2"));
            });
  }

  @Test
  void workThatCannotBeWaitedForStopsStartUp() {
    Contexts.starter(directory)
        .withBean(UnawaitableListener.class)
        .run(Contexts.failsSaying("UnawaitableListener.on", "after the message is acknowledged"));
  }
}
