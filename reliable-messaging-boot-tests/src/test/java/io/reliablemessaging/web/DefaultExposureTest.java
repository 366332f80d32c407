package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.testing.SilentTarget;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.jms.annotation.JmsListener;
import tools.jackson.databind.JsonNode;

/** The endpoint with nothing set but {@code exposure.include=queues}. */
class DefaultExposureTest {

  private static WebApp app;

  static class Failing {
    @JmsListener(destination = "orders")
    void on(String body) {
      throw new IllegalStateException("secret-error");
    }
  }

  @BeforeAll
  static void startWithSecretsEverywhere() {
    app =
        new WebApp(
            WebApplicationType.SERVLET,
            List.of(Failing.class),
            "spring.datasource.password=secret-password",
            "rm.queues.orders.max-deliveries=1",
            "rm.queues.outbound.kind=transfer",
            "rm.queues.outbound.target.url=" + SilentTarget.url(),
            "rm.queues.outbound.target.token=secret-token-of-thirty-two-characters",
            "rm.queues.outbound.target.queue=inbound");
    for (String queue : List.of("orders", "waiting")) {
      app.jms()
          .convertAndSend(
              queue,
              "secret-body",
              message -> {
                message.setStringProperty("card", "secret-property");
                message.setStringProperty("JMSXGroupID", "secret-group");
                message.setStringProperty("JMS_RM_Key", "secret-key");
                message.setStringProperty("JMS_RM_Tenant", "secret-tenant");
                message.setJMSCorrelationID("secret-correlation");
                return message;
              });
    }
    await().until(() -> app.get("/queues/orders").json().required("deadLetters").asInt() == 1);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void overviewHasExactlyTheDocumentedFields() {
    JsonNode overview = app.get("/queues").json();

    assertThat(overview.propertyNames()).containsExactly("store", "sweeper", "queues");
    assertThat(overview.get("store").propertyNames()).containsExactly("type", "nodes");
    assertThat(overview.get("sweeper").propertyNames())
        .containsExactly("lastRun", "lastDeleted", "behind", "lastError");
    assertThat(String.join(" ", overview.at("/queues/0").propertyNames()))
        .isEqualTo(
            "name kind pending delayed inFlight deletePending total deadLetters"
                + " oldestPendingSeconds oldestInFlightSeconds consumers paused reason pausedUntil countedAt state lagSeconds");
    assertThat(overview.at("/queues/0/kind").asString()).isEqualTo("dead-letter");
  }

  @Test
  void noReadRevealsABodyAValueAnErrorOrACredential() {
    var deadLetters = MessageFilter.all().in(MessageState.DEAD_LETTER);
    assertThat(app.bean(QueueAdmin.class).messages("orders", deadLetters, null, 1).toString())
        .contains("secret-body", "secret-property", "secret-error");

    for (String path : List.of("/queues", "/queues/dashboard/state.json")) {
      assertThat(app.get(path).text()).contains("orders").doesNotContain("secret");
    }
    for (String queue : List.of("orders", "waiting", "outbound", "DLQ")) {
      for (String resource : List.of("", "/messages", "/messages?state=dead-letter", "/errors")) {
        WebApp.Answer answer = app.get("/queues/" + queue + resource);
        assertThat(answer.status()).isEqualTo(200);
        assertThat(answer.text()).doesNotContain("secret");
      }
    }
    assertThat(app.get("/queues/DLQ/messages").text()).contains("card", "max-deliveries");
  }

  @Test
  void aScheduleShowsItsTimingAndNothingElse() {
    app.bean(QueueClient.class)
        .to("reports")
        .key("secret-key")
        .tenant("secret-tenant")
        .cron("0 0 3 1 7 *", ZoneId.of("Europe/Oslo"))
        .send("secret-body");

    assertThat(app.get("/queues/reports/messages?state=scheduled").text())
        .contains("0 0 3 1 7 *", "Europe/Oslo", "dueAt")
        .doesNotContain("secret");
  }

  @Test
  void hiddenValuesCannotBeGuessedBySearching() {
    assertThat(app.get("/queues/waiting/messages?selector=card%20LIKE%20's%25'").status())
        .isEqualTo(403);
    assertThat(app.get("/queues/DLQ/messages?error=x").status()).isEqualTo(403);
  }

  @Test
  void noCallChangesAnything() {
    for (String queue : List.of("waiting", "DLQ")) {
      for (String action :
          List.of("pause", "resume", "redrive", "replay", "release", "purge", "move", "sweep")) {
        String path = "/queues/" + queue + "/" + action;
        assertThat(app.post(path, "{\"all\": true}").status()).isEqualTo(405);
        assertThat(app.get(path + "?all=true").status()).isEqualTo(404);
      }
      assertThat(app.call("DELETE", "/queues/" + queue + "?force=true", null).status())
          .isEqualTo(405);

      JsonNode after = app.get("/queues/" + queue).json();
      assertThat(after.required("pending").asInt()).isEqualTo(1);
      assertThat(after.required("paused")).isEmpty();
    }
    assertThat(app.get("/queues/dashboard/state.json").json().required("actions")).isEmpty();
  }

  @Test
  void askingForAnUnknownQueueDoesNotCreateIt() {
    assertThat(app.get("/queues/nowhere").status()).isEqualTo(404);
    assertThat(app.get("/queues/nowhere/messages").status()).isEqualTo(404);
    assertThat(app.get("/queues").text()).doesNotContain("nowhere");
  }
}
