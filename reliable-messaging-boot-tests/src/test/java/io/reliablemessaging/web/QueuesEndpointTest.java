package io.reliablemessaging.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueClient;
import java.net.URLEncoder;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.web.util.UriUtils;
import tools.jackson.databind.JsonNode;

/** Each stack on a management port of its own. The other tests share the application's port. */
@ParameterizedClass
@CsvSource({"SERVLET", "REACTIVE"})
class QueuesEndpointTest {

  private static WebApp app;

  @Parameter WebApplicationType stack;

  @BeforeParameterizedClassInvocation
  static void start(WebApplicationType stack) {
    app =
        new WebApp(
            stack,
            List.of(),
            "management.server.port=0",
            "management.server.address=127.0.0.1",
            "management.endpoint.queues.access=unrestricted",
            "management.endpoint.queues.allowed-actions=pause,resume,release,purge,move,sweep,delete",
            "management.endpoint.queues.show-values=always");
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    app.close();
  }

  @Test
  void namesMayHoldDotsSlashesAndAnyLetter() {
    for (String name : List.of("orders.eu.json", "shop/orders/new", "注文 é", "dashboard")) {
      app.jms().convertAndSend(name, "for " + name);
      String path = "/queues/" + UriUtils.encodePath(name, UTF_8);

      assertThat(app.get(path).json().required("name").asString()).isEqualTo(name);
      assertThat(app.get(path + "/messages").json().at("/messages/0/body").asString())
          .isEqualTo("for " + name);
      assertThat(count(app.post(path + "/purge", "{\"all\": true}"))).isEqualTo(1);
    }
    assertThat(app.get("/queues/dashboard", "Accept", "text/html").text()).contains("<html");
  }

  @Test
  void aQueueAndAMessageAreEachOneFlatObject() {
    app.jms().convertAndSend("flat", "text");

    assertThat(app.get("/queues/flat").json().propertyNames())
        .contains("pending", "countedAt", "settings", "listeners", "holders", "blockedProducers")
        .doesNotContain("status", "detail", "row");
    assertThat(app.get("/queues/flat/messages").json().at("/messages/0").propertyNames())
        .contains("messageId", "state", "sentAt", "body", "properties")
        .doesNotContain("values", "entry", "dueAt");
  }

  @Test
  void namesThatNoPathCanHoldGoInAParameter() {
    String name = "a//100%;b/messages";
    app.jms().convertAndSend(name, "text");
    String parameter = "?queue=" + URLEncoder.encode(name, UTF_8);

    assertThat(app.get("/queues/-" + parameter).json().required("pending").asInt()).isEqualTo(1);
    assertThat(app.get("/queues/DLQ" + parameter).status()).isEqualTo(400);
  }

  @Test
  void anUnknownPartIsAnsweredWithThoseThatExist() {
    app.jms().convertAndSend("reports", "text");

    assertRefused(app.get("/queues/reports/schedules"), 404, "-/schedules");
    assertRefused(app.get("/queues/-/schedule?queue=reports"), 404, "-/schedules");
    assertRefused(app.get("/queues/reports/message"), 404, "{name}/messages");
    assertRefused(app.get("/queues/Reports"), 404, "case-sensitive");
  }

  @Test
  void messagesComeInPages() {
    List.of("a", "b", "c").forEach(body -> app.jms().convertAndSend("paged", body));

    JsonNode first = app.get("/queues/paged/messages?state=pending&limit=2").json();
    JsonNode second =
        app.get("/queues/paged/messages?state=pending&after=" + first.get("next").asString())
            .json();

    assertThat(first.findValuesAsString("body")).containsExactly("a", "b");
    assertThat(second.findValuesAsString("body")).containsExactly("c");
    assertThat(second.required("next").isNull()).isTrue();
  }

  @Test
  void pauseStopsReceivingUnlessToldOtherwise() {
    app.jms().convertAndSend("paused", "text");

    app.post("/queues/paused/pause", "{}");
    app.post("/queues/paused/pause", "{\"what\": \"transfer-in\"}");
    assertThat(app.get("/queues/paused").json().get("paused").toString())
        .isEqualTo("[\"receive\",\"transfer-in\"]");

    app.post("/queues/paused/resume", "{}");
    assertThat(app.get("/queues/paused").json().get("paused").toString())
        .isEqualTo("[\"transfer-in\"]");
  }

