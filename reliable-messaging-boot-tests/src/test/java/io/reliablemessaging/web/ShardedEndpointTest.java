package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.QueueShards;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.listener.QueuedEventListener;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import io.reliablemessaging.testing.ThreadShard;
import io.reliablemessaging.web.WebApp.Answer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.sql.DataSource;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;

/** A web application with shards, as its operators and other systems see it. */
class ShardedEndpointTest {

  private static final String TOKEN = "a-token-that-is-long-enough-to-be-accepted";

  record Placed(int id) {}

  /** The shard "lost" is listed, and has no database. */
  static class Sharding extends ThreadShard implements QueueShards, AutoCloseable {

    final Queue<String> events = new ConcurrentLinkedQueue<>();
    private final TestDatabase first = TestDatabase.create(TestStore.POSTGRESQL);
    private final TestDatabase second = TestDatabase.create(TestStore.POSTGRESQL);

    @Bean
    DataSource dataSource() {
      return new Router(this, Map.of("a", first.dataSource(), "b", second.dataSource()));
    }

    @QueuedEventListener(id = "placed")
    void on(Placed event) {
      events.add(current() + ":" + event.id());
    }

    @Override
    public Collection<String> names() {
      return List.of("a", "b", "lost");
    }

    @Override
    public void close() {
      first.close();
      second.close();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SERVLET", "REACTIVE"})
  void showsSumsAndNarrowsToAShard(WebApplicationType stack) {
    try (var app =
        new WebApp(
            stack,
            List.of(Sharding.class, Publisher.class),
            "rm.queues.q.accept-transfers=true",
            "rm.transfer.tokens=" + TOKEN,
            "management.endpoints.web.exposure.include=queues,health,metrics",
            "management.endpoint.health.show-details=always",
            "management.endpoint.queues.access=unrestricted",
            "management.endpoint.queues.allowed-actions=purge")) {
      Sharding shards = app.bean(Sharding.class);
      List.of("a", "b", "b")
          .forEach(shard -> shards.runIn(shard, () -> app.jms().convertAndSend("q", "text")));
      shards.runIn("b", () -> app.bean(Publisher.class).events().publishEvent(new Placed(7)));
      eventually(() -> assertThat(shards.events).containsExactly("b:7"));

      assertThat(
              app.get("/queues")
                  .json()
                  .path("shards")
                  .valueStream()
                  .map(one -> one.path("name").asString() + " " + one.path("up").asBoolean()))
          .containsExactly("a true", "b true", "lost false");
      assertThat(pending(app, "")).isEqualTo(3);
      assertThat(pending(app, "?shard=b")).isEqualTo(2);
      assertThat(app.get("/queues?shard=unknown").status()).isEqualTo(400);
      assertThat(app.get("/queues?shard=lost").status()).isEqualTo(503);
      JsonNode health = app.get("/health/queues").json();
      assertThat(health.path("status").asString()).isEqualTo("UP");
      assertThat(health.path("details").path("shardsDown").toString()).isEqualTo("[\"lost\"]");
      String backlog = "rm.queue.messages?tag=queue:q&tag=state:pending";
      eventually(() -> assertThat(meter(app, backlog)).isEqualTo(3));
      assertThat(meter(app, backlog + "&tag=shard:a")).isOne();
      assertThat(meter(app, "rm.shard.up")).isEqualTo(2);

      assertThat(
              app.post("/queues/q/purge", "{\"all\": true, \"shard\": \"a\"}")
                  .json()
                  .path("count")
                  .asInt())
          .isOne();
      Answer partial = app.post("/queues/q/purge", "{\"all\": true}");
      assertThat(partial.status()).isEqualTo(503);
      assertThat(partial.text()).contains("lost");
      assertThat(pending(app, "")).isZero();

      var settings = new ReliableMessagingSettings();
      settings.getStore().setTemporary(true);
      QueueSettings out = settings.queue("out");
      out.setKind(QueueKind.TRANSFER);
      out.getTarget().setUrl(app.url() + "/rm/transfer/b");
      out.getTarget().setQueue("q");
      out.getTarget().setToken(TOKEN);
      try (var other = new ReliableMessagingConnectionFactory(settings)) {
        other.getQueueClient().to("out").send("from afar");
        eventually(() -> assertThat(pending(app, "?shard=b")).isOne());
      }
      assertThat(pending(app, "?shard=a")).isZero();
    }
  }

  record Publisher(ApplicationEventPublisher events) {}

  private static int pending(WebApp app, String query) {
    return app.get("/queues/q" + query).json().path("pending").asInt();
  }

  private static double meter(WebApp app, String query) {
    return app.get("/metrics/" + query)
        .json()
        .path("measurements")
        .path(0)
        .path("value")
        .asDouble(-1);
  }

  private static void eventually(ThrowingRunnable check) {
    await().atMost(Duration.ofSeconds(60)).untilAsserted(check);
  }
}
