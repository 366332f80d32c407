package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Deployments.admin;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.handler.annotation.Header;

/** From the lines under rm.schedules to the listener. */
class DeclaredSchedulesTest {

  private static final String[] NIGHTLY = {
    "rm.schedules.Sales.EU.queue=reports", "rm.schedules.Sales.EU.cron=0 0 3 * * *"
  };

  @Test
  void aLazyApplicationsListenerGetsTheJsonBodyAsARecord() {
    Contexts.starter()
        .withPropertyValues(NIGHTLY)
        .withPropertyValues(
            "rm.store.temporary=true",
            "rm.schedules.Sales.EU.cron=* * * * * *",
            "rm.schedules.Sales.EU.body={\"days\": 7}")
        .withBean(Reports.class)
        .withInitializer(Contexts::makeLazy)
        .run(
            context ->
                assertThat(context.getBean(Reports.class).first)
                    .succeedsWithin(Duration.ofSeconds(20))
                    .isEqualTo(List.of("Sales.EU", new Report(7))));
  }

  @Test
  void returnsAfterAPurgeAndEndsWithItsLines() {
    var schedules = MessageFilter.all().in(MessageState.SCHEDULED);
    try (var apps = new Deployments(TestStore.EMBEDDED)) {
      apps.of("shop", NIGHTLY)
          .run(shop -> assertThat(admin(shop).purge("reports", schedules)).isOne());
      apps.of("shop", NIGHTLY)
          .run(
              shop ->
                  assertThat(admin(shop).messages("reports", schedules, null, 9).messages())
                      .hasSize(1));
      apps.of("shop")
          .run(
              shop ->
                  assertThat(admin(shop).messages("reports", schedules, null, 9).messages())
                      .isEmpty());
    }
  }

  @Test
  void aWrongEntryStopsStartUpWithItsName() {
    Contexts.starter()
        .withPropertyValues(NIGHTLY)
        .withPropertyValues("rm.store.temporary=true", "rm.schedules.Sales.EU.cron=0 3 * * *")
        .run(failsSaying("rm.schedules[Sales.EU].cron", "six fields"));
  }

  record Report(int days) {}

  static class Reports {

    final CompletableFuture<List<Object>> first = new CompletableFuture<>();

    @JmsListener(destination = "reports")
    void on(Report report, @Header("JMS_RM_Key") String key) {
      first.complete(List.of(key, report));
    }
  }
}