  @Test
  void aPauseForATimeEndsByItself() {
    app.jms().convertAndSend("timed", "text");

    count(app.post("/queues/timed/pause", "{\"what\": \"send\", \"for\": \"PT1H\"}"));
    count(app.post("/queues/timed/pause?for=1d", "{\"what\": \"transfer-out\"}"));
    count(app.post("/queues/timed/pause", "{\"what\": \"transfer-in\", \"for\": null}"));
    count(app.post("/queues/timed/pause", "{\"for\": \"100ms\"}"));

    await()
        .untilAsserted(
            () ->
                assertThat(app.get("/queues/timed").json().get("paused"))
                    .map(JsonNode::asString)
                    .containsExactlyInAnyOrder("send", "transfer-out", "transfer-in"));
  }

  @Test
  void aPauseForNoProperTimeIsRefusedAndPausesNothing() {
    app.jms().convertAndSend("untimed", "text");
    String pause = "/queues/untimed/pause";

    for (String time :
        List.of(
            "30", "\"30\"", "\"\"", "true", "\"1.5h\"", "\"soon\"", "\"9223372036854775807d\"")) {
      assertRefused(app.post(pause, "{\"for\": " + time + "}"), 400, "such as 30s");
    }
    for (String time : List.of("0s", "-5m", "36501d")) {
      assertRefused(app.post(pause + "?for=" + time, "{}"), 400, "above zero");
    }
    assertRefused(app.post(pause + "?for=1h&for=2h", "{}"), 400, "such as 30s");
    assertRefused(app.post(pause, "{\"lasting\": \"1h\"}"), 400, "all, for, to,");
    assertRefused(app.post("/queues/untimed/resume?for=1h", "{}"), 400, "takes no 'for'");
    assertRefused(app.post("/queues/untimed/purge?for=1h&all=true", "{}"), 400, "takes no 'for'");

    JsonNode after = app.get("/queues/untimed").json();
    assertThat(after.required("paused")).isEmpty();
    assertThat(after.required("pending").asInt()).isOne();
  }

  @Test
  void schedulesAreListedAndPurgedOnlyByTheirState() {
    var oslo = ZoneId.of("Europe/Oslo");
    for (String key : List.of("acme", "zenith")) {
      app.bean(QueueClient.class).to("yearly").key(key).cron("0 0 3 1 7 *", oslo).send("report");
    }
    String list = "/queues/yearly/messages?state=scheduled";

    assertThat(app.get("/queues/yearly/messages").json().get("messages")).isEmpty();
    assertThat(count(app.post("/queues/yearly/purge", "{\"all\": true}"))).isZero();
    assertRefused(app.post("/queues/yearly/purge?state=scheduled", "{}"), 400, "all");
    assertRefused(app.post("/queues/yearly/release?state=scheduled", "{}"), 400, "scheduled");
    String acme = "{\"selector\": \"JMS_RM_Key = 'acme'\"}";
    assertThat(count(app.post("/queues/yearly/purge?state=scheduled", acme))).isOne();

    assertThat(app.get(list).json().get("messages")).hasSize(1);
    JsonNode left = app.get(list).json().at("/messages/0");
    assertThat(Stream.of("state", "cron", "zone", "missed").map(name -> left.get(name).asString()))
        .containsExactly("scheduled", "0 0 3 1 7 *", "Europe/Oslo", "one");
    assertThat(left.get("dueAt").asString()).endsWith("-07-01T01:00:00Z");
    assertThat(left.get("properties").toString()).isEqualTo("{\"JMS_RM_Key\":\"zenith\"}");
  }

  @Test
  void aMessageThatAwaitsPartsIsDelayedWithNoTimeAndShowsItsKeyAndTenant() {
    app.bean(QueueClient.class)
        .to("albums")
        .key("album-9")
        .tenant("acme")
        .afterAll(parts -> parts.to("resize").send("photo"))
        .send("album");

    assertThat(count(app.post("/queues/albums/release?state=delayed", "{}"))).isZero();

    JsonNode album = app.get("/queues/albums/messages?state=delayed").json().at("/messages/0");
    assertThat(album.propertyNames()).contains("state").doesNotContain("dueAt", "cron");
    assertThat(album.at("/properties/JMS_RM_Key").asString()).isEqualTo("album-9");
    assertThat(album.at("/properties/JMS_RM_Tenant").asString()).isEqualTo("acme");
    assertThat(app.get("/queues/albums").json().required("delayed").asInt()).isOne();
  }

