package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.SilentTarget;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jms.annotation.JmsListener;
import tools.jackson.databind.JsonNode;

/** Meters, health and traces, as a monitoring system sees them. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MonitoringTest {

  private static final String TOKEN = "t".repeat(32);

  private static WebApp app;

  static class Listeners {
    final CompletableFuture<String> traceId = new CompletableFuture<>();
    private final Tracer tracer;

    Listeners(Tracer tracer) {
      this.tracer = tracer;
    }

    @JmsListener(destination = "traced")
    void traced(String body) {
      traceId.complete(tracer.currentSpan().context().traceId());
    }

    @JmsListener(destination = "orders")
    @JmsListener(destination = "payments")
    @JmsListener(destination = "impatient")
    @JmsListener(destination = "hopeless")
    void order(String body) {
      if (body.equals("bad")) {
        throw new IllegalStateException(body);
      }
    }
  }

  static class OnDatabase {
    @Bean
    DataSource dataSource(Environment given) {
      return DataSourceBuilder.create()
          .type(HikariDataSource.class)
          .url(given.getProperty("spring.datasource.url"))
          .username(given.getProperty("spring.datasource.username"))
          .password(given.getProperty("spring.datasource.password"))
          .build();
    }
  }

  @BeforeAll
  static void start() {
    app =
        new WebApp(
            WebApplicationType.SERVLET,
            List.of(Listeners.class),
            "management.endpoints.web.exposure.include=health,prometheus,queues",
            "management.endpoint.health.show-details=always",
            "rm.sweeper.interval=1h",
            "rm.queues.orders.max-deliveries=2",
            "rm.queues.hopeless.max-deliveries=1",
            "rm.queues.payments.on-outage=wait",
            "rm.queues.payments.retry.delay=1h",
            "rm.queues.impatient.retry.give-up-after=1ms",
            "rm.queues.out.kind=transfer",
            "rm.queues.out.target.url=" + SilentTarget.url(),
            "rm.queues.out.target.token=" + TOKEN,
            "rm.queues.out.target.queue=in");
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void aTraceRunsFromTheSenderToTheListener() throws Exception {
    assertOneTrace(app, () -> app.jms().convertAndSend("traced", "text"), app);
  }

  @Test
  void aTraceRunsAcrossATransfer() throws Exception {
    try (var far =
            new WebApp(
                WebApplicationType.SERVLET,
                List.of(Listeners.class),
                "rm.transfer.tokens=" + TOKEN,
                "rm.queues.traced.accept-transfers=true");
        var near =
            new WebApp(
                WebApplicationType.NONE,
                List.of(),
                "rm.queues.out.kind=transfer",
                "rm.queues.out.target.url=" + far.url(),
                "rm.queues.out.target.token=" + TOKEN,
                "rm.queues.out.target.queue=traced")) {
      assertOneTrace(near, () -> near.jms().convertAndSend("out", "text"), far);
    }
  }

  private static void assertOneTrace(WebApp sender, Runnable send, WebApp receiver)
      throws Exception {
    Tracer tracer = sender.bean(Tracer.class);
    Span request = tracer.nextSpan().start();
    try (var scope = tracer.withSpan(request)) {
      send.run();
    }

    assertThat(receiver.bean(Listeners.class).traceId.get(20, TimeUnit.SECONDS))
        .isEqualTo(request.context().traceId());
  }

  @Test
  void metersFollowTheMessages() {
    List.of("good", "bad").forEach(body -> app.jms().convertAndSend("orders", body));

    String orders = "{kind=\"local\",queue=\"orders\"";
    await()
        .untilAsserted(
            () ->
                assertThat(scrape())
                    .contains(
                        "rm_messages_sent_total" + orders + "} 2.0",
                        "rm_messages_acknowledged_total" + orders + "} 1.0",
                        "rm_messages_redelivered_total" + orders + "} 1.0",
                        "rm_messages_dead_lettered_total" + orders + "} 1.0",
                        "rm_queue_dead_letters" + orders + "} 1.0",
                        "rm_queue_messages" + orders + ",state=\"delete-pending\"} 1.0"));
    assertThat(app.get("/queues/orders").json().at("/listeners/0/guarantee").asString())
        .isEqualTo("at-least-once");
  }

  @Test
  void onlyLastingQueuesHaveMeters() {
    try (JMSContext jms = app.bean(ReliableMessagingConnectionFactory.class).createContext()) {
      jms.setClientID("billing");
      jms.createTemporaryQueue();
      jms.createConsumer(jms.createTopic("passing"));
      jms.createDurableConsumer(jms.createTopic("prices"), "audit");
      app.jms().convertAndSend("brief", "text");

      await().untilAsserted(() -> assertThat(scrape()).contains("queue=\"brief\""));
      assertThat(scrape())
          .contains("kind=\"subscription\",queue=\"subscription:prices:billing:audit:")
          .doesNotContain("queue=\"temporary", "queue=\"subscription:passing");
    }
    app.bean(QueueAdmin.class).delete("brief", true);
    await().untilAsserted(() -> assertThat(scrape()).doesNotContain("queue=\"brief\""));
  }

  @Test
  void metersFollowAKindThatAnotherNodeGivesTheQueue() {
    try (TestDatabase database = TestDatabase.create(TestStore.H2);
        WebApp watched =
            new WebApp(
                WebApplicationType.SERVLET,
                List.of(OnDatabase.class),
                Stream.concat(
                        Stream.of(database.springProperties()),
                        Stream.of(
                            "rm.store.temporary=false",
                            "management.endpoints.web.exposure.include=prometheus"))
                    .toArray(String[]::new))) {
      watched.jms().convertAndSend("moved", "text");
      await()
          .untilAsserted(
              () ->
                  assertThat(watched.get("/prometheus").text())
                      .contains("kind=\"local\",queue=\"moved\""));

      var settings = new ReliableMessagingSettings();
      settings.queue("moved").setKind(QueueKind.TRANSFER);
      settings.queue("moved").getTarget().setUrl(SilentTarget.url());
      settings.queue("moved").getTarget().setToken(TOKEN);
      new ReliableMessagingConnectionFactory(settings, database.dataSource()).close();

      await()
          .untilAsserted(
              () ->
                  assertThat(watched.get("/prometheus").text())
                      .contains("rm_transfer_lag_seconds{kind=\"transfer\",queue=\"moved\"")
                      .doesNotContain("kind=\"local\",queue=\"moved\""));
    }
  }

  @Test
  void theDocumentedAlertRulesNameMetersThatExist() throws IOException {
    String page = Files.readString(Path.of("../docs/operations.md"));
    List<String> names =
        Pattern.compile("\\brm_[a-z_]+").matcher(page).results().map(MatchResult::group).toList();

    assertThat(names).isNotEmpty();
    String scrape = scrape();
    assertThat(names).allMatch(name -> scrape.contains("# TYPE " + name + " "));
  }

  @Test
  void aBacklogWithNoConsumerIsReportedAndTheApplicationStaysUp() {
    app.jms().convertAndSend("forgotten", "text");

    JsonNode health = app.get("/health").json();

    assertThat(health.required("status").asString()).isEqualTo("UP");
    assertThat(health.at("/components/queues/details/problems").toString())
        .contains("{\"type\":\"no-consumer\",\"queue\":\"forgotten\"");
  }

  @Test
  void anOutageIsReportedUntilItIsResumedAndTheApplicationStaysUp() {
    app.bean(QueueClient.class).to("payments").sendAll(Collections.nCopies(20, "bad"));

    await().untilAsserted(() -> assertThat(scrape()).contains("rm_problems{type=\"outage\"} 1.0"));
    JsonNode health = app.get("/health").json();
    assertThat(health.required("status").asString()).isEqualTo("UP");
    assertThat(health.at("/components/queues/details/problems").toString())
        .contains("{\"type\":\"outage\",\"queue\":\"payments\"");

    app.bean(QueueAdmin.class).purge("payments", MessageFilter.all());
    app.bean(QueueAdmin.class).resume("payments", QueueFlow.RECEIVE);
    assertThat(app.get("/health").text()).doesNotContain("outage");
  }

  @Test
  void aFailingQueueIsSoInEveryViewAndItsValuesStayHidden() {
    app.bean(QueueClient.class).to("hopeless").key("secret").tenant("secret").send("bad");
    app.bean(QueueClient.class).to("shared").tenant("secret").send("text");

    await()
        .untilAsserted(
            () ->
                assertThat(scrape())
                    .contains(
                        "rm_queue_state{kind=\"local\",queue=\"hopeless\",state=\"failing\"} 1.0"));
    assertThat(app.get("/queues/hopeless").json().required("state").asString())
        .isEqualTo("failing");
    assertThat(app.get("/health").text()).contains("{\"type\":\"failing\",\"queue\":\"hopeless\"");

    String letters = "/queues/hopeless/messages?state=dead-letter&reason=max-deliveries";
    await()
        .untilAsserted(
            () ->
                assertThat(app.get(letters).json().at("/messages/0/failures/0/error").asString())
                    .isEqualTo("******"));
    assertThat(app.get(letters).text()).doesNotContain("secret", "bad");
    assertThat(app.get("/queues/-/tenants?queue=shared").text())
        .contains("******")
        .doesNotContain("secret");
    assertThat(app.get(letters + "&text=bad").status()).isEqualTo(403);
    assertThat(app.get("/queues/-/find?q=secret").status()).isEqualTo(403);
  }

  @Test
  void aMessageThatRanOutOfTimeIsListedAsGivenUp() {
    app.jms().convertAndSend("impatient", "bad");

    await()
        .untilAsserted(
            () ->
                assertThat(app.get("/queues/impatient/errors").json().findValuesAsString("reason"))
                    .containsExactly("gave-up"));
  }

  @Test
  void aTraceRunsFromTheQueueClientToTheListener() throws Exception {
    try (var own = new WebApp(WebApplicationType.NONE, List.of(Listeners.class))) {
      assertOneTrace(own, () -> own.bean(QueueClient.class).to("traced").send("text"), own);
    }
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void aStoreThatDoesNotAnswerIsDown() {
    app.bean(ReliableMessagingConnectionFactory.class).close();

    assertThat(app.get("/health").json().at("/components/queues/status").asString())
        .isEqualTo("DOWN");
    assertThat(app.get("/queues").status()).isEqualTo(503);
    assertThat(app.get("/queues/dashboard").status()).isEqualTo(503);
    assertThat(app.get("/queues/dashboard/state.json").json().required("code").asString())
        .isEqualTo("store-down");
    await().untilAsserted(() -> assertThat(scrape()).contains("rm_nodes NaN"));
  }

  private static String scrape() {
    return app.get("/prometheus").text();
  }
}
