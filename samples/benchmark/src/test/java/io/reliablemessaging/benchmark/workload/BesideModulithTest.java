package io.reliablemessaging.benchmark.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.listener.QueuedEventListener;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.modulith.events.ApplicationModuleListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** It is in this module because Spring Modulith is, which would take over other tests' events. */
class BesideModulithTest {

  record Placed(int id) {}

  static class Both {
    private final JdbcTemplate jdbc;

    Both(JdbcTemplate jdbc) {
      this.jdbc = jdbc;
    }

    @QueuedEventListener(id = "queued")
    @Transactional
    public void queued(Placed event) {
      jdbc.update("insert into effect values (?)", "queued " + event.id());
    }

    @ApplicationModuleListener
    public void registered(Placed event) {
      jdbc.update("insert into effect values (?)", "registered " + event.id());
    }
  }

  @Test
  void eachLibraryStoresAndDeliversACommittedEventForItsOwnListener() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        var context =
            new SpringApplicationBuilder(AppBuilder.Application.class, Both.class)
                .web(WebApplicationType.NONE)
                .properties(database.springProperties())
                .properties(
                    "rm.store.temporary=true",
                    "spring.modulith.events.jdbc.schema-initialization.enabled=true")
                .run()) {
      JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
      jdbc.execute("create table effect (name text)");
      for (int id : List.of(1, 2)) {
        context
            .getBean(TransactionTemplate.class)
            .executeWithoutResult(
                status -> {
                  context.publishEvent(new Placed(id));
                  if (id == 1) {
                    status.setRollbackOnly();
                  }
                });
      }

      context.getBean(ReliableMessagingConnectionFactory.class).getQueueTester().awaitIdle();
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () ->
                  assertThat(jdbc.queryForList("select name from effect", String.class))
                      .containsExactlyInAnyOrder("queued 2", "registered 2"));
      assertThat(jdbc.queryForList("select listener_id from event_publication", String.class))
          .singleElement()
          .asString()
          .contains("registered");
    }
  }
}