  @Test
  void anActionAfterADryRunTouchesOnlyWhatThatCounted() {
    QueueClient queues = app.bean(QueueClient.class);
    queues.to("counted").sendAll(List.of("a", "b"));
    queues.to("target-of-move").send("c");

    JsonNode dryRun = app.post("/queues/counted/move", "{\"dryRun\": true}").json();
    queues.to("counted").send("since");

    assertThat(dryRun.required("count").asInt()).isEqualTo(2);
    assertRefused(app.post("/queues/counted/purge?all=true&dryRun=", "{}"), 400, "true or false");
    assertRefused(app.post("/queues/counted/purge", "{\"upTo\": \"\"}"), 400, "dry run");
    assertRefused(app.post("/queues/counted/pause", "{\"dryRun\": true}"), 400, "dryRun");
    assertRefused(app.post("/queues/counted/move", "{}"), 400, "'to'");
    assertRefused(app.post("/queues/counted/purge?all=true&to=x", "{}"), 400, "'to'");
    assertRefused(app.post("/queues/counted/move?dryRun=true&to=nowhere", "{}"), 404, "nowhere");
    String move = "{\"to\": \"target-of-move\", \"upTo\": " + dryRun.required("upTo") + "}";
    assertThat(count(app.post("/queues/counted/move", move))).isEqualTo(2);
    assertThat(app.get("/queues/counted/messages").json().findValuesAsString("body"))
        .containsExactly("since");
  }

  @Test
  void messagesTenantsAndFanOutsAreFoundAcrossQueues() {
    String id =
        app.bean(QueueClient.class)
            .to("invoices")
            .key("order 4711")
            .property("account", Long.MAX_VALUE)
            .afterAll(parts -> parts.to("lines").tenant("acme").send("line"))
            .send("invoice");

    for (String q : List.of("order 4711", id)) {
      JsonNode found = app.get("/queues/-/find?q=" + URLEncoder.encode(q, UTF_8)).json();
      assertThat(found.required("complete").asBoolean()).isTrue();
      assertThat(found.at("/messages/0/queue").asString()).isEqualTo("invoices");
      assertThat(found.at("/messages/0/properties/account").asLong()).isEqualTo(Long.MAX_VALUE);
    }
    assertThat(
            app.get("/queues/-/fan-outs?queue=invoices")
                .json()
                .at("/messages/0/fanOut/left")
                .asInt())
        .isOne();
    assertThat(app.get("/queues/-/tenants?queue=lines").json().at("/tenants/0/tenant").asString())
        .isEqualTo("acme");
    assertThat(app.get("/queues/-/schedules?queue=lines").json().required("messages")).isEmpty();
    assertThat(app.get("/queues/lines").json().required("state").asString())
        .isEqualTo("no-consumer");
    assertRefused(app.get("/queues/-/find"), 400, "Give a key");
    assertRefused(app.get("/queues/-/tenants"), 400, "'queue'");
    assertRefused(app.get("/queues/lines/messages?reason=typo"), 400, "max-deliveries");
  }

  @Test
  void mistakesAreRefusedWithTheirCureAndLoseNothing() {
    app.jms().convertAndSend("kept", "text");

    assertRefused(app.post("/queues/kept/purge", "{}"), 400, "all");
    assertRefused(app.post("/queues/kept/purge", "{\"error\": \"\"}"), 400, "all");
    String unexplained = "{\"error\": \"\", \"state\": \"dead-letter\"}";
    assertThat(count(app.post("/queues/kept/purge", unexplained))).isZero();
    assertRefused(app.post("/queues/kept/purge", "{\"selector\": \" \"}"), 400, "blank");
    assertRefused(app.post("/queues/kept/purge", "{\"selector\": \"a = = 1\"}"), 400, "selector");
    assertRefused(app.post("/queues/kept/explode", "{}"), 400, "redrive");
    assertRefused(app.post("/queues/kept/pause", "{\"what\": \"x\"}"), 400, "transfer-out");
    assertRefused(app.post("/queues/kept/redrive", "{}"), 403, "allowed-actions");
    assertRefused(app.post("/queues/nowhere/pause", "{}"), 404, "nowhere");
    assertRefused(app.get("/queues/kept/messages?limit=100000"), 400, "200");
    assertRefused(app.call("DELETE", "/queues/kept", null), 409, "force");

    assertThat(count(app.call("DELETE", "/queues/kept?force=true", null))).isEqualTo(1);
    assertThat(app.get("/queues/kept").status()).isEqualTo(404);
  }

  @Test
  void parameterThatWouldBeIgnoredIsRefusedAndChangesNothing() {
    JmsTemplate later = new JmsTemplate(app.jms().getConnectionFactory());
    later.setDeliveryDelay(3_600_000);
    later.convertAndSend("typo", "text");
    String release = "/queues/typo/release?state=delayed";

    for (String action : List.of("redrive", "replay", "release", "purge", "pause", "sweep")) {
      WebApp.Answer answer = app.post("/queues/typo/" + action, "{\"selectr\": \"a = 1\"}");
      assertRefused(answer, 400, "'selectr' is not one of [queue, what, state, selector,");
    }
    assertRefused(app.post(release + "&messageID=x", "{}"), 400, "'messageID'");
    assertRefused(app.post(release, "{\"name\": \"other\"}"), 400, "'name'");
    assertRefused(app.post(release, "{\"what\": \"send\"}"), 400, "'what'");
    assertRefused(app.post(release, "{\"all\": false}"), 400, "release everything");
    assertRefused(app.post("/queues/typo/pause?messageId=x", "{}"), 400, "whole queue");
    assertRefused(app.post("/queues/typo/sweep?messageId=x", "{}"), 400, "whole queue");
    assertRefused(
        app.call("DELETE", "/queues/typo?forse=true", null), 400, "[queue, force, shard]");
    assertRefused(app.call("DELETE", "/queues/typo?force=true&state=x", null), 400, "'state'");

    JsonNode after = app.get("/queues/typo").json();
    assertThat(after.required("delayed").asInt()).isEqualTo(1);
    assertThat(after.required("paused")).isEmpty();
    // The dashboard sends null for a filter that is not set.
    assertThat(count(app.post(release, "{\"selector\": null}"))).isEqualTo(1);
  }

  @Test
  void anotherSiteCannotTriggerAnAction() {
    app.jms().convertAndSend("target", "text");
    String purge = "/queues/target/purge?all=true";

    for (String formType : List.of("text/plain", "application/x-www-form-urlencoded")) {
      assertThat(app.post(purge, "{}", "Content-Type", formType).status()).isEqualTo(415);
    }
    assertThat(app.post(purge, null).status()).isEqualTo(415);
    assertThat(app.post(purge, "{}", "Sec-Fetch-Site", "cross-site").status()).isEqualTo(403);
    assertThat(app.post(purge, "{}", "Sec-Fetch-Site", "same-site").status()).isEqualTo(403);

    assertThat(count(app.post(purge, "{}", "Sec-Fetch-Site", "same-origin"))).isEqualTo(1);
  }

  @Test
  void dashboardComesWithItsPolicyAndItsChartLibrary() {
    WebApp.Answer page = app.get("/queues/dashboard", "Accept", "text/html");

    assertThat(page.header("Content-Type")).startsWith("text/html");
    assertThat(page.header("Content-Security-Policy"))
        .contains("default-src 'none'", "frame-ancestors 'none'")
        .doesNotContain("unsafe");
    assertThat(app.get("/queues/dashboard/uPlot.iife.min.js").header("Content-Type"))
        .startsWith("text/javascript");
    assertThat(app.get("/queues/dashboard/Dashboard.class").status()).isEqualTo(404);
  }

  private static long count(WebApp.Answer answer) {
    assertThat(answer.status()).as(answer.text()).isEqualTo(200);
    return answer.json().required("count").asLong();
  }

  private static void assertRefused(WebApp.Answer answer, int status, String hint) {
    assertThat(answer.status()).as(answer.text()).isEqualTo(status);
    assertThat(answer.json().required("error").asString()).contains(hint);
  }
}
